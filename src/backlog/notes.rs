//! Notes: what one node, or the operator, leaves on a spec for the nodes that follow.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::backlog::Note;
use jiff::Timestamp;
use rusqlite::{Connection, params};

/// The owner of a note that no node wrote.
pub const OPERATOR: &str = "operator";
/// Owns what a person said as they last sent the spec back.
pub const HINT: &str = "hint";

pub const MAX_NOTE_CHARS: usize = 2500;
const MAX_PROMPT_CHARS: usize = 5000;

/// Replaces the owner's note and gives its length. An empty body removes it.
pub fn write(db: &Connection, spec_id: &str, owner: &str, body: &str) -> Result<usize> {
    let body = body.trim().replace("\r\n", "\n");
    let chars = body.chars().count();
    if chars > MAX_NOTE_CHARS {
        bail!(Error::too_large(format!(
            "the note has {chars} characters and the limit is {MAX_NOTE_CHARS}; shorten it"
        )));
    }
    if body.contains('\0') {
        bail!(Error::bad_request("the note holds a NUL byte; remove it"));
    }
    db.execute("DELETE FROM spec_notes WHERE spec_id = ? AND owner = ?", [spec_id, owner])?;
    if chars > 0 {
        let row = params![spec_id, owner, Timestamp::now(), body];
        db.execute("INSERT INTO spec_notes VALUES (NULL, ?, ?, ?, ?)", row)?;
    }
    Ok(chars)
}

/// A note that the new owner has already stays, and so does the old one.
pub fn rename_owner(db: &Connection, spec_id: &str, old: &str, new: &str) -> Result<()> {
    db.prepare_cached("UPDATE OR IGNORE spec_notes SET owner = ? WHERE spec_id = ? AND owner = ?")?
        .execute([new, spec_id, old])?;
    Ok(())
}

pub fn clear(db: &Connection, spec_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM spec_notes WHERE spec_id = ?")?.execute([spec_id])?;
    Ok(())
}

/// Oldest first.
pub fn all(db: &Connection, spec_id: &str) -> Result<Vec<Note>> {
    db.prepare_cached(
        "SELECT owner, body, updated_at FROM spec_notes WHERE spec_id = ? ORDER BY sequence",
    )?
    .query_and_then([spec_id], |row| {
        Ok(Note { owner: row.get(0)?, body: row.get(1)?, updated_at: row.get(2)? })
    })?
    .collect()
}

/// A `## <owner>` section for each note.
pub fn as_file(db: &Connection, spec_id: &str) -> Result<String> {
    let notes = all(db, spec_id)?;
    let sections = notes.iter().map(|note| format!("## {}\n{}\n", note.owner, note.body));
    Ok(sections.collect::<Vec<_>>().join("\n"))
}

/// All that a conversation in progress is told of the notes.
pub fn hint_for_prompt(db: &Connection, spec_id: &str) -> Result<String> {
    let hint = all(db, spec_id)?.into_iter().find(|note| note.owner == HINT);
    Ok(hint.map(|note| format!("## {HINT}\n{}", note.body)).unwrap_or_default())
}

/// The reader's own note, the first agent node's, then the newest, while their text fits 5,000
/// characters. Each that does not fit is a line that says how to read it.
pub fn for_prompt(
    db: &Connection,
    spec_id: &str,
    own_owner: &str,
    first_owner: Option<&str>,
) -> Result<String> {
    let mut notes = all(db, spec_id)?;
    notes.reverse();
    notes.sort_by_key(|note| (note.owner != own_owner, Some(note.owner.as_str()) != first_owner));
    let mut room = MAX_PROMPT_CHARS;
    let sections = notes.iter().map(|Note { owner, body, .. }| {
        let chars = body.chars().count();
        let Some(left) = room.checked_sub(chars) else {
            return format!(
                "## {owner}\n({chars} characters left out; read them with spec_notes_get, or `canopy spec notes {spec_id}`)"
            );
        };
        room = left;
        format!("## {owner}\n{body}")
    });
    Ok(sections.collect::<Vec<_>>().join("\n\n"))
}
