//! What is remembered of a sandbox. What it holds is asked of git each time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, MAX_LANES};
use canopy_protocol::sandbox::SandboxStatus;
use canopy_protocol::session::{Session, SessionKind};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::graph::{Worktree, graphs, view};
use crate::id;

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// Empty for a session's.
    pub graph_id: String,
    pub session: Option<Owner>,
    /// The user's checkout.
    pub workdir: PathBuf,
    pub worktree: Worktree,
    /// The branch of a `canopy run` has none: it lands anywhere, and outlives landing.
    pub base: Option<Base>,
    pub created_at: Timestamp,
    /// What became of it, once its worktree was removed.
    pub ending: Option<SandboxStatus>,
    pub saved: Option<Saved>,
    /// Where its last landing forked from the checkout, and the commit that was landed.
    pub landing: Option<(String, String)>,
}

/// The session that a worktree was made for, which it may outlive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub id: String,
    pub name: String,
}

impl Record {
    /// The folder of each lane that it could have had.
    pub fn folders(&self) -> impl Iterator<Item = (u32, PathBuf)> {
        let lanes = 1..=if self.session.is_some() { 1 } else { MAX_LANES };
        lanes.map(|lane| (lane, self.worktree.in_lane(lane).path))
    }

    pub fn has_folder(&self) -> bool {
        self.folders().any(|(_, folder)| folder.exists())
    }
}

/// Where a sandbox was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Base {
    pub branch: Option<String>,
    /// A session's is not known.
    pub commit: Option<String>,
}

/// What it had when it was removed, as commits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saved {
    /// There is none if other branches held all of it.
    pub reference: Option<String>,
    pub tip: Option<String>,
    #[serde(default)]
    pub lanes: Vec<SavedLane>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedLane {
    pub number: u32,
    pub head: String,
    /// Its files, if some were not committed.
    pub files: Option<String>,
}

/// A record, and how its graph or session stands.
#[derive(Debug, Clone)]
pub struct Entry {
    pub record: Record,
    /// Its graph's or its session's.
    pub name: String,
    /// The graph's status, unless it has gone on to work elsewhere.
    pub graph_status: Option<GraphStatus>,
    /// A graph that is running in its worktree now.
    pub occupant: Option<String>,
    /// Its own session while that runs, or else an agent that is running in one of its folders.
    pub tenant: Option<Session>,
}

impl Entry {
    pub fn is_active(&self) -> bool {
        self.occupant.is_some()
            || self.tenant.is_some()
            || self.graph_status == Some(GraphStatus::Paused)
    }

    /// Whether `graph continue` would need its worktree.
    pub fn is_wanted(&self) -> bool {
        self.is_active() || self.graph_status == Some(GraphStatus::Failed)
    }
}

/// The ids of the graphs whose work a person has given up.
pub fn discarded_graphs(db: &Connection) -> Result<HashSet<String>> {
    let mut query = db.prepare_cached(
        "SELECT record FROM sandboxes JOIN graphs ON graphs.id = record ->> 'graph_id'
         WHERE record ->> 'ending' = 'discarded' AND status IN ('paused', 'failed')",
    )?;
    let mut ids = HashSet::new();
    for record in query.query_map([], |row| row.get(0))? {
        let record: Record = serde_json::from_value(record?)?;
        if graphs::get(db, &record.graph_id)?.worktree() == Some(&record.worktree)
            && !record.has_folder()
        {
            ids.insert(record.graph_id);
        }
    }
    Ok(ids)
}

pub fn save(db: &Connection, record: &Record) -> Result<()> {
    let replace = "INSERT OR REPLACE INTO sandboxes (id, record) VALUES (?, ?)";
    db.execute(replace, params![record.id, serde_json::to_value(record)?])?;
    Ok(())
}

pub fn get(db: &Connection, id: &str) -> Result<Option<Record>> {
    let mut query = db.prepare_cached("SELECT record FROM sandboxes WHERE id = ?")?;
    Ok(query
        .query_row([id], |row| row.get(0))
        .optional()?
        .map(serde_json::from_value)
        .transpose()?)
}

pub fn remove(db: &Connection, id: &str) -> Result<()> {
    db.execute("DELETE FROM sandboxes WHERE id = ?", [id])?;
    Ok(())
}

/// The newest first. The worktree of a `canopy run` is one too, under its graph's id.
pub fn all(db: &Connection, sessions: &[Session]) -> Result<Vec<Entry>> {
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
                session: None,
                landing: None,
            }),
        }
    }
    records.sort_by_key(|record| std::cmp::Reverse(record.created_at));
    // The name of a session's branch is free once that has gone, and a later one may have taken it.
    let mut taken = HashSet::new();
    for record in &mut records {
        let is_taken = !taken.insert((record.workdir.clone(), record.worktree.branch.clone()));
        if is_taken && record.session.is_some() && !record.has_folder() {
            record.worktree.branch += &format!("-{}", record.id);
        }
    }
    let entry = |record: Record| {
        let graph = graphs.iter().find(|graph| graph.id == record.graph_id);
        let is_inside = |graph: &&graphs::Record| graph.folder().starts_with(&record.worktree.path);
        let mut running = graphs.iter().filter(|graph| graph.status == GraphStatus::Running);
        let is_tenant = |it: &&Session| {
            let is_own = record.session.as_ref().is_some_and(|own| own.id == it.id);
            let is_in = |(_, folder): (u32, PathBuf)| Path::new(&it.workdir).starts_with(folder);
            it.exit_code.is_none()
                && (is_own
                    || (it.kind == SessionKind::Agent || it.holds.is_some())
                        && record.folders().any(is_in))
        };
        let name = record.session.as_ref().map(|own| &*own.name).or(graph.map(|it| it.name()));
        Entry {
            name: name.unwrap_or_default().into(),
            tenant: sessions.iter().find(is_tenant).cloned(),
            graph_status: graph.filter(is_inside).map(|graph| graph.status),
            occupant: running.find(is_inside).map(|graph| graph.name().into()),
            record,
        }
    };
    Ok(records.into_iter().map(entry).collect())
}

/// By its id or branch, else the latest of a graph or session, else by its id's prefix.
pub fn find(db: &Connection, sessions: &[Session], wanted: &str) -> Result<Entry> {
    let entries = all(db, sessions)?;
    if entries.iter().all(|it| it.record.id != wanted) {
        let (of_sessions, of_graphs): (Vec<_>, Vec<_>) =
            entries.iter().partition(|it| it.record.session.is_some());
        if of_graphs.iter().any(|it| it.name == wanted || it.record.graph_id == wanted) {
            let graph_id = graphs::resolve(db, wanted)?;
            if let Some(latest) = of_graphs.into_iter().find(|it| it.record.graph_id == graph_id) {
                return Ok(latest.clone());
            }
        }
        let is_meant = |own: &Owner| own.id == wanted || own.name == wanted;
        if let Some(latest) =
            of_sessions.into_iter().find(|it| it.record.session.iter().any(is_meant))
        {
            return Ok(latest.clone());
        }
        if let Some(graph) =
            graphs::all(db)?.iter().find(|it| it.id == wanted || it.name() == wanted)
        {
            bail!(Error::bad_request(format!(
                "`{}` works in place, so it has no branch of its own; look at one of its specs instead",
                graph.name()
            )));
        }
    }
    Ok(id::resolve("sandbox", wanted, entries, |it| (&it.record.id, &it.record.worktree.branch))?)
}
