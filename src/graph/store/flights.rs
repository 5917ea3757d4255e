//! A flight: one machine, with what the runner still owes it.

use std::collections::BTreeMap;

use anyhow::Result;
use canopy_protocol::graph::RunStatus;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::graph::machine::{Effect, Machine};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Flight {
    /// Absent while the workspace is being prepared.
    pub spec_id: Option<String>,
    pub machine: Machine,
    /// The effects of the last step. Some may have been performed.
    pub pending: Vec<Effect>,
    pub run: Option<OpenRun>,
    pub last_run_id: Option<String>,
    pub alarm: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenRun {
    /// Also the process's key with the keeper.
    pub id: String,
    pub started_at: Timestamp,
}

impl Flight {
    pub fn new(spec_id: Option<String>, entry: &str) -> Self {
        let machine = Machine::new(entry);
        Self { spec_id, machine, pending: Vec::new(), run: None, last_run_id: None, alarm: None }
    }

    fn node_statuses(&self) -> BTreeMap<&str, RunStatus> {
        let ended = self.machine.trail.iter().map(|mark| (mark.node.as_str(), mark.status));
        let running = self.run.as_ref().map(|_| (self.machine.node.as_str(), RunStatus::Running));
        ended.chain(running).filter(|_| self.spec_id.is_some()).collect()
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
    db.prepare_cached(
        "UPDATE graphs SET current_spec_id = ?, current_node = ?, node_statuses = ?, updated_at = ?
         WHERE id = ?",
    )?
    .execute(params![
        flight.spec_id,
        flight.machine.node,
        statuses,
        Timestamp::now(),
        graph_id
    ])?;
    Ok(())
}

pub fn remove(db: &Connection, graph_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM flights WHERE graph_id = ?")?.execute([graph_id])?;
    db.prepare_cached(
        "UPDATE graphs SET current_spec_id = NULL, current_node = NULL, updated_at = ? WHERE id = ?",
    )?
    .execute(params![Timestamp::now(), graph_id])?;
    Ok(())
}
