//! An agent's runs, read off its graph's log.

use anyhow::Result;
use canopy_protocol::background::{AgentRun, RunResult};
use canopy_protocol::graph::{LogEntry, LogKind, Spend};
use rusqlite::Connection;
use serde_json::Value;

use crate::graph::{log, runs};
use crate::redact::redact;

/// The newest first.
pub fn last(db: &Connection, agent_id: &str, count: u32) -> Result<Vec<AgentRun>> {
    let mut history: Vec<AgentRun> = Vec::new();
    for entry in log::of_last_firings(db, agent_id, count)? {
        let is_firing = entry.kind == LogKind::TriggerFired;
        if let Some(run) = history.last_mut() {
            take(run, &entry);
        }
        history.extend(is_firing.then(|| fired(&entry)));
    }
    for run in &mut history {
        if let Some(run_id) = &run.run_id {
            run.spend = runs::get(db, run_id)?.0.run.spend;
        }
    }
    history.reverse();
    Ok(history)
}

fn fired(entry: &LogEntry) -> AgentRun {
    let payload = entry.payload.clone().unwrap_or_default();
    AgentRun {
        fired_at: entry.created_at,
        event: entry.message.clone(),
        path: payload["path"].as_str().map(String::from),
        files: number(&payload["files"]),
        retry: number(&payload["retry"]),
        result: RunResult::Running,
        summary: String::new(),
        run_id: None,
        ended_at: None,
        spend: Spend::default(),
        passed_over: 0,
    }
}

fn take(run: &mut AgentRun, entry: &LogEntry) {
    let (result, summary) = match entry.kind {
        LogKind::Note => {
            run.passed_over += entry.payload.as_ref().map_or(0, |it| number(&it["passed_over"]));
            return;
        }
        _ if run.ended_at.is_some() => return,
        LogKind::NodeStarted => {
            (run.run_id, run.summary) = (entry.run_id.clone(), String::new());
            return;
        }
        LogKind::GraphWaiting => {
            run.summary = redact(&entry.message);
            return;
        }
        LogKind::GraphCompleted if run.run_id.is_none() => (RunResult::Sent, &*entry.message),
        LogKind::GraphCompleted => (RunResult::Passed, &*entry.message),
        LogKind::GraphFailed => (RunResult::Failed, &*entry.message),
        LogKind::GraphBlocked => (RunResult::Blocked, &*entry.message),
        // A firing that the next one follows was cut off before its launch.
        LogKind::GraphPaused | LogKind::TriggerFired => (RunResult::Stopped, ""),
        _ => return,
    };
    (run.result, run.summary, run.ended_at) = (result, redact(summary), Some(entry.created_at));
}

fn number(value: &Value) -> u32 {
    value.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0)
}
