//! A queue: specs in the order in which a graph takes them. `order` rearranges one.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::SpecSummary;
use rusqlite::{Connection, OptionalExtension, params};

use super::heading::one_line;
use super::{Spec, order, spec};
use crate::id;

const MAX_NAME_CHARS: usize = 200;

/// Makes an empty queue under a name that no listed queue has, and gives its id.
pub fn create(db: &Connection, name: &str) -> Result<String> {
    let name = checked_name("queue", name)?;
    let taken = "SELECT 1 FROM queues WHERE listed AND name = ?";
    if db.prepare_cached(taken)?.exists([&name])? {
        bail!(Error::bad_request(format!(
            "there is already a queue `{name}`; add to it, or choose another name"
        )));
    }
    store(db, &name, true)
}

/// Makes a queue that is not listed, such as a graph's own. Its name may repeat another's.
pub fn create_unlisted(db: &Connection, name: &str) -> Result<String> {
    store(db, &one_line(name), false)
}

fn store(db: &Connection, name: &str, listed: bool) -> Result<String> {
    let id = id::new();
    let insert = "INSERT INTO queues (id, name, listed) VALUES (?, ?, ?)";
    db.execute(insert, params![id, name, listed])?;
    Ok(id)
}

pub(super) fn checked_name(noun: &str, name: &str) -> Result<String, Error> {
    let name = one_line(name);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        return Err(Error::bad_request(format!(
            "a {noun} needs a name of 1 to {MAX_NAME_CHARS} characters"
        )));
    }
    Ok(name)
}

/// The id of the queue that a person means by an id, a name or an id's prefix. A listed queue
/// hides an unlisted one of the same name.
pub fn resolve(db: &Connection, wanted: &str) -> Result<String> {
    let queues: Vec<(String, String)> = db
        .prepare_cached(
            "SELECT id, name FROM queues WHERE listed OR name != ?1
             OR NOT EXISTS (SELECT 1 FROM queues WHERE listed AND name = ?1)",
        )?
        .query_map([wanted], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    Ok(id::resolve("queue", wanted, queues, |(id, name)| (id, name))?.0)
}

/// As `resolve`, but makes the queue if there is none, and says whether it did.
pub fn resolve_or_create(db: &Connection, wanted: &str) -> Result<(String, bool)> {
    let named = db.prepare_cached("SELECT 1 FROM queues WHERE name = ?")?.exists([wanted])?;
    let begun =
        db.prepare_cached("SELECT 1 FROM queues WHERE instr(id, ?) = 1")?.exists([wanted])?;
    // A new name such as `a` or `2` would often begin some queue's id by chance.
    match named || (begun && wanted.len() >= 4) {
        true => Ok((resolve(db, wanted)?, false)),
        false => Ok((create(db, wanted)?, true)),
    }
}

pub fn name(db: &Connection, queue_id: &str) -> Result<String> {
    Ok(db.query_row("SELECT name FROM queues WHERE id = ?", [queue_id], |row| row.get(0))?)
}

/// Keeps the name of an unlisted queue in step with its owner's.
pub fn rename_unlisted(db: &Connection, queue_id: &str, name: &str) -> Result<()> {
    let update = "UPDATE queues SET name = ? WHERE id = ? AND NOT listed";
    db.execute(update, [&one_line(name), queue_id])?;
    Ok(())
}

/// Its specs stay.
pub fn delete(db: &Connection, queue_id: &str) -> Result<()> {
    clear(db, queue_id)?;
    db.execute("DELETE FROM queues WHERE id = ?", [queue_id])?;
    Ok(())
}

pub fn contains(db: &Connection, queue_id: &str, spec_id: &str) -> Result<bool> {
    let query = "SELECT 1 FROM queue_members WHERE queue_id = ? AND spec_id = ?";
    Ok(db.prepare_cached(query)?.exists([queue_id, spec_id])?)
}

/// Puts a spec at the end.
pub fn add(db: &Connection, queue_id: &str, spec_id: &str) -> Result<()> {
    if contains(db, queue_id, spec_id)? {
        let (spec, queue) = (spec::get(db, spec_id)?.name, name(db, queue_id)?);
        bail!(Error::bad_request(format!("`{spec}` is already in the queue `{queue}`")));
    }
    db.prepare_cached(
        "INSERT INTO queue_members (queue_id, position, spec_id, runnable)
         SELECT ?1,
                (SELECT coalesce(max(position), 0) + 1 FROM queue_members WHERE queue_id = ?1),
                id, status IN ('pending', 'interrupted') AND unmet = 0
         FROM specs WHERE id = ?2",
    )?
    .execute([queue_id, spec_id])?;
    Ok(())
}

/// Adds a spec at a numbered position, or moves it there if it is a member. Numbers may leave
/// gaps; a member that holds this one moves back, with all behind it.
pub fn insert(db: &Connection, queue_id: &str, spec_id: &str, position: i64) -> Result<()> {
    order::keeping_groups(db, queue_id, || {
        if !contains(db, queue_id, spec_id)? {
            add(db, queue_id, spec_id)?;
        }
        // Far from the ends of the range, so that moving members back cannot overflow.
        order::place(db, queue_id, spec_id, position.clamp(i32::MIN.into(), i32::MAX.into()))
    })
}

/// Takes a member out. The spec itself stays.
pub fn remove(db: &Connection, queue_id: &str, spec_id: &str) -> Result<()> {
    let delete = "DELETE FROM queue_members WHERE queue_id = ? AND spec_id = ?";
    if db.execute(delete, [queue_id, spec_id])? == 0 {
        bail!(not_a_member(db, queue_id, spec_id)?);
    }
    Ok(())
}

pub(super) fn not_a_member(db: &Connection, queue_id: &str, spec_id: &str) -> Result<Error> {
    let (spec, queue) = (spec::get(db, spec_id)?.name, name(db, queue_id)?);
    let id = id::short(queue_id);
    Ok(Error::not_found(format!(
        "`{spec}` is not in the queue `{queue}`; see `canopy queue show {id}`"
    )))
}

/// Takes every member out. The specs themselves stay.
pub fn clear(db: &Connection, queue_id: &str) -> Result<()> {
    db.execute("DELETE FROM queue_members WHERE queue_id = ?", [queue_id])?;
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
            parked: false,
            spend: Default::default(),
            commit: row.get(5)?,
            blocker: row.get(6)?,
        })
    })?
    .collect()
}

