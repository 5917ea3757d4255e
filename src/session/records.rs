//! Sessions in the database.

use anyhow::Result;
use canopy_protocol::session::Session;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::worktree::Worktree;
use crate::dispatch::Scope;
use crate::store::Store;

/// How many ended sessions are remembered, for their conversations.
const MOST_ENDED: u32 = 200;

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub item: Session,
    /// It runs the user's shell, whose exit code is only that of its last command.
    pub is_shell: bool,
    pub yolo: bool,
    pub started_by_agent: bool,
    pub conversation: Option<String>,
    /// This daemon began the conversation, and so has seen all of its turns.
    #[serde(skip)]
    pub is_fresh: bool,
    pub worktree: Option<Worktree>,
}

impl Record {
    /// What the token of its agent is for.
    pub fn scope(&self) -> Scope {
        let id = self.item.id.clone();
        if self.item.holds.is_some() { Scope::TakenOver(id) } else { Scope::Session(id) }
    }
}

pub fn save(store: &Store, record: Record) -> impl Future<Output = Result<()>> + use<> {
    store.transact(move |tx| {
        let upsert = "INSERT INTO sessions (id, record) VALUES (?1, ?2)
                      ON CONFLICT (id) DO UPDATE SET record = ?2, retired = 0";
        tx.prepare_cached(upsert)?.execute((&record.item.id, serde_json::to_string(&record)?))?;
        Ok(())
    })
}

pub async fn delete(store: &Store, id: String) -> Result<()> {
    store
        .transact(move |tx| Ok(tx.execute("DELETE FROM sessions WHERE id = ?", [id]).map(drop)?))
        .await
}

/// Keeps a session that has ended and is listed no more, as the newest.
pub async fn retire(store: &Store, record: Record) -> Result<()> {
    let retired = store.transact(move |tx| {
        let replace = "REPLACE INTO sessions (id, record, retired) VALUES (?, ?, 1)";
        tx.execute(replace, (&record.item.id, serde_json::to_string(&record)?))?;
        let prune = "DELETE FROM sessions WHERE rowid IN
                     (SELECT rowid FROM sessions WHERE retired ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
        Ok(tx.execute(prune, [MOST_ENDED]).map(drop)?)
    });
    retired.await
}

/// Oldest first.
pub async fn load(store: &Store, retired: bool) -> Result<Vec<Record>> {
    let records = store.transact(move |tx| {
        let mut query =
            tx.prepare("SELECT record FROM sessions WHERE retired = ? ORDER BY rowid")?;
        query.query_and_then([retired], |row| Ok(serde_json::from_value(row.get(0)?)?))?.collect()
    });
    records.await
}

pub async fn get(store: &Store, id: String) -> Result<Option<Record>> {
    let record = store.transact(move |tx| {
        let query = "SELECT record FROM sessions WHERE id = ?";
        let found = tx.query_row(query, [id], |row| row.get(0)).optional()?;
        Ok(found.map(serde_json::from_value).transpose()?)
    });
    record.await
}
