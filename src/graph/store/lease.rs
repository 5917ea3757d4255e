//! Making a graph `running`, which leases its folder and its queue to it.

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphDocument, GraphStatus, LogKind};
use rusqlite::{Connection, OptionalExtension, params};

use super::flights;
use super::graphs::{Record, get, set_status};
use super::log::{self, Line};
use crate::backlog::queue;
use crate::graph::definition::Worktree;
use crate::graph::restored;
use crate::graph::shape::{Shape, unbound};
use crate::wording::listed;

/// Makes a graph `running`, if it is fit to run, has work, and can lease its folder and queue.
pub fn begin(db: &Connection, id: &str, kind: LogKind) -> Result<Record> {
    let record = get(db, id)?;
    record.refuse_if_running()?;
    let (queue_id, worktree) = (record.queue_id(), record.worktree());
    record.refuse_if_archived()?;
    let own =
        record.definition.overrides.keys().filter_map(|it| record.definition.document_for(it));
    let mut documents: Vec<_> = own.collect();
    if documents.is_empty() || !record.definition.document.nodes.is_empty() {
        documents.push(record.definition.document.clone());
    }
    for document in &documents {
        Shape::compile(document)?.entry()?;
        staffed(document)?;
    }
    if let Some(Worktree { path, branch, .. }) = worktree.filter(|it| !it.path.exists()) {
        bail!(Error::not_found(format!(
            "the sandbox {} is gone; bring it back with `canopy sandbox restore {branch}`",
            path.display()
        )));
    }
    let folder = record.folder().to_string_lossy();
    let holder: Option<(String, bool)> = db
        .query_row(
            "SELECT name, folder = ?1 FROM graphs
             WHERE status = 'running' AND NOT background AND (folder = ?1 OR queue_id = ?2)",
            params![folder, queue_id],
            |row| row.try_into(),
        )
        .optional()?;
    if let Some((holder, has_folder)) = holder.filter(|_| !record.is_background()) {
        let what =
            if has_folder { format!("running in {folder}") } else { "draining that queue".into() };
        bail!(Error::busy(format!("`{holder}` is {what}; wait for it, or pause it")));
    }
    let (done, total) = queue::progress(db, queue_id)?;
    if flights::all(db, id)?.is_empty() && queue::next(db, queue_id)?.is_none() {
        let remedy = if done < total {
            "`canopy graph continue` tries the failed ones again"
        } else {
            "add one"
        };
        // A graph that stopped after its last spec, or skipped it, has only its ending left to do.
        ensure!(
            kind == LogKind::GraphResumed
                || (record.status == GraphStatus::Paused && done == total),
            Error::bad_request(format!("`{}` has no spec left to run; {remedy}", record.name()))
        );
    }
    restored::recognise(db, &record)?;
    let (done, total) = queue::progress(db, queue_id)?;
    db.execute("UPDATE graphs SET parked_in_a_row = 0, stopping = NULL WHERE id = ?", [id])?;
    let mut place = worktree.map_or(format!("in {folder}"), |w| format!("on {}", w.branch));
    place.extend((record.lanes() > 1).then(|| format!(", in {} lanes", record.lanes())));
    let message = match total - done {
        0 => format!("no spec to do, {place}"),
        left => format!("{left} of {total} specs to do, {place}"),
    };
    set_status(db, id, GraphStatus::Running, None)?;
    log::append(db, id, Line::new(kind, message))?;
    for flight in flights::all(db, id)? {
        if let Err(held) = flights::refuse_if_held(db, id, &flight) {
            log::append(db, id, Line::new(LogKind::Warning, held.to_string()))?;
        }
    }
    get(db, id)
}

/// Refuses a graph in which some agent is still to be chosen.
fn staffed(document: &GraphDocument) -> Result<()> {
    let names: Vec<_> = unbound(document).iter().map(|name| format!("`{name}`")).collect();
    ensure!(
        names.is_empty(),
        Error::bad_request(format!(
            "no platform is set for {}; set one, or import the graph with --agent",
            listed(&names)
        ))
    );
    Ok(())
}