pub(super) const NEXT: &str = "SELECT spec_id FROM queue_members INDEXED BY queue_members_runnable
             WHERE queue_id = ? AND runnable = 1 ORDER BY position LIMIT 1";

/// The first member that is pending or interrupted, and comes after nothing unfinished.
pub fn next(db: &Connection, queue_id: &str) -> Result<Option<Spec>> {
    let id: Option<String> =
        db.prepare_cached(NEXT)?.query_row([queue_id], |row| row.get(0)).optional()?;
    id.map(|id| spec::get(db, &id)).transpose()
}

/// Gives `visit` the id and the group of each member that could be next, until it says `false`.
pub fn each_ready(
    db: &Connection,
    queue_id: &str,
    mut visit: impl FnMut(String, Option<String>) -> Result<bool>,
) -> Result<()> {
    let mut query = db.prepare_cached(
        "SELECT spec_id, group_name FROM queue_members INDEXED BY queue_members_runnable
         WHERE queue_id = ? AND runnable = 1 ORDER BY position",
    )?;
    let mut rows = query.query([queue_id])?;
    while let Some(row) = rows.next()?
        && visit(row.get(0)?, row.get(1)?)?
    {}
    Ok(())
}

pub fn group_of(db: &Connection, queue_id: &str, spec_id: &str) -> Result<Option<String>> {
    let mut query = db.prepare_cached(
        "SELECT group_name FROM queue_members WHERE queue_id = ? AND spec_id = ?",
    )?;
    Ok(query.query_row([queue_id, spec_id], |row| row.get(0)).optional()?.flatten())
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

/// The nearest earlier member of the same group.
pub fn earlier_sibling(db: &Connection, queue_id: &str, spec_id: &str) -> Result<Option<Spec>> {
    let id: Option<String> = db
        .prepare_cached(
            "SELECT other.spec_id FROM queue_members own JOIN queue_members other
             ON other.queue_id = own.queue_id AND other.group_name = own.group_name
             WHERE own.queue_id = ? AND own.spec_id = ? AND other.position < own.position
             ORDER BY other.position DESC LIMIT 1",
        )?
        .query_row([queue_id, spec_id], |row| row.get(0))
        .optional()?;
    id.map(|id| spec::get(db, &id)).transpose()
}
