//! Which specs come after which. A spec waits until each of those is completed or skipped.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::backlog::SpecLink;
use rusqlite::Connection;

use super::spec;

const MAX_CYCLE_SHOWN: usize = 8;

/// Replaces what a spec comes after, and refuses a cycle.
pub fn set(db: &Connection, spec_id: &str, after_ids: &[String]) -> Result<()> {
    replace(db, spec_id, after_ids)?;
    refuse_cycles(db, [spec_id])
}

/// As `set`, for a batch that ends with one `refuse_cycles`. Says whether anything changed.
pub fn replace(db: &Connection, spec_id: &str, after_ids: &[String]) -> Result<bool> {
    let (old, new) = (ids(db, spec_id)?, after_ids.iter().collect::<HashSet<_>>());
    if old.iter().collect::<HashSet<_>>() == new {
        return Ok(false);
    }
    db.prepare_cached("DELETE FROM spec_after WHERE spec_id = ?")?.execute([spec_id])?;
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO spec_after VALUES (?, ?)")?;
    for after_id in after_ids {
        insert.execute([spec_id, after_id])?;
    }
    Ok(true)
}

/// Walks depth first with a stack of its own, since a chain may be thousands of specs long.
pub(super) fn refuse_cycles<'a>(
    db: &Connection,
    starts: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let mut on_path = HashMap::<String, bool>::new();
    for start in starts {
        let mut path = vec![(start.to_owned(), ids(db, start)?)];
        on_path.insert(start.to_owned(), true);
        while let Some((id, unvisited)) = path.last_mut() {
            let Some(next) = unvisited.pop() else {
                on_path.insert(std::mem::take(id), false);
                path.pop();
                continue;
            };
            match on_path.get(&next) {
                Some(false) => {}
                Some(true) => {
                    let ring = path.iter().map(|(id, _)| id).skip_while(|id| **id != next);
                    bail!(cycle(db, &ring.chain([&next]).collect::<Vec<_>>())?);
                }
                None => {
                    on_path.insert(next.clone(), true);
                    let earlier = ids(db, &next)?;
                    path.push((next, earlier));
                }
            }
        }
    }
    Ok(())
}

fn cycle(db: &Connection, ring: &[&String]) -> Result<Error> {
    let name = |id: &&String| Ok(format!("`{}`", spec::get(db, id)?.name));
    let names = ring.iter().take(MAX_CYCLE_SHOWN).map(name).collect::<Result<Vec<_>>>()?;
    let more = if ring.len() > MAX_CYCLE_SHOWN { " after …" } else { "" };
    let ring = names.join(" after ");
    Ok(Error::bad_request(format!("{ring}{more} is a cycle; drop one of those `after`s")))
}

fn ids(db: &Connection, spec_id: &str) -> Result<Vec<String>> {
    let mut query = db.prepare_cached("SELECT after_id FROM spec_after WHERE spec_id = ?")?;
    Ok(query.query_map([spec_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The specs that this one comes after.
pub fn earlier(db: &Connection, spec_id: &str) -> Result<Vec<SpecLink>> {
    let query = "SELECT id, code, name, status FROM spec_after JOIN specs ON id = after_id
                 WHERE spec_id = ? ORDER BY spec_after.rowid";
    links(db, query, spec_id)
}

/// The specs that come after this one.
pub fn later(db: &Connection, spec_id: &str) -> Result<Vec<SpecLink>> {
    let query = "SELECT id, code, name, status FROM spec_after JOIN specs ON id = spec_id
                 WHERE after_id = ? ORDER BY spec_after.rowid";
    links(db, query, spec_id)
}

fn links(db: &Connection, query: &str, spec_id: &str) -> Result<Vec<SpecLink>> {
    db.prepare_cached(query)?
        .query_and_then([spec_id], |row| {
            let (id, code, name, status): (_, _, _, String) = row.try_into()?;
            Ok(SpecLink { id, code, name, status: status.parse()? })
        })?
        .collect()
}
