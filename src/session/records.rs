//! Sessions in the database.

use anyhow::Result;
use canopy_protocol::session::Session;
use serde::{Deserialize, Serialize};

use crate::store::Store;

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub item: Session,
    /// It runs the user's shell, whose exit code is only that of its last command.
    pub is_shell: bool,
}

pub fn save(store: &Store, record: Record) -> impl Future<Output = Result<()>> + use<> {
    store.transact(move |tx| {
        let upsert = "INSERT INTO sessions (id, record) VALUES (?1, ?2)
                      ON CONFLICT (id) DO UPDATE SET record = ?2";
        tx.prepare_cached(upsert)?.execute((&record.item.id, serde_json::to_string(&record)?))?;
        Ok(())
    })
}

pub async fn delete(store: &Store, id: String) -> Result<()> {
    store
        .transact(move |tx| Ok(tx.execute("DELETE FROM sessions WHERE id = ?", [id]).map(drop)?))
        .await
}

pub async fn load(store: &Store) -> Result<Vec<Record>> {
    let records = store.transact(|tx| {
        let mut query = tx.prepare("SELECT record FROM sessions ORDER BY rowid")?;
        query.query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?.collect()
    });
    records.await
}
