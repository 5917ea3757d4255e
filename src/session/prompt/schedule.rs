//! Timed prompts in the database.

use anyhow::Result;
use rusqlite::Connection;

use super::queue::Waiting;
use crate::store::Store;

pub const SCHEMA: &str = include_str!("schema.sql");

/// `with` is done in the same transaction.
pub async fn save(
    store: &Store,
    session: &str,
    prompt: &Waiting,
    with: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
) -> Result<()> {
    let Waiting { id, text, due, after_limit, .. } = prompt;
    let row = (id.clone(), session.to_owned(), text.clone(), *due, *after_limit);
    let insert = "REPLACE INTO timed_prompts (id, session, text, due, after_limit)
                  VALUES (?, ?, ?, ?, ?)";
    store.transact(move |tx| with(tx).and(Ok(tx.execute(insert, row).map(drop)?))).await
}

pub async fn remove(store: &Store, id: String) -> Result<()> {
    let delete = "DELETE FROM timed_prompts WHERE id = ?";
    store.transact(move |tx| Ok(tx.execute(delete, [id]).map(drop)?)).await
}

/// Each with its session's id, in the order in which they were asked for.
pub async fn load(store: &Store) -> Result<Vec<(String, Waiting)>> {
    let prompts = store.transact(|tx| {
        let mut query = tx.prepare(
            "SELECT session, id, text, due, after_limit FROM timed_prompts ORDER BY rowid",
        )?;
        let rows = query.query_and_then([], |row| {
            let (session, id, text, due, after_limit) = row.try_into()?;
            Ok((session, Waiting { id, text, due, after_limit, asker: None }))
        })?;
        rows.collect()
    });
    prompts.await
}

/// For a restored database, which cannot tell whether they were sent.
pub fn forget_due_prompts(db: &Connection) -> Result<()> {
    db.execute("DELETE FROM timed_prompts WHERE due <= ?", [jiff::Timestamp::now()])?;
    Ok(())
}
