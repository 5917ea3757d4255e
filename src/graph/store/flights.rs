//! A flight: one machine, with what the runner still owes it.

use std::collections::BTreeMap;

use anyhow::Result;
use canopy_protocol::graph::RunStatus;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::runs;
use crate::graph::machine::{Conversation, Dispatch, Effect, Machine, Timer};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Flight {
    /// Absent while the workspace is being prepared.
    pub spec_id: Option<String>,
    /// Its spec is in no queue, and only stands for a trigger that found none to take.
    pub is_of_trigger: bool,
    pub machine: Machine,
    /// The effects still to be performed. After a crash, some may have been.
    pub pending: Vec<Effect>,
    /// By seat.
    pub runs: BTreeMap<usize, OpenRun>,
    pub last_run_id: Option<String>,
    /// When it was last started or continued.
    pub going_since: Timestamp,
    pub alarms: Vec<(Timer, Timestamp)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenRun {
    /// Also the process's key with the keeper.
    pub id: String,
    pub dispatch: Dispatch,
    /// Absent while it waits for what it claimed.
    pub started_at: Option<Timestamp>,
}

impl Flight {
    pub fn new(spec_id: Option<String>, entry: &str) -> Self {
        Self { spec_id, machine: Machine::new(entry), ..Self::default() }
    }

    /// Has each seat go on in the conversation that it last held over the spec `held_over`.
    pub fn warm_from(&mut self, db: &Connection, graph_id: &str, held_over: &str) -> Result<()> {
        let knows_spec = self.spec_id.as_deref() == Some(held_over);
        for (node, seat, worker, id) in runs::conversations(db, graph_id, held_over)? {
            self.machine.remember(&node, seat, worker.label(), Conversation { id, knows_spec });
        }
        Ok(())
    }

    pub fn seat_of(&self, run_id: &str) -> Option<usize> {
        self.runs.iter().find(|(_, run)| run.id == run_id).map(|(seat, _)| *seat)
    }

    fn node_statuses(&self) -> BTreeMap<&str, RunStatus> {
        let ended = self.machine.trail.iter().map(|mark| (mark.node.as_str(), mark.status));
        let current = match self.runs.values().any(|run| run.started_at.is_some()) {
            true => Some(RunStatus::Running),
            false if self.runs.is_empty() && self.machine.waiting().is_none() => None,
            false => Some(RunStatus::Waiting),
        };
        let current = current.map(|status| (self.machine.node.as_str(), status));
        ended.chain(current).filter(|_| self.spec_id.is_some()).collect()
    }
}

pub fn get(db: &Connection, graph_id: &str) -> Result<Option<Flight>> {
    let mut query = db.prepare_cached("SELECT state FROM flights WHERE graph_id = ?")?;
    let state: Option<String> = query.query_row([graph_id], |row| row.get(0)).optional()?;
    Ok(state.as_deref().map(serde_json::from_str).transpose()?)
}

/// Stores the flight, and on the graph's row what listings show of it.
pub fn save(db: &Connection, graph_id: &str, flight: &Flight) -> Result<()> {
    db.prepare_cached("INSERT INTO flights VALUES (?1, ?2) ON CONFLICT DO UPDATE SET state = ?2")?
        .execute([graph_id, &serde_json::to_string(flight)?])?;
    let statuses = serde_json::to_string(&flight.node_statuses())?;
    let waiting = flight.machine.waiting().map(serde_json::to_string).transpose()?;
    let (spec_id, node) = (&flight.spec_id, &flight.machine.node);
    db.prepare_cached(
        "UPDATE graphs SET current_spec_id = ?, current_node = ?, node_statuses = ?, waiting = ?,
             updated_at = ? WHERE id = ?",
    )?
    .execute(params![spec_id, node, statuses, waiting, Timestamp::now(), graph_id])?;
    Ok(())
}

pub fn remove(db: &Connection, graph_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM flights WHERE graph_id = ?")?.execute([graph_id])?;
    db.prepare_cached(
        "UPDATE graphs SET current_spec_id = NULL, current_node = NULL, waiting = NULL,
             updated_at = ? WHERE id = ?",
    )?
    .execute(params![Timestamp::now(), graph_id])?;
    Ok(())
}

/// Gives a stopped graph's flight up. Its spec, unless that has ended, starts at the entry again.
pub fn abandon(db: &Connection, graph_id: &str) -> Result<()> {
    db.execute(
        "UPDATE specs SET status = 'interrupted'
         WHERE status = 'running' AND id = (SELECT current_spec_id FROM graphs WHERE id = ?)",
        [graph_id],
    )?;
    runs::interrupt_open(db, graph_id)?;
    remove(db, graph_id)
}
