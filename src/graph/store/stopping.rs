//! A graph's stop. A lane asks for it, and it is carried out once no other lane is at work.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind};
use canopy_protocol::trigger::HookEvent;
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::log::{self, Line};
use super::owed::{self, Occasion};
use super::{flights, graphs, lanes};
use crate::id;
use crate::wording::sentence;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Stop {
    Paused,
    Blocked(String),
    Failed(String),
    /// A background agent fails, and is to be tried again. A quiet failure needs no person.
    Retrying {
        why: String,
        at: Timestamp,
        is_quiet: bool,
    },
    /// It fails, with nothing left but specs that failed before and those that wait for them.
    Drained(String),
    Completed(String),
    /// It completes, since its trigger found nothing to do.
    Idle(String),
}

#[derive(Serialize, Deserialize)]
pub struct Stopping {
    stop: Stop,
    lane: u32,
    spec_id: Option<String>,
    node: Option<String>,
}

impl Stop {
    pub fn blocked(graph_id: &str, reason: &str) -> Self {
        let (id, reason) = (id::short(graph_id), sentence(reason));
        Self::Blocked(format!("{reason}\nGo on with `canopy graph continue {id}`."))
    }

    pub fn over_budget(graph_id: &str, reason: &str) -> Self {
        let id = id::short(graph_id);
        Self::Blocked(format!(
            "{reason}\n`canopy graph continue {id}` starts the count again, and takes new figures."
        ))
    }

    /// For what goes wrong outside the nodes.
    pub fn fault(graph_id: &str, cause: &anyhow::Error) -> Self {
        Self::blocked(graph_id, &format!("{cause:#}"))
    }

    pub fn failed(graph_id: &str, why: &str) -> Self {
        Self::Failed(with_next_step(graph_id, why))
    }

    pub fn drained(graph_id: &str, tally: &str) -> Self {
        Self::Drained(with_next_step(graph_id, tally))
    }
}

/// The blocker for what stands in the way of one spec. `spec` is its code or its short id.
pub fn of_one_spec(graph_id: &str, spec: &str, reason: &str) -> String {
    let (id, reason) = (id::short(graph_id), sentence(reason));
    format!(
        "{reason}\nAnswer with `canopy graph retry {id} {spec} --hint \"…\"`, or try again as it is \
         with `canopy graph continue {id}`."
    )
}

fn with_next_step(graph_id: &str, why: &str) -> String {
    let (id, why) = (id::short(graph_id), sentence(why));
    format!("{why}\nSee `canopy graph info {id}`; `canopy graph continue {id}` tries again.")
}

/// To be called while the lane still has its flight. The first stop that is asked for stands.
pub fn ask(db: &Connection, id: &str, stop: Stop, lane: Option<u32>) -> Result<()> {
    let lane = lane.map_or_else(|| lanes::foremost(db, id), Ok)?;
    let at = flights::get(db, id, lane)?.map(|flight| (flight.spec_id, flight.machine.node));
    let (spec_id, node) = at.unzip();
    let stopping = serde_json::to_value(Stopping { stop, lane, spec_id: spec_id.flatten(), node })?;
    let update = "UPDATE graphs SET stopping = coalesce(stopping, ?) WHERE id = ?";
    db.execute(update, params![stopping, id])?;
    Ok(())
}

/// It stays until the graph is started again.
pub fn get(db: &Connection, id: &str) -> Result<Option<Stopping>> {
    let mut query = db.prepare_cached("SELECT stopping FROM graphs WHERE id = ?")?;
    let stored: Option<_> = query.query_row([id], |row| row.get(0))?;
    Ok(stored.map(serde_json::from_value).transpose()?)
}

pub fn clear(db: &Connection, id: &str) -> Result<()> {
    db.execute(
        "UPDATE graphs SET stopping = NULL, blocker = NULL, pause_pending = 0 WHERE id = ?",
        [id],
    )?;
    Ok(())
}

/// Calls off the stop that a spec has caused, now that a person has seen to that spec.
pub fn clear_if_for(db: &Connection, id: &str, spec_id: &str) -> Result<()> {
    match get(db, id)? {
        Some(asked) if asked.spec_id.as_deref() == Some(spec_id) => clear(db, id),
        _ => Ok(()),
    }
}

/// Shows that the graph is about to stop, and why.
pub fn announce(db: &Connection, id: &str) -> Result<()> {
    let why = match get(db, id)?.map(|asked| asked.stop) {
        Some(Stop::Blocked(why) | Stop::Failed(why)) => why,
        _ => String::new(),
    };
    let why = why.lines().next();
    db.execute("UPDATE graphs SET pause_pending = 1, blocker = ? WHERE id = ?", params![why, id])?;
    let why = why.map(|line| format!(": {line}")).unwrap_or_default();
    let message = format!("stopping when the other lanes' nodes end{why}");
    log::append(db, id, Line::new(LogKind::PauseRequested, message))
}

/// Stops the graph as was asked for, or else as `otherwise` says.
pub fn carry_out(db: &Connection, id: &str, otherwise: Stop) -> Result<()> {
    ask(db, id, otherwise, None)?;
    let Some(Stopping { stop, lane, spec_id, node }) = get(db, id)? else { return Ok(()) };
    let (status, kind, message) = match &stop {
        Stop::Paused => (GraphStatus::Paused, LogKind::GraphPaused, "paused"),
        Stop::Blocked(why) => (GraphStatus::Paused, LogKind::GraphBlocked, why.as_str()),
        Stop::Failed(why) | Stop::Drained(why) | Stop::Retrying { why, .. } => {
            (GraphStatus::Failed, LogKind::GraphFailed, why.as_str())
        }
        Stop::Completed(how) | Stop::Idle(how) => {
            (GraphStatus::Completed, LogKind::GraphCompleted, how.as_str())
        }
    };
    let blocker = matches!(kind, LogKind::GraphBlocked | LogKind::GraphFailed).then_some(message);
    graphs::set_status(db, id, status, blocker)?;
    let payload = match stop {
        Stop::Drained(_) => Some(json!({"drained": true})),
        Stop::Retrying { at, is_quiet, .. } => Some(json!({"retry_at": at, "quiet": is_quiet})),
        Stop::Idle(_) => Some(json!({"idle": true})),
        _ => None,
    };
    log::append(db, id, Line { payload, ..Line::new(kind, message) })?;
    let event = match stop {
        Stop::Paused => return Ok(()),
        Stop::Blocked(_) => HookEvent::Blocked,
        Stop::Failed(_) | Stop::Drained(_) | Stop::Retrying { .. } => HookEvent::Failed,
        Stop::Completed(_) | Stop::Idle(_) => HookEvent::Completed,
    };
    let occasion = Occasion { event, spec_id, node, blocker: blocker.map(String::from) };
    owed::owe(db, &graphs::get(db, id)?.in_lane(lane), &occasion)
}
