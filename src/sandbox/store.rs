//! What is remembered of a sandbox. What it holds is asked of git each time.

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::sandbox::SandboxStatus;
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::graph::{Worktree, graphs, view};
use crate::id;

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub graph_id: String,
    /// The user's checkout.
    pub workdir: PathBuf,
    pub worktree: Worktree,
    /// The branch of a `canopy run` has none: it lands anywhere, and outlives landing.
    pub base: Option<Base>,
    pub created_at: Timestamp,
    /// What became of it, once its worktree was removed.
    pub ending: Option<SandboxStatus>,
    pub saved: Option<Saved>,
}

/// Where a sandbox was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Base {
    pub branch: Option<String>,
    pub commit: String,
}

/// What it had when it was removed, as commits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saved {
    /// There is none if other branches held all of it.
    pub reference: Option<String>,
    pub tip: Option<String>,
    pub head: Option<String>,
    pub files: Option<String>,
}

/// A record, and how its graph stands.
#[derive(Debug, Clone)]
pub struct Entry {
    pub record: Record,
    pub graph_name: String,
    /// The graph's status, unless it has gone on to work elsewhere.
    pub graph_status: Option<GraphStatus>,
    /// A graph that is running in its worktree now.
    pub occupant: Option<String>,
}

impl Entry {
    pub fn is_active(&self) -> bool {
        self.occupant.is_some() || self.graph_status == Some(GraphStatus::Paused)
    }

    /// Whether `graph continue` would need its worktree.
    pub fn is_wanted(&self) -> bool {
        self.is_active() || self.graph_status == Some(GraphStatus::Failed)
    }
}

pub fn save(db: &Connection, record: &Record) -> Result<()> {
    let replace = "INSERT OR REPLACE INTO sandboxes (id, record) VALUES (?, ?)";
    db.execute(replace, params![record.id, serde_json::to_value(record)?])?;
    Ok(())
}

pub fn remove(db: &Connection, id: &str) -> Result<()> {
    db.execute("DELETE FROM sandboxes WHERE id = ?", [id])?;
    Ok(())
}

/// The newest first. The worktree of a `canopy run` is one too, under its graph's id.
pub fn all(db: &Connection) -> Result<Vec<Entry>> {
    let mut records: Vec<Record> = db
        .prepare_cached("SELECT record FROM sandboxes")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect::<Result<_>>()?;
    let graphs = graphs::all(db)?;
    for graph in &graphs {
        let Some(worktree) = graph.definition.worktree.clone() else { continue };
        let id = id::short(&graph.id);
        match records.iter_mut().find(|record| record.id == id) {
            Some(known) if known.worktree.path == worktree.path => known.worktree = worktree,
            Some(run_again) => (run_again.worktree, run_again.ending) = (worktree, None),
            None => records.push(Record {
                id: id.into(),
                graph_id: graph.id.clone(),
                workdir: graph.definition.workdir.clone(),
                worktree,
                base: None,
                created_at: view::summary(db, &graph.id)?.updated_at,
                ending: None,
                saved: None,
            }),
        }
    }
    records.sort_by_key(|record| std::cmp::Reverse(record.created_at));
    let entry = |record: Record| {
        let graph = graphs.iter().find(|graph| graph.id == record.graph_id);
        let is_inside = |graph: &&graphs::Record| graph.folder().starts_with(&record.worktree.path);
        let mut running = graphs.iter().filter(|graph| graph.status == GraphStatus::Running);
        Entry {
            graph_name: graph.map(|graph| graph.name().into()).unwrap_or_default(),
            graph_status: graph.filter(is_inside).map(|graph| graph.status),
            occupant: running.find(is_inside).map(|graph| graph.name().into()),
            record,
        }
    };
    Ok(records.into_iter().map(entry).collect())
}

/// By its id or branch, else the latest of a graph, else by its id's prefix.
pub fn find(db: &Connection, wanted: &str) -> Result<Entry> {
    let entries = all(db)?;
    let is_graph = |it: &&Entry| it.graph_name == wanted || it.record.graph_id == wanted;
    if entries.iter().all(|it| it.record.id != wanted) && entries.iter().any(|it| is_graph(&it)) {
        let graph_id = graphs::resolve(db, wanted)?;
        if let Some(latest) = entries.iter().find(|it| it.record.graph_id == graph_id) {
            return Ok(latest.clone());
        }
    }
    Ok(id::resolve("sandbox", wanted, entries, |it| (&it.record.id, &it.record.worktree.branch))?)
}
