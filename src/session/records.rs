//! What is known of sessions. Listed ones are kept apart from the database, so that they outlive
//! whatever befalls it.

use anyhow::Result;
use canopy_protocol::screen::Bookmark;
use canopy_protocol::session::{Session, SessionKind};
use jiff::Timestamp;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::status::is_interactive_shell;
use super::worktree::Worktree;
use crate::dispatch::Scope;
use crate::kept::Kept;
use crate::store::Store;

/// How many ended sessions are remembered, for their conversations.
const MOST_ENDED: u32 = 200;
const KEPT_AS: &str = "session-";

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub item: Session,
    /// Its place in the list.
    pub listed_at: Timestamp,
    /// It runs the user's shell, whose exit code is only that of its last command.
    pub is_shell: bool,
    /// A terminal's program with its arguments, or the person's own arguments for an agent.
    pub command: Vec<String>,
    pub launched_in: String,
    /// Where the output of this launch begins.
    pub output_from: Bookmark,
    /// What its shell is running, as a line to type.
    pub foreground: Option<String>,
    pub yolo: bool,
    /// It has taken over a node that had no grants.
    pub is_ungranted: bool,
    pub started_by_agent: bool,
    pub conversation: Option<String>,
    /// This launch began the conversation.
    pub is_fresh: bool,
    /// Its agent has told its status, and has shown that a turn began.
    pub has_spoken: bool,
    pub has_turns: bool,
    pub worktree: Option<Worktree>,
    /// It has been taken off the list, and nothing more is said of it.
    pub is_closed: bool,
}

impl Record {
    /// One that only waits for commands, so that starting it again does nothing else.
    pub fn runs_a_shell(&self) -> bool {
        self.item.kind == SessionKind::Terminal
            && (self.command.is_empty() || is_interactive_shell(&self.command))
    }

    /// What the token of its agent is for.
    pub fn scope(&self) -> Scope {
        let id = self.item.id.clone();
        if self.item.holds.is_some() { Scope::TakenOver(id) } else { Scope::Session(id) }
    }
}

pub fn save(kept: &Kept, record: &Record) {
    kept.put(&format!("{KEPT_AS}{}", record.item.id), record);
}

pub fn delete(kept: &Kept, id: &str) {
    kept.remove(&format!("{KEPT_AS}{id}"));
}

/// Each listed session by its id, or why it cannot be read. It blocks.
pub fn load(kept: &Kept) -> impl Iterator<Item = (String, Result<Record>)> {
    let read = |name: String| Some((name[KEPT_AS.len()..].into(), kept.get(&name).transpose()?));
    kept.names(KEPT_AS).into_iter().filter_map(read)
}

/// Keeps a session that has ended and is listed no more, as the newest.
pub async fn retire(store: &Store, record: Record) -> Result<()> {
    let retired = store.transact(move |tx| {
        let replace = "REPLACE INTO ended_sessions (id, record) VALUES (?, ?)";
        tx.execute(replace, (&record.item.id, serde_json::to_string(&record)?))?;
        let prune = "DELETE FROM ended_sessions WHERE rowid IN
                     (SELECT rowid FROM ended_sessions ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
        Ok(tx.execute(prune, [MOST_ENDED]).map(drop)?)
    });
    retired.await
}

/// Oldest first. One that has been resumed is still among them.
pub async fn load_ended(store: &Store) -> Result<Vec<Record>> {
    let records = store.transact(move |tx| {
        let mut query = tx.prepare("SELECT record FROM ended_sessions ORDER BY rowid")?;
        query.query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?.collect()
    });
    records.await
}

pub async fn get_ended(store: &Store, id: String) -> Result<Option<Record>> {
    let record = store.transact(move |tx| {
        let query = "SELECT record FROM ended_sessions WHERE id = ?";
        let found = tx.query_row(query, [id], |row| row.get(0)).optional()?;
        Ok(found.map(serde_json::from_value).transpose()?)
    });
    record.await
}
