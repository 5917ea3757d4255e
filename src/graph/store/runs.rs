//! Reading the runs of nodes.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{Finding, ListRuns, Member, RunDetail, RunStatus, RunSummary};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde_json::Value;

use super::spend;
use crate::graph::shape::without_join;
use crate::redact::{redact, redact_json};

const DEFAULT_PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 200;

pub fn interrupt_open(db: &Connection, graph_id: &str, lane: u32) -> Result<()> {
    db.execute(
        "UPDATE node_runs SET status = 'interrupted', halt = 'interrupted', ended_at = ?
         WHERE graph_id = ? AND lane = ? AND status IN ('running', 'waiting')",
        params![Timestamp::now(), graph_id, lane],
    )?;
    Ok(())
}

/// Of a run for a spec, if it is of that graph or none is named.
pub fn spec_and_node(
    db: &Connection,
    id: &str,
    graph_id: Option<&str>,
) -> Result<Option<(String, String)>> {
    let mut query = db.prepare_cached(
        "SELECT spec_id, node FROM node_runs
         WHERE id = ? AND spec_id IS NOT NULL AND graph_id = coalesce(?, graph_id)",
    )?;
    Ok(query.query_row(params![id, graph_id], |row| row.try_into()).optional()?)
}

/// Gives the run and the id of its graph. A unique start of the run's id will do.
pub fn get(db: &Connection, id: &str) -> Result<(RunDetail, String)> {
    let mut query =
        db.prepare_cached("SELECT * FROM node_runs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2")?;
    let found = query.query_and_then([id], |row| Ok((detail(row)?, row.get("graph_id")?)));
    let mut found: Vec<_> = found?.collect::<Result<_>>()?;
    match (found.pop(), found.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), _) => {
            bail!(Error::bad_request(format!("`{id}` fits several runs; give more of the id")))
        }
        (None, _) => bail!(Error::not_found(format!(
            "there is no run `{id}`; `canopy graph runs` lists a graph's"
        ))),
    }
}

/// Which of an ensemble's runs a name means.
#[derive(Clone, Copy)]
pub enum Part {
    Any,
    Join,
    Member(u32),
}

impl Part {
    /// Splits `<name> [2]` and `<name> (quorum)`.
    pub fn of(name: &str) -> (&str, Self) {
        let member = name.strip_suffix(']').and_then(|it| it.rsplit_once(" ["));
        match member.and_then(|(name, number)| Some((name, number.parse().ok()?))) {
            Some((name, number)) => (name, Self::Member(number)),
            None if without_join(name) != name => (without_join(name), Self::Join),
            None => (name, Self::Any),
        }
    }
}

/// `filter.graph_id` and `filter.spec_id` must be whole ids.
pub fn list(db: &Connection, filter: &ListRuns, part: Part) -> Result<Vec<RunSummary>> {
    let limit = filter.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
    let member = match part {
        Part::Any => None,
        Part::Join => Some(0),
        Part::Member(number) => Some(number),
    };
    let ListRuns { graph_id, spec_id, node_id, offset, .. } = filter;
    // One query for both would read all of a graph's runs to find those of one spec.
    let scope = match spec_id {
        Some(_) => "INDEXED BY node_runs_of_spec WHERE spec_id = ?2",
        None => "WHERE ?2 IS NULL",
    };
    db.prepare_cached(&format!(
        "SELECT * FROM node_runs {scope} AND graph_id = ?1 AND (?3 IS NULL OR node = ?3)
         AND (?6 IS NULL OR coalesce(member, 0) = ?6)
         ORDER BY sequence DESC LIMIT ?4 OFFSET coalesce(?5, 0)"
    ))?
    .query_and_then(params![graph_id, spec_id, node_id, limit, offset, member], summary)?
    .collect()
}

/// The last runs of the spec or the preparation that a lane has or had last, oldest first.
pub fn of_lane(db: &Connection, graph_id: &str, lane: u32) -> Result<Vec<RunSummary>> {
    db.prepare_cached(
        "SELECT * FROM (
             SELECT * FROM node_runs INDEXED BY node_runs_of_spec WHERE graph_id = ?1 AND spec_id IS coalesce(
                 (SELECT spec_id FROM lanes WHERE graph_id = ?1 AND number = ?2),
                 (SELECT spec_id FROM node_runs WHERE graph_id = ?1 AND lane = ?2 ORDER BY sequence DESC LIMIT 1)
             ) AND (spec_id IS NOT NULL OR lane = ?2) ORDER BY sequence DESC LIMIT ?3
         ) ORDER BY sequence",
    )?
    .query_and_then(params![graph_id, lane, LARGEST_PAGE], summary)?
    .collect()
}

