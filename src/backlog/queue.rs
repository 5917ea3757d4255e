//! A queue: specs in the order in which a graph takes them.

use anyhow::Result;
use canopy_protocol::graph::SpecSummary;
use rusqlite::{Connection, OptionalExtension};

use super::{Spec, spec};
use crate::id;

/// Makes an empty queue and gives its id.
pub fn create(db: &Connection, name: &str) -> Result<String> {
    let id = id::new();
    db.execute("INSERT INTO queues (id, name) VALUES (?, ?)", [&id, name])?;
    Ok(id)
}

/// Puts a spec at the end.
pub fn add(db: &Connection, queue_id: &str, spec_id: &str) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO queue_members (queue_id, position, spec_id, runnable)
         SELECT ?1,
                (SELECT coalesce(max(position), 0) + 1 FROM queue_members WHERE queue_id = ?1),
                id, status IN ('pending', 'interrupted')
         FROM specs WHERE id = ?2",
    )?
    .execute([queue_id, spec_id])?;
    Ok(())
}

/// Takes every member out. The specs themselves stay.
pub fn clear(db: &Connection, queue_id: &str) -> Result<()> {
    db.execute("DELETE FROM queue_members WHERE queue_id = ?", [queue_id])?;
    db.execute("UPDATE queues SET total = 0, done = 0 WHERE id = ?", [queue_id])?;
    Ok(())
}

/// Every member with its body, in order.
pub fn members(db: &Connection, queue_id: &str) -> Result<Vec<Spec>> {
    db.prepare_cached(
        "SELECT specs.* FROM queue_members JOIN specs ON id = spec_id
         WHERE queue_id = ? ORDER BY position",
    )?
    .query_and_then([queue_id], Spec::from_row)?
    .collect()
}

pub fn summaries(db: &Connection, queue_id: &str) -> Result<Vec<SpecSummary>> {
    db.prepare_cached(
        "SELECT id, code, name, status, attempts, committed_head, blocker
         FROM queue_members JOIN specs ON id = spec_id WHERE queue_id = ? ORDER BY position",
    )?
    .query_and_then([queue_id], |row| {
        Ok(SpecSummary {
            id: row.get(0)?,
            code: row.get(1)?,
            name: row.get(2)?,
            status: row.get::<_, String>(3)?.parse()?,
            attempts: row.get(4)?,
            tokens: None,
            commit: row.get(5)?,
            blocker: row.get(6)?,
        })
    })?
    .collect()
}

/// The first member that is pending or interrupted.
pub fn next(db: &Connection, queue_id: &str) -> Result<Option<Spec>> {
    let id: Option<String> = db
        .prepare_cached(
            "SELECT spec_id FROM queue_members INDEXED BY queue_members_runnable
             WHERE queue_id = ? AND runnable = 1 ORDER BY position LIMIT 1",
        )?
        .query_row([queue_id], |row| row.get(0))
        .optional()?;
    id.map(|id| spec::get(db, &id)).transpose()
}

/// How many members are completed or skipped, and how many there are.
pub fn progress(db: &Connection, queue_id: &str) -> Result<(u32, u32)> {
    Ok(db
        .prepare_cached("SELECT done, total FROM queues WHERE id = ?")?
        .query_row([queue_id], |row| Ok((row.get(0)?, row.get(1)?)))?)
}

/// Makes the failed members pending again.
pub fn reopen_failed(db: &Connection, queue_id: &str) -> Result<()> {
    db.execute(
        "UPDATE specs SET status = 'pending', blocker = NULL WHERE status = 'failed'
         AND id IN (SELECT spec_id FROM queue_members WHERE queue_id = ?)",
        [queue_id],
    )?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use canopy_protocol::graph::SpecStatus;

    use super::*;
    use crate::backlog::NewSpec;

    #[test]
    fn the_next_spec_and_the_progress_follow_each_status() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(crate::backlog::SCHEMA).unwrap();
        let queue = create(&db, "night").unwrap();
        let ids = ["fix: a", "fix: b", "c"].map(|name| {
            let id = spec::create(&db, &NewSpec { name: name.into(), ..NewSpec::default() });
            id.inspect(|id| add(&db, &queue, id).unwrap()).unwrap()
        });
        let state = || (next(&db, &queue).unwrap().unwrap().name, progress(&db, &queue).unwrap());

        spec::set_status(&db, &ids[0], SpecStatus::Completed, None).unwrap();
        spec::set_status(&db, &ids[1], SpecStatus::Failed, Some("red")).unwrap();
        assert_eq!(state(), ("c".into(), (1, 3)));
        reopen_failed(&db, &queue).unwrap();
        assert_eq!(state(), ("b".into(), (1, 3)));
        let codes: Vec<_> = members(&db, &queue).unwrap().into_iter().map(|s| s.code).collect();
        assert_eq!(codes, [Some("FIX-1".into()), Some("FIX-2".into()), None]);
    }
}
