//! The runs of nodes. Each logs its start and its end.

use std::collections::HashMap;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{ListRuns, LogKind, RunDetail, RunSummary, Tokens};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde_json::{Value, json};

use super::flights::OpenRun;
use super::log::{self, Line};
use crate::graph::machine::{Cause, Dispatch, Finish};
use crate::graph::redact::{redact, redact_json};

const DEFAULT_PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 200;

/// A run that is about to start.
pub struct Opening {
    pub run: OpenRun,
    pub spec_id: Option<String>,
    pub dispatch: Dispatch,
    pub platform: Option<String>,
    pub model: Option<String>,
}

/// A run that is over.
pub struct Closing {
    pub run: OpenRun,
    pub finish: Finish,
    pub conversation: Option<String>,
    pub tokens: Option<Tokens>,
}

pub fn open(db: &Connection, graph_id: &str, opening: Opening) -> Result<()> {
    let Opening { run, spec_id, dispatch, platform, model } = opening;
    let Dispatch { node, iteration, cause, resume } = dispatch;
    db.prepare_cached(
        "INSERT INTO node_runs (id, graph_id, spec_id, node, iteration, platform, model, started_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![run.id, graph_id, spec_id, node, iteration, platform, model, run.started_at])?;
    let mut message = String::from(match cause {
        Cause::Visit => "started",
        Cause::Continuation => "started again",
        Cause::Reminder => "asked for its report",
        Cause::Recheck => "started again, since files were edited after it passed",
    });
    message.extend(platform.map(|platform| format!(" with {platform}")));
    message.extend((iteration > 1).then(|| format!(", visit {iteration}")));
    let payload =
        Some(json!({"iteration": iteration, "cause": cause, "resumed": resume.is_some()}));
    let line = Line::new(LogKind::NodeStarted, message);
    log::append(
        db,
        graph_id,
        Line { spec_id, node: Some(node), run_id: Some(run.id), payload, ..line },
    )
}

pub fn close(db: &Connection, graph_id: &str, closing: Closing) -> Result<()> {
    let Closing { run, finish: Finish { status, summary, output }, conversation, tokens } = closing;
    let stored = |count| i64::try_from(count).unwrap_or(i64::MAX);
    let (taken, given) = tokens.map(|spent| (stored(spent.input), stored(spent.output))).unzip();
    let now = Timestamp::now();
    let (spec_id, node, platform, model): (_, _, Option<String>, Option<String>) = db
        .prepare_cached(
            "UPDATE node_runs SET status = ?, summary = ?, output = ?, conversation = ?, ended_at = ?,
                 input_tokens = ?, output_tokens = ?
             WHERE id = ? RETURNING spec_id, node, platform, model",
        )?
        .query_row(params![status.as_str(), summary, output, conversation, now, taken, given, run.id], |row| {
            row.try_into()
        })?;
    let seconds = now.duration_since(run.started_at).as_secs_f64();
    let payload = Some(
        json!({"verdict": status, "platform": platform, "model": model, "duration_s": seconds}),
    );
    let message = format!("{status} in {}: {summary}", as_duration(seconds));
    let line = Line::new(LogKind::NodeFinished, message);
    log::append(db, graph_id, Line { spec_id, node, run_id: Some(run.id), payload, ..line })
}

/// A length of time as a person says it.
pub fn as_duration(seconds: f64) -> String {
    match seconds as u64 {
        0..10 => format!("{seconds:.1}s"),
        whole @ 10..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        whole => format!("{}h {}m", whole / 3600, whole / 60 % 60),
    }
}

pub fn interrupt_open(db: &Connection, graph_id: &str) -> Result<()> {
    db.execute(
        "UPDATE node_runs SET status = 'interrupted', ended_at = ?
         WHERE graph_id = ? AND status = 'running'",
        params![Timestamp::now(), graph_id],
    )?;
    Ok(())
}

/// Gives the run and the id of its graph.
pub fn get(db: &Connection, id: &str) -> Result<(RunDetail, String)> {
    let mut query = db.prepare_cached("SELECT * FROM node_runs WHERE id = ?")?;
    let mut found = query.query_and_then([id], |row| {
        let output = redact_json(row.get::<_, Option<Value>>("output")?.unwrap_or_default());
        let detail =
            RunDetail { run: summary(row)?, output, conversation: row.get("conversation")? };
        Ok((detail, row.get("graph_id")?))
    })?;
    found.next().unwrap_or_else(|| {
        bail!(Error::not_found(format!("there is no run `{id}`; give a run's whole id")))
    })
}

/// `filter.graph_id` and `filter.spec_id` must be whole ids.
pub fn list(db: &Connection, filter: &ListRuns) -> Result<Vec<RunSummary>> {
    let limit = filter.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
    let ListRuns { graph_id, spec_id, node_id, offset, .. } = filter;
    db.prepare_cached(
        "SELECT * FROM node_runs
         WHERE graph_id = ?1 AND (?2 IS NULL OR spec_id = ?2) AND (?3 IS NULL OR node = ?3)
         ORDER BY sequence DESC LIMIT ?4 OFFSET coalesce(?5, 0)",
    )?
    .query_and_then(params![graph_id, spec_id, node_id, limit, offset], summary)?
    .collect()
}

/// The last runs of the spec that ran last, oldest first.
pub fn of_latest_spec(db: &Connection, graph_id: &str) -> Result<Vec<RunSummary>> {
    db.prepare_cached(
        "SELECT * FROM (
             SELECT * FROM node_runs WHERE graph_id = ?1 AND spec_id IS (
                 SELECT spec_id FROM node_runs WHERE graph_id = ?1 ORDER BY sequence DESC LIMIT 1
             ) ORDER BY sequence DESC LIMIT ?2
         ) ORDER BY sequence",
    )?
    .query_and_then(params![graph_id, LARGEST_PAGE], summary)?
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
         WHERE graph_id = ? AND spec_id IS ? AND node = ? AND output IS NOT NULL
         ORDER BY sequence DESC LIMIT 1",
    )?;
    Ok(query.query_row(params![graph_id, spec_id, node], |row| row.get(0)).optional()?)
}

