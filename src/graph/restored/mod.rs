//! Graphs in a database that was restored from a backup, while their branches went on.

pub mod ledger;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind, SpecStatus};
use rusqlite::{Connection, params};

use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::stopping::{self, Stop};
use super::store::{flights, left_dirty, parked};
use crate::backlog::{queue, spec};
use crate::git::Repo;
use crate::process::Environment;
use ledger::Landing;

pub const SCHEMA: &str = include_str!("schema.sql");

#[derive(Default)]
pub struct Recovered {
    /// The names of the graphs that wait to be continued.
    pub paused: Vec<String>,
    /// Since the backup, of specs that it has.
    pub landed: Vec<Landing>,
    /// Since the backup, of specs that were made after it.
    pub forgotten: Vec<Landing>,
}

pub fn unknown_to(db: &Connection, mut landings: Vec<Landing>) -> Result<Vec<Landing>> {
    let mut query = db.prepare(
        "SELECT head FROM landings UNION SELECT head FROM forgotten_landings
         UNION SELECT committed_head FROM specs WHERE committed_head IS NOT NULL",
    )?;
    let known: HashSet<String> =
        query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    landings.retain(|landing| !known.contains(&landing.head));
    Ok(landings)
}

/// Those that took place: a branch has the commit, or had it when its note was written.
pub async fn confirmed(landings: Vec<Landing>, env: &Environment) -> Result<Vec<Landing>> {
    let mut confirmed = Vec::<Landing>::new();
    for landing in landings {
        // A landing that is tried again after a crash is noted again.
        if confirmed.iter().any(|known| known.head == landing.head) {
            continue;
        }
        // Where git cannot be asked, a spec that is wrongly done is the lesser harm.
        let took_place = match Repo::discover(&landing.workdir, env).await {
            Ok(repo) => {
                matches!(repo.count_unique_commits(&[&landing.head], None).await, Ok(0))
                    || repo.has_note(&landing.head).await?
            }
            Err(_) => true,
        };
        confirmed.extend(took_place.then_some(landing));
    }
    Ok(confirmed)
}

/// Stops every graph, and completes the specs of `landings`.
pub fn settle(db: &Connection, landings: Vec<Landing>) -> Result<Recovered> {
    let (graphs, mut recovered) = (graphs::with_background(db)?, Recovered::default());
    // A flight tells of files and processes as they were then.
    for graph in &graphs {
        for mut flight in flights::all(db, &graph.id)? {
            flight.hold = None;
            flights::abandon(db, &graph.id, &flight)?;
        }
        graphs::unprepare(db, &graph.id)?;
    }
    for landing in &landings {
        if db.prepare_cached("SELECT 1 FROM specs WHERE id = ?")?.exists([&landing.spec_id])? {
            let graph = graphs.iter().find(|graph| graph.id == landing.graph_id);
            complete(db, graph, &landing.spec_id, landing)?;
            recovered.landed.push(landing.clone());
        // A folder that is made anew in the place of one that is gone is another project.
        } else if landing.workdir.exists() {
            let row = params![landing.head, serde_json::to_value(landing)?];
            db.execute("INSERT INTO forgotten_landings VALUES (?, ?)", row)?;
            recovered.forgotten.push(landing.clone());
        }
    }
    for graph in &graphs {
        let (done, total) = queue::progress(db, graph.queue_id())?;
        let has_landed = recovered.landed.iter().any(|landing| landing.graph_id == graph.id);
        // Its worktree went when it completed, so it could not be continued to its end.
        let stop = if has_landed && done == total {
            Stop::Completed("its last spec was committed after the backup that was restored".into())
        } else if graph.status == GraphStatus::Running {
            Stop::Paused
        } else {
            recovered
                .paused
                .extend((graph.status == GraphStatus::Paused).then(|| graph.name().into()));
            continue;
        };
        recovered.paused.extend(matches!(stop, Stop::Paused).then(|| graph.name().into()));
        let message = "The database was restored from a backup; the log lacks what came after it.";
        log::append(db, &graph.id, Line::new(LogKind::Warning, message))?;
        stopping::clear(db, &graph.id)?;
        stopping::carry_out(db, &graph.id, stop)?;
    }
    // They have most likely run.
    db.execute("DELETE FROM owed_hooks", [])?;
    Ok(recovered)
}

/// Completes the specs of a graph that is being launched, if their tasks landed on its branch
/// under specs that a restore has forgotten.
pub fn recognise(db: &Connection, graph: &Record) -> Result<()> {
    let mut forgotten: Vec<Landing> = db
        .prepare_cached("SELECT landing FROM forgotten_landings ORDER BY rowid")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect::<Result<_>>()?;
    let branch = graph.worktree().map(|worktree| &worktree.branch);
    forgotten.retain(|it| it.workdir == graph.workdir() && it.branch.as_ref() == branch);
    if forgotten.is_empty() {
        return Ok(());
    }
    for spec in queue::members(db, graph.queue_id())?.iter().filter(|spec| !spec.is_done()) {
        let is_its = |it: &mut Landing| {
            it.origin == spec.origin && (spec.origin.is_some() || it.name == spec.name)
        };
        for landing in forgotten.extract_if(.., is_its) {
            graphs::let_go(db, &graph.id, &spec.id)?;
            complete(db, Some(graph), &spec.id, &landing)?;
            db.execute("DELETE FROM forgotten_landings WHERE head = ?", [&landing.head])?;
        }
    }
    Ok(())
}

pub fn forget_project(db: &Connection, workdir: &Path) -> Result<()> {
    let delete = "DELETE FROM forgotten_landings WHERE landing ->> 'workdir' = ?";
    db.execute(delete, [workdir.to_string_lossy()])?;
    Ok(())
}

fn complete(
    db: &Connection,
    graph: Option<&Record>,
    spec_id: &str,
    landing: &Landing,
) -> Result<()> {
    let Landing { base, head, branch, .. } = landing;
    spec::set_status(db, spec_id, SpecStatus::Completed, None)?;
    spec::set_commit(db, spec_id, Some(head))?;
    left_dirty::forget(db, spec_id)?;
    let Some(Record { id, .. }) = graph else { return Ok(()) };
    parked::forget(db, id, spec_id)?;
    db.execute(
        "INSERT INTO landings (graph_id, spec_id, base, head, branch) VALUES (?, ?, ?, ?, ?)",
        params![id, spec_id, base, head, branch],
    )?;
    let message = format!("completed as {head:.7}, before the database was restored");
    log::append(db, id, Line::of_spec(LogKind::SpecCompleted, spec_id, message))
}
