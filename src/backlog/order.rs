//! Rearranging a queue, so that the members of a group that have yet to run stay side by side.
//! Specs that are running or have ended neither belong to such a row nor interrupt one.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::backlog::Shift;
use rusqlite::{Connection, OptionalExtension, params};

use super::{queue, spec};

struct Member {
    spec_id: String,
    group: Option<String>,
    waiting: bool,
}

fn members(db: &Connection, queue_id: &str) -> Result<Vec<Member>> {
    db.prepare_cached(
        "SELECT spec_id, group_name, status IN ('pending', 'interrupted')
         FROM queue_members JOIN specs ON id = spec_id WHERE queue_id = ? ORDER BY position",
    )?
    .query_and_then([queue_id], |row| {
        Ok(Member { spec_id: row.get(0)?, group: row.get(1)?, waiting: row.get(2)? })
    })?
    .collect()
}

fn split_groups(db: &Connection, queue_id: &str) -> Result<BTreeSet<String>> {
    let waiting = members(db, queue_id)?.into_iter().filter(|member| member.waiting);
    let mut rows: Vec<_> = waiting.map(|member| member.group).collect();
    rows.dedup();
    let mut seen = HashSet::new();
    Ok(rows.into_iter().flatten().filter(|group| !seen.insert(group.clone())).collect())
}

/// Refuses a change that splits a group. Reopening a spec may have split one before, and that
/// must not stand in the way of every later change.
pub(super) fn keeping_groups(
    db: &Connection,
    queue_id: &str,
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let before = split_groups(db, queue_id)?;
    change()?;
    match split_groups(db, queue_id)?.difference(&before).next() {
        Some(group) => bail!(Error::bad_request(format!(
            "that order would split the group `{group}`; keep its pending specs together, or take one out of the group"
        ))),
        None => Ok(()),
    }
}

/// Gives a member a position, moving back those from there on if it is taken.
pub(super) fn place(db: &Connection, queue_id: &str, spec_id: &str, position: i64) -> Result<()> {
    let arguments = params![queue_id, spec_id, position];
    let taken = "SELECT 1 FROM queue_members WHERE queue_id = ? AND spec_id != ? AND position = ?";
    if db.prepare_cached(taken)?.exists(arguments)? {
        db.prepare_cached(
            "UPDATE queue_members SET position = position + 1
             WHERE queue_id = ? AND spec_id != ? AND position >= ?",
        )?
        .execute(arguments)?;
    }
    set_position(db, queue_id, spec_id, position)
}

fn set_position(db: &Connection, queue_id: &str, spec_id: &str, position: i64) -> Result<()> {
    db.prepare_cached(
        "UPDATE queue_members SET position = ?3
         WHERE queue_id = ?1 AND spec_id = ?2 AND position != ?3",
    )?
    .execute(params![queue_id, spec_id, position])?;
    Ok(())
}

/// Adds a spec behind the last waiting member of its group, or else at the end.
pub fn add(db: &Connection, queue_id: &str, spec_id: &str, group: Option<&str>) -> Result<()> {
    queue::add(db, queue_id, spec_id)?;
    group.map_or(Ok(()), |group| set_group(db, queue_id, spec_id, Some(group)))
}

/// Moves a waiting spec behind the other waiting members of its new group. One that leaves the
/// middle of a group goes behind that group. An empty name is no group.
pub fn set_group(
    db: &Connection,
    queue_id: &str,
    spec_id: &str,
    group: Option<&str>,
) -> Result<()> {
    let group = group.filter(|name| !name.trim().is_empty());
    let group = group.map(|name| queue::checked_name("group", name)).transpose()?;
    let found: Option<(Option<String>, i64, bool)> = db
        .prepare_cached(
            "SELECT group_name, position, status IN ('pending', 'interrupted')
             FROM queue_members JOIN specs ON id = spec_id WHERE queue_id = ? AND spec_id = ?",
        )?
        .query_row([queue_id, spec_id], |row| row.try_into())
        .optional()?;
    let Some((old, position, waiting)) = found else {
        bail!(queue::not_a_member(db, queue_id, spec_id)?);
    };
    if old == group {
        return Ok(());
    }
    let (left, joined) = (span(db, queue_id, &old)?, span(db, queue_id, &group)?);
    db.prepare_cached(
        "UPDATE queue_members SET group_name = ? WHERE queue_id = ? AND spec_id = ?",
    )?
    .execute(params![group, queue_id, spec_id])?;
    let around = left.filter(|&(first, last)| first < position && position < last);
    match joined.or(around).filter(|_| waiting) {
        Some((_, last)) => place(db, queue_id, spec_id, last + 1),
        None => Ok(()),
    }
}

