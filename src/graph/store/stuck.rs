//! Where graphs need a person, and how their runs have ended. Texts are as stored, so unredacted.

use anyhow::Result;
use canopy_protocol::graph::RunDetail;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::runs;

#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub id: String,
    pub name: String,
}

/// A graph that is blocked or has failed, or a spec that is parked.
#[derive(Debug, Clone, PartialEq)]
pub struct Stuck {
    pub graph: Named,
    /// The spec of its queue that it is stuck on.
    pub spec: Option<Named>,
    pub has_failed: bool,
    pub why: String,
    pub since: Timestamp,
    pub is_background: bool,
}

/// A graph that only ran out of specs is left out, since each that failed was told of by itself.
pub fn graphs(db: &Connection) -> Result<Vec<Stuck>> {
    db.prepare_cached(
        "SELECT graphs.id, graphs.name, iif(specs.status IN ('completed', 'skipped'), NULL, specs.id),
                specs.name, graphs.status = 'failed', graphs.blocker, entry.created_at, background
         FROM graphs JOIN graph_events AS entry ON entry.id = (
             SELECT max(id) FROM graph_events WHERE graph_id = graphs.id
             AND kind = iif(graphs.status = 'failed', 'graph_failed', 'graph_blocked'))
         LEFT JOIN queue_members AS member
             ON member.queue_id = graphs.queue_id AND member.spec_id = stopping ->> 'spec_id'
         LEFT JOIN specs ON specs.id = member.spec_id
         WHERE graphs.blocker IS NOT NULL AND NOT archived AND (graphs.status = 'paused'
             OR graphs.status = 'failed' AND entry.payload ->> 'drained' IS NULL
                AND entry.payload ->> 'quiet' IS NOT TRUE
                AND coalesce(specs.status, '') NOT IN ('completed', 'skipped'))",
    )?
    .query_and_then([], stuck)?
    .collect()
}

pub fn parked_specs(db: &Connection) -> Result<Vec<Stuck>> {
    db.prepare_cached(
        "SELECT graphs.id, graphs.name, specs.id, specs.name, TRUE, coalesce(specs.blocker, ''),
                coalesce((SELECT ended_at FROM node_runs INDEXED BY node_runs_of_spec
                          WHERE spec_id = specs.id AND graph_id = graphs.id
                          ORDER BY sequence DESC LIMIT 1), updated_at), background
         FROM set_aside CROSS JOIN graphs ON graphs.id = set_aside.graph_id
         CROSS JOIN specs ON specs.id = set_aside.spec_id
         CROSS JOIN queue_members AS member ON member.spec_id = specs.id
         WHERE specs.status = 'failed' AND member.queue_id = graphs.queue_id AND NOT archived",
    )?
    .query_and_then([], stuck)?
    .collect()
}

fn stuck(row: &Row) -> Result<Stuck> {
    let spec = Option::zip(row.get(2)?, row.get(3)?);
    Ok(Stuck {
        graph: Named { id: row.get(0)?, name: row.get(1)? },
        spec: spec.map(|(id, name)| Named { id, name }),
        has_failed: row.get(4)?,
        why: row.get(5)?,
        since: row.get(6)?,
        is_background: row.get(7)?,
    })
}

/// The last run that did not pass, if the spec has failed or nothing has run since.
pub fn failing_run(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<RunDetail>> {
    let mut query = db.prepare_cached(
        "SELECT id, status IN ('fail', 'error') FROM node_runs INDEXED BY node_runs_of_spec
         WHERE spec_id = ?1 AND graph_id = ?2 AND (status IN ('fail', 'error')
             OR (SELECT status FROM specs WHERE id = ?1) != 'failed')
         ORDER BY sequence DESC",
    )?;
    let last: Option<(String, bool)> =
        query.query_row([spec_id, graph_id], |row| row.try_into()).optional()?;
    let failing = last.filter(|(_, has_failed)| *has_failed);
    failing.map(|(id, _)| Ok(runs::get(db, &id)?.0)).transpose()
}

pub struct RunEnd {
    /// Of its entry in the log.
    pub number: i64,
    pub graph: Named,
    pub has_failed: bool,
    pub how: String,
}

pub fn newest_entry(db: &Connection) -> Result<i64> {
    Ok(db.query_row("SELECT coalesce(max(id), 0) FROM graph_events", [], |row| row.get(0))?)
}

/// Each graph's last end after that entry, oldest first. A trigger that found nothing to do is no
/// run, nor is a background agent's, and a failure that `graphs` lists is not repeated here.
pub fn ends_after(db: &Connection, number: i64) -> Result<Vec<RunEnd>> {
    db.prepare_cached(
        "SELECT max(entry.id), graphs.id, name, kind = 'graph_failed', message
         FROM graph_events AS entry NOT INDEXED CROSS JOIN graphs ON graphs.id = graph_id
         WHERE entry.id > ? AND NOT background
         AND (kind = 'graph_completed' AND payload ->> 'idle' IS NULL
             OR kind = 'graph_failed' AND payload ->> 'drained')
         GROUP BY graphs.id ORDER BY 1",
    )?
    .query_and_then(params![number], |row| {
        let graph = Named { id: row.get(1)?, name: row.get(2)? };
        Ok(RunEnd { number: row.get(0)?, graph, has_failed: row.get(3)?, how: row.get(4)? })
    })?
    .collect()
}
