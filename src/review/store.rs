//! Unsent comments in the database.

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::review::{Comment, Subject};
use rusqlite::{Connection, params};

pub const SCHEMA: &str = include_str!("schema.sql");

const MAX_COMMENTS: usize = 500;

/// The oldest first.
pub fn on(db: &Connection, subject: &Subject) -> Result<Vec<Comment>> {
    db.prepare_cached("SELECT comment FROM comments WHERE subject = ? ORDER BY rowid")?
        .query_and_then([serde_json::to_value(subject)?], |row| {
            Ok(serde_json::from_value(row.get(0)?)?)
        })?
        .collect()
}

pub fn save(db: &Connection, subject: &Subject, comment: &Comment) -> Result<()> {
    let others = on(db, subject)?.iter().filter(|it| it.id != comment.id).count();
    let refusal = format!("a diff may have {MAX_COMMENTS} unsent comments; send them first");
    ensure!(others < MAX_COMMENTS, Error::too_large(refusal));
    let upsert = "INSERT INTO comments VALUES (?1, ?2, ?3)
                  ON CONFLICT (id) DO UPDATE SET subject = ?2, comment = ?3";
    let (subject, stored) = (serde_json::to_value(subject)?, serde_json::to_value(comment)?);
    db.execute(upsert, params![comment.id, subject, stored])?;
    Ok(())
}

pub fn delete(db: &Connection, ids: &[String]) -> Result<()> {
    let mut delete = db.prepare_cached("DELETE FROM comments WHERE id = ?")?;
    ids.iter().try_for_each(|id| Ok(delete.execute([id]).map(drop)?))
}