/// Every run of a spec, oldest first, each with whether it was a recheck at a landing.
pub fn of_spec(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Vec<(RunDetail, bool)>> {
    db.prepare_cached(
        "SELECT * FROM node_runs WHERE spec_id = ? AND graph_id = ? ORDER BY sequence",
    )?
    .query_and_then([spec_id, graph_id], |row| Ok((detail(row)?, row.get("at_landing")?)))?
    .collect()
}

/// Every run of a graph's agents, oldest first.
pub fn of_agents(db: &Connection, graph_id: &str) -> Result<Vec<RunSummary>> {
    db.prepare_cached(
        "SELECT * FROM node_runs WHERE graph_id = ? AND platform IS NOT NULL ORDER BY sequence",
    )?
    .query_and_then([graph_id], summary)?
    .collect()
}

/// What a node last gave for a spec, unredacted.
pub fn last_output(
    db: &Connection,
    graph_id: &str,
    spec_id: Option<&str>,
    node: &str,
) -> Result<Option<Value>> {
    let mut query = db.prepare_cached(
        "SELECT output FROM node_runs
         WHERE graph_id = ? AND spec_id IS ? AND node = ? AND member IS NULL AND output IS NOT NULL
         ORDER BY sequence DESC LIMIT 1",
    )?;
    Ok(query.query_row(params![graph_id, spec_id, node], |row| row.get(0)).optional()?)
}

/// How each node's last run for a spec ended, in the order of those runs. Members count by their join.
pub fn latest_results(
    db: &Connection,
    graph_id: &str,
    spec_id: &str,
) -> Result<Vec<(String, RunStatus)>> {
    db.prepare_cached(
        "SELECT node, iif(member IS NULL, status, 'interrupted'), max(sequence) FROM node_runs
         WHERE graph_id = ? AND spec_id = ? GROUP BY node ORDER BY 3",
    )?
    .query_and_then([graph_id, spec_id], |row| {
        Ok((row.get(0)?, row.get::<_, String>(1)?.parse()?))
    })?
    .collect()
}

/// The conversations held over a spec, oldest first: each with its node, seat and worker.
/// A member that did not pass has none.
pub fn conversations(
    db: &Connection,
    graph_id: &str,
    spec_id: &str,
    lane: u32,
) -> Result<Vec<(String, usize, Member, String)>> {
    db.prepare_cached(
        "SELECT node, coalesce(member - 1, 0), platform, model, conversation FROM node_runs
         WHERE graph_id = ? AND spec_id = ? AND lane = ? AND conversation IS NOT NULL
         AND (member IS NULL OR status = 'pass') ORDER BY sequence",
    )?
    .query_and_then(params![graph_id, spec_id, lane], |row| {
        let worker = Member { platform: row.get(2)?, model: row.get(3)?, ..Member::default() };
        Ok((row.get(0)?, row.get::<_, u32>(1)? as usize, worker, row.get(4)?))
    })?
    .collect()
}

/// By spec and node, the findings of the last result, where it has some.
pub fn last_findings(
    db: &Connection,
    graph_id: &str,
) -> Result<Vec<(String, String, Vec<Finding>)>> {
    db.prepare_cached(
        "SELECT spec_id, node, output -> 'findings' AS findings FROM node_runs WHERE sequence IN (
             SELECT max(sequence) FROM node_runs
             WHERE graph_id = ? AND spec_id IS NOT NULL AND member IS NULL GROUP BY spec_id, node
         ) AND findings IS NOT NULL ORDER BY sequence",
    )?
    .query_and_then([graph_id], |row| {
        Ok((row.get(0)?, row.get(1)?, serde_json::from_value(row.get(2)?)?))
    })?
    .collect()
}

fn detail(row: &Row) -> Result<RunDetail> {
    let json = |column| row.get::<_, Option<Value>>(column).map(Option::unwrap_or_default);
    let (input, output) = (redact_json(json("input")?), redact_json(json("output")?));
    let findings = serde_json::from_value(output["findings"].clone()).unwrap_or_default();
    let (run, conversation) = (summary(row)?, row.get("conversation")?);
    Ok(RunDetail { run, input, output, conversation, prompt: None, findings })
}

fn summary(row: &Row) -> Result<RunSummary> {
    Ok(RunSummary {
        id: row.get("id")?,
        spec_id: row.get("spec_id")?,
        lane: row.get("lane")?,
        node: row.get("node")?,
        member: row.get("member")?,
        iteration: row.get("iteration")?,
        status: row.get::<_, String>("status")?.parse()?,
        platform: row.get("platform")?,
        model: row.get("model")?,
        summary: row.get::<_, Option<String>>("summary")?.as_deref().map(redact),
        started_at: row.get("started_at")?,
        ended_at: row.get("ended_at")?,
        spend: spend::from_row(row)?,
        halt: row.get::<_, Option<String>>("halt")?.as_deref().map(str::parse).transpose()?,
    })
}