/// What each spec's runs have spent, by the spec's id.
pub fn tokens_by_spec(db: &Connection, graph_id: &str) -> Result<HashMap<String, Tokens>> {
    let mut query = db.prepare_cached(
        "SELECT spec_id, input_tokens, output_tokens FROM node_runs
         WHERE graph_id = ? AND input_tokens IS NOT NULL",
    )?;
    let (mut rows, mut sums) = (query.query([graph_id])?, HashMap::<_, Tokens>::new());
    while let Some(row) = rows.next()? {
        let sum = sums.entry(row.get("spec_id")?).or_default();
        *sum = sum.plus(tokens(row)?.unwrap_or_default());
    }
    Ok(sums)
}

fn tokens(row: &Row) -> Result<Option<Tokens>> {
    let count = |column| row.get::<_, Option<i64>>(column).map(|it| it.map(i64::unsigned_abs));
    let counts = count("input_tokens")?.zip(count("output_tokens")?);
    Ok(counts.map(|(input, output)| Tokens { input, output }))
}

fn summary(row: &Row) -> Result<RunSummary> {
    Ok(RunSummary {
        id: row.get("id")?,
        spec_id: row.get("spec_id")?,
        node: row.get("node")?,
        member: row.get("member")?,
        iteration: row.get("iteration")?,
        status: row.get::<_, String>("status")?.parse()?,
        platform: row.get("platform")?,
        model: row.get("model")?,
        summary: row.get::<_, Option<String>>("summary")?.as_deref().map(redact),
        started_at: row.get("started_at")?,
        ended_at: row.get("ended_at")?,
        tokens: tokens(row)?,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_duration_has_at_most_two_units() {
        let said = [0.04, 42.7, 252.3, 7500.0].map(super::as_duration);
        assert_eq!(said, ["0.0s", "42s", "4m 12s", "2h 5m"]);
    }
}
