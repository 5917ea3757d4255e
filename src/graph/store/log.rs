//! A graph's event log.

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::graph::{LogEntry, LogKind, LogPage, ReadLog};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde_json::Value;

use super::view;
use crate::redact::redact;

const DEFAULT_PAGE: u32 = 200;
const LARGEST_PAGE: u32 = 1000;

#[derive(Debug, Clone)]
pub struct Line {
    pub kind: LogKind,
    pub message: String,
    pub spec_id: Option<String>,
    pub node: Option<String>,
    pub run_id: Option<String>,
    pub payload: Option<Value>,
}

impl Line {
    pub fn new(kind: LogKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message, spec_id: None, node: None, run_id: None, payload: None }
    }

    pub fn of_spec(kind: LogKind, spec_id: &str, message: impl Into<String>) -> Self {
        Self { spec_id: Some(spec_id.into()), ..Self::new(kind, message) }
    }
}

pub fn append(db: &Connection, graph_id: &str, line: Line) -> Result<()> {
    let Line { kind, message, spec_id, node, run_id, payload } = line;
    db.prepare_cached("INSERT INTO graph_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![graph_id, Timestamp::now(), kind.as_str(), spec_id, node, run_id, message, payload],
    )?;
    Ok(())
}

pub fn read(db: &Connection, graph_id: &str, request: &ReadLog) -> Result<LogPage> {
    let since_time = request.since_ts.as_deref().map(parse_time).transpose()?;
    let spec_id = view::resolve_spec(db, graph_id, request.spec_id.as_deref())?;
    let limit = request.limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE) as usize;
    let launch = if request.latest_launch { latest_launch(db, graph_id)? } else { 0 };
    let mut page = LogPage {
        events: Vec::new(),
        next_since_id: request.since_id.unwrap_or(0).max(launch - 1),
        has_more: false,
        graph: view::summary(db, graph_id)?,
    };
    let mut query = db.prepare_cached(
        "SELECT graph_events.*, specs.name FROM graph_events LEFT JOIN specs ON specs.id = spec_id
         WHERE graph_id = ? AND graph_events.id > ? ORDER BY graph_events.id",
    )?;
    for entry in query.query_and_then(params![graph_id, page.next_since_id], entry)? {
        let mut entry = entry?;
        page.has_more = page.events.len() == limit;
        if page.has_more {
            break;
        }
        page.next_since_id = entry.id;
        if (request.kinds.is_empty() || request.kinds.contains(&entry.kind))
            && (spec_id.is_none() || entry.spec_id == spec_id)
            && since_time.is_none_or(|since| entry.created_at >= since)
        {
            entry.message = redact(&entry.message);
            entry.payload.take_if(|_| !request.include_payload);
            page.events.push(entry);
        }
    }
    Ok(page)
}

/// The latest entries of these kinds, the newest first.
pub fn latest(
    db: &Connection,
    graph_id: &str,
    kinds: &[LogKind],
    limit: u32,
) -> Result<Vec<LogEntry>> {
    db.prepare_cached(
        "SELECT graph_events.*, specs.name FROM graph_events LEFT JOIN specs ON specs.id = spec_id
         WHERE graph_id = ? AND kind IN (SELECT value FROM json_each(?))
         ORDER BY graph_events.id DESC LIMIT ?",
    )?
    .query_and_then(params![graph_id, serde_json::to_string(kinds)?, limit], entry)?
    .collect()
}

/// Every entry from the start of the last `count` firings on, oldest first.
pub fn of_last_firings(db: &Connection, graph_id: &str, count: u32) -> Result<Vec<LogEntry>> {
    db.prepare_cached(
        "SELECT *, NULL AS name FROM graph_events WHERE graph_id = ?1 AND id >= (
             SELECT min(id) FROM (SELECT id FROM graph_events
                 WHERE graph_id = ?1 AND kind = 'trigger_fired' ORDER BY id DESC LIMIT ?2)
         ) ORDER BY id",
    )?
    .query_and_then(params![graph_id, count], entry)?
    .collect()
}

pub fn failures_in_a_row(db: &Connection, graph_id: &str) -> Result<u32> {
    let query = "SELECT count(*) FROM graph_events
                 WHERE graph_id = ?1 AND kind = 'graph_failed' AND id > (
                     SELECT coalesce(max(id), 0) FROM graph_events
                     WHERE graph_id = ?1 AND kind = 'graph_completed')";
    Ok(db.query_row(query, [graph_id], |row| row.get(0))?)
}

/// The messages of these kinds since the graph was last started or continued, oldest first.
pub fn of_latest_launch(db: &Connection, graph_id: &str, kinds: &[LogKind]) -> Result<Vec<String>> {
    let mut query = db.prepare_cached(
        "SELECT message FROM graph_events INDEXED BY graph_events_of_kind
         WHERE graph_id = ? AND kind IN (SELECT value FROM json_each(?)) AND id > ? ORDER BY id",
    )?;
    let wanted = params![graph_id, serde_json::to_string(kinds)?, latest_launch(db, graph_id)?];
    Ok(query.query_map(wanted, |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub struct Payload {
    pub spec_id: Option<String>,
    pub run_id: Option<String>,
    pub fields: Value,
}

/// Of every entry of a kind, oldest first.
pub fn payloads(db: &Connection, graph_id: &str, kind: LogKind) -> Result<Vec<Payload>> {
    db.prepare_cached(
        "SELECT spec_id, run_id, payload FROM graph_events
         WHERE graph_id = ? AND kind = ? AND payload IS NOT NULL ORDER BY id",
    )?
    .query_and_then([graph_id, kind.as_str()], |row| {
        Ok(Payload { spec_id: row.get(0)?, run_id: row.get(1)?, fields: row.get(2)? })
    })?
    .collect()
}

/// Spares the graphs that may still go on, the entries that reports are made of, and the newest,
/// so that no id is used twice. Gives how many went.
pub fn drop_before(db: &Connection, oldest: Timestamp) -> Result<usize> {
    let mut delete = db.prepare_cached(
        "DELETE FROM graph_events WHERE id < coalesce(
             (SELECT id FROM graph_events WHERE created_at >= ? ORDER BY id LIMIT 1),
             (SELECT max(id) FROM graph_events))
         AND kind NOT IN (?, ?)
         AND graph_id NOT IN (SELECT id FROM graphs WHERE status IN ('running', 'paused'))",
    )?;
    let [conflicts, limits] = [LogKind::SpecSentBack, LogKind::LimitHit].map(LogKind::as_str);
    Ok(delete.execute(params![oldest, conflicts, limits])?)
}

fn parse_time(text: &str) -> Result<Timestamp, Error> {
    let hint = "write one like 2027-01-31T09:00:00Z";
    text.parse().map_err(|_| Error::bad_request(format!("`{text}` is not a time; {hint}")))
}

fn latest_launch(db: &Connection, graph_id: &str) -> Result<i64> {
    let query = "SELECT coalesce(max(id), 0) FROM graph_events
                 WHERE graph_id = ? AND kind IN ('graph_started', 'graph_resumed')";
    Ok(db.query_row(query, [graph_id], |row| row.get(0))?)
}

fn entry(row: &Row) -> Result<LogEntry> {
    Ok(LogEntry {
        id: row.get("id")?,
        created_at: row.get("created_at")?,
        kind: row.get::<_, String>("kind")?.parse()?,
        spec_id: row.get("spec_id")?,
        spec: row.get("name")?,
        node: row.get("node")?,
        run_id: row.get("run_id")?,
        message: row.get("message")?,
        payload: row.get("payload")?,
    })
}