/// The positions of a group's first and last waiting members.
fn span(db: &Connection, queue_id: &str, group: &Option<String>) -> Result<Option<(i64, i64)>> {
    let end = |direction: &str| -> Result<Option<i64>> {
        let mut query = db.prepare_cached(&format!(
            "SELECT position FROM queue_members JOIN specs ON id = spec_id
             WHERE queue_id = ? AND group_name = ? AND status IN ('pending', 'interrupted')
             ORDER BY position {direction} LIMIT 1"
        ))?;
        Ok(query.query_row(params![queue_id, group], |row| row.get(0)).optional()?)
    };
    Ok(end("ASC")?.zip(end("DESC")?))
}

/// Puts `spec_ids` in that order, ahead of the waiting members that are not among them. So a
/// list stays good while a graph ends specs and adds others.
pub fn reorder(db: &Connection, queue_id: &str, spec_ids: &[String]) -> Result<()> {
    let mut named = HashSet::new();
    for id in spec_ids {
        if !queue::contains(db, queue_id, id)? {
            bail!(queue::not_a_member(db, queue_id, id)?);
        }
        if !named.insert(id) {
            let name = spec::get(db, id)?.name;
            bail!(Error::bad_request(format!("`{name}` is in the order twice; name it once")));
        }
    }
    let members = members(db, queue_id)?;
    let others = |waiting| {
        let those = members.iter().filter(move |member| member.waiting == waiting);
        those.map(|member| &member.spec_id).filter(|id| !named.contains(id))
    };
    renumber(db, queue_id, others(false).chain(spec_ids).chain(others(true)))
}

/// Makes a member the `place`th, counted from 1, or the last if there are fewer.
pub fn move_to(db: &Connection, queue_id: &str, spec_id: &str, place: usize) -> Result<()> {
    let mut ids: Vec<_> = members(db, queue_id)?.into_iter().map(|it| it.spec_id).collect();
    let Some(index) = ids.iter().position(|id| id == spec_id) else {
        bail!(queue::not_a_member(db, queue_id, spec_id)?);
    };
    let moved = ids.remove(index);
    ids.insert(place.saturating_sub(1).min(ids.len()), moved);
    renumber(db, queue_id, ids.iter())
}

/// Moves a member past its neighbour. Where that would split a group, the whole group takes part.
pub fn shift(db: &Connection, queue_id: &str, spec_id: &str, shift: Shift) -> Result<()> {
    let mut members = members(db, queue_id)?;
    let Some(at) = members.iter().position(|member| member.spec_id == spec_id) else {
        bail!(queue::not_a_member(db, queue_id, spec_id)?);
    };
    let neighbour = match shift {
        Shift::Up => at.checked_sub(1),
        Shift::Down => Some(at + 1).filter(|&next| next < members.len()),
        Shift::Next => members[..at].iter().position(|member| member.waiting),
    };
    let Some(other) = neighbour else { return Ok(()) };
    let (own, others) = match (block(&members, at), block(&members, other)) {
        (own, others) if own == others => (at..at + 1, other..other + 1),
        blocks => blocks,
    };
    match shift {
        Shift::Down => members[own.start..others.end].rotate_left(own.len()),
        Shift::Up | Shift::Next => members[others.start..own.end].rotate_right(own.len()),
    }
    renumber(db, queue_id, members.iter().map(|member| &member.spec_id))
}

/// A member, with those of its group that wait side by side with it.
fn block(members: &[Member], at: usize) -> Range<usize> {
    let own = &members[at];
    let is_fellow =
        |it: &&Member| own.group.is_some() && it.group == own.group && it.waiting && own.waiting;
    let before = members[..at].iter().rev().take_while(is_fellow).count();
    at - before..at + 1 + members[at + 1..].iter().take_while(is_fellow).count()
}

fn renumber<'a>(
    db: &Connection,
    queue_id: &str,
    ids: impl Iterator<Item = &'a String>,
) -> Result<()> {
    keeping_groups(db, queue_id, || {
        (1..).zip(ids).try_for_each(|(position, id)| set_position(db, queue_id, id, position))
    })
}
