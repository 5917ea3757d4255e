//! Specs that are set aside with their work, and where the work of any spec is.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{flights, graphs};
use crate::graph::machine::Machine;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SetAside {
    /// Where its conversations were held.
    pub lane: u32,
    pub machine: Machine,
    pub saved: Option<Saved>,
    /// How it goes on when a lane takes it. Without this it would start afresh.
    pub comeback: Option<Comeback>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub reference: String,
    /// The commit on which the work builds.
    pub base: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Comeback {
    /// Its implementer is next, and can use what has landed since.
    OnTip,
    /// The files are to be just as they were.
    OnOwnBase,
}

/// `base` is the commit on which the work builds.
#[derive(Debug, Clone, PartialEq)]
pub enum Work {
    /// Committed or not.
    InFolder {
        folder: PathBuf,
        base: String,
    },
    Saved {
        reference: String,
        base: String,
    },
    Landed {
        base: String,
        commit: String,
    },
}

pub fn put(db: &Connection, graph_id: &str, spec_id: &str, aside: &SetAside) -> Result<()> {
    let row = params![graph_id, spec_id, serde_json::to_string(aside)?];
    db.execute("REPLACE INTO set_aside VALUES (?, ?, ?)", row)?;
    Ok(())
}

pub fn get(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<SetAside>> {
    let mut query =
        db.prepare_cached("SELECT record FROM set_aside WHERE graph_id = ? AND spec_id = ?")?;
    let record = query.query_row([graph_id, spec_id], |row| row.get(0)).optional()?;
    Ok(record.map(serde_json::from_value).transpose()?)
}

/// The ref that holds its work stays.
pub fn forget(db: &Connection, graph_id: &str, spec_id: &str) -> Result<()> {
    db.execute("DELETE FROM set_aside WHERE graph_id = ? AND spec_id = ?", [graph_id, spec_id])?;
    Ok(())
}

pub fn spec_ids(db: &Connection, graph_id: &str) -> Result<HashSet<String>> {
    let mut query = db.prepare_cached("SELECT spec_id FROM set_aside WHERE graph_id = ?")?;
    Ok(query.query_map([graph_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub fn note_landing(
    db: &Connection,
    graph_id: &str,
    spec_id: &str,
    base: &str,
    commit: &str,
) -> Result<()> {
    let branch = graphs::get(db, graph_id)?.worktree().map(|worktree| worktree.branch.clone());
    let row = params![graph_id, spec_id, base, commit, branch];
    db.execute("INSERT INTO landings VALUES (?, ?, ?, ?, ?, NULL)", row)?;
    Ok(())
}

/// The spec's id and the commit of each landing on the branch, or else in place, oldest first.
pub fn landings(
    db: &Connection,
    graph_id: &str,
    branch: Option<&str>,
) -> Result<Vec<(String, String)>> {
    let mut query = db.prepare_cached(
        "SELECT spec_id, head FROM landings WHERE graph_id = ? AND branch IS ? ORDER BY sequence",
    )?;
    let rows = query.query_map(params![graph_id, branch], |row| row.try_into())?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// `None` for a spec that has not begun, or has changed nothing.
pub fn work_of(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<Work>> {
    let saved = |Saved { reference, base }| Work::Saved { reference, base };
    if let Some(flight) = flights::of_spec(db, graph_id, spec_id)? {
        match (flight.arrival.and_then(|arrival| arrival.saved), flight.machine.start) {
            (Some(on_its_way), _) => return Ok(Some(saved(on_its_way))),
            (None, Some(start)) => {
                let folder = graphs::get(db, graph_id)?.in_lane(flight.lane).folder().to_owned();
                return Ok(Some(Work::InFolder { folder, base: start.head }));
            }
            (None, None) => {}
        }
    }
    if let Some(kept) = get(db, graph_id, spec_id)?.and_then(|aside| aside.saved) {
        return Ok(Some(saved(kept)));
    }
    let query = "SELECT base, head FROM landings WHERE graph_id = ? AND spec_id = ?
                 ORDER BY sequence DESC";
    let landed = |row: &rusqlite::Row| Ok(Work::Landed { base: row.get(0)?, commit: row.get(1)? });
    Ok(db.query_row(query, [graph_id, spec_id], landed).optional()?)
}
