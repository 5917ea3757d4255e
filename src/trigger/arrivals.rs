//! Turns a watch's changes into firings, and keeps a graph from setting itself off for ever.
//!
//! The system does not say who wrote a file. So a change during a run is one round further from
//! a certainly foreign change than that run was, and after a few rounds it is held back. A
//! background agent takes such a change for its own, unless it was told to queue them.

use std::path::Path;

use anyhow::Result;
use canopy_protocol::graph::{LogEntry, LogKind};
use canopy_protocol::trigger::WatchEvent;
use rusqlite::Connection;

use super::{background, firings, warn};
use crate::file_watch::Change;
use crate::graph::graphs::Record;
use crate::graph::log;
use crate::text::printable;
use crate::wording::listed;

/// A new file is likelier to be work from outside than an edit is.
const ROUNDS_OF_NEW_FILES: u64 = 5;
const ROUNDS_OF_EDITS: u64 = 2;
const MOST_WAITING: u32 = 1000;

const LANDMARKS: &[LogKind] = &[
    LogKind::TriggerFired,
    LogKind::GraphStarted,
    LogKind::GraphCompleted,
    LogKind::GraphFailed,
    LogKind::GraphBlocked,
    LogKind::GraphPaused,
    LogKind::HookFired,
];
const LANDMARKS_READ: u32 = 200;

/// `in_turn` tells of each change whether a background agent's session was then answering it.
pub fn take(db: &Connection, graph: &Record, changes: &[Change], in_turn: &[bool]) -> Result<()> {
    let Some(trigger) = &graph.definition.document.trigger else { return Ok(()) };
    let history = log::latest(db, &graph.id, LANDMARKS, LANDMARKS_READ)?;
    let is_at_work = !firings::is_idle(db, &graph.id)?;
    let watch = graph.definition.background.as_ref().and_then(|orders| orders.watch.as_ref());
    let drops_its_own = watch.is_some_and(|watch| !watch.queue_changes);
    let last_prompt = history.iter().find(|entry| entry.kind != LogKind::TriggerFired);
    let (mut own, mut held, mut lost) = (Vec::new(), Vec::new(), Vec::new());
    for (change, &is_in_turn) in changes.iter().zip(in_turn) {
        let Some(event) = change.event_among(&trigger.events) else { continue };
        let during = run_during(change, &history, is_at_work);
        let is_answer = is_in_turn && last_prompt.is_some_and(|it| it.created_at <= change.heard);
        if drops_its_own && (during.is_some() || is_answer) {
            own.push(printable(&change.path.to_string_lossy()));
            continue;
        }
        let consumed = during.as_ref().is_some_and(|run| run.path == Some(&change.path));
        if consumed && change.kinds.contains(&WatchEvent::Delete) {
            continue;
        }
        let round = during.map_or(0, |run| run.round + 1);
        let is_new = change.kinds[0] == WatchEvent::Create;
        let is_held = round > if is_new { ROUNDS_OF_NEW_FILES } else { ROUNDS_OF_EDITS };
        if round == 0 {
            firings::set_held(db, &graph.id, false)?;
        }
        match change.path.to_str() {
            Some(path) if firings::others_waiting(db, &graph.id, path)? < MOST_WAITING => {
                firings::add_file(db, &graph.id, event, path, round, is_held)?;
                held.extend(is_held.then(|| path.to_owned()));
            }
            _ => lost.push(change.path.display().to_string()),
        }
    }
    if !own.is_empty() {
        let why = format!("{} changed while it ran.", listed(&own));
        background::pass_over(db, &graph.id, own.len(), &why)?;
    }
    if !held.is_empty() {
        let why = "each run changes what the trigger watches, so the graph may be firing itself";
        let until = "until a watched file changes while the graph is idle";
        warn(db, &graph.id, format!("Holding back {} {until}: {why}.", listed(&held)))?;
    }
    if !lost.is_empty() {
        let why = format!("{MOST_WAITING} files may wait at once, and a name must be UTF-8");
        warn(db, &graph.id, format!("No run is made for {}: {why}.", listed(&lost)))?;
    }
    Ok(())
}

#[derive(Default)]
struct Run<'a> {
    round: u64,
    /// The file that set it off.
    path: Option<&'a Path>,
}

/// The run that was under way, hooks included, when a change was made. It may have ended since.
/// `history` has the newest first.
fn run_during<'a>(change: &Change, history: &'a [LogEntry], is_at_work: bool) -> Option<Run<'a>> {
    let has_started =
        |entry: &LogEntry| entry.kind == LogKind::GraphStarted && entry.created_at <= change.heard;
    // The start of a long run may be further back than was read.
    let start = history.iter().position(has_started).unwrap_or(history.len());
    let is_its_own =
        |entry: &&LogEntry| !matches!(entry.kind, LogKind::TriggerFired | LogKind::GraphStarted);
    let own = Vec::from_iter(history[..start].iter().rev().take_while(is_its_own));
    let was_at_work = (is_at_work && own.len() == start)
        || own.last().is_some_and(|end| change.written <= end.created_at);
    let cause = history.get(start + 1);
    let firing = cause.filter(|entry| entry.kind == LogKind::TriggerFired);
    let run = firing.and_then(|entry| entry.payload.as_ref()).map(|payload| Run {
        round: payload["round"].as_u64().unwrap_or(0),
        path: payload["path"].as_str().map(Path::new),
    });
    was_at_work.then(|| run.unwrap_or_default())
}
