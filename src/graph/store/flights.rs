//! A flight: one machine in one lane, with what the runner still owes it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{LogKind, RunStatus, Stage};
use jiff::Timestamp;
use rusqlite::{Connection, Params, params};
use serde::{Deserialize, Serialize};

use super::log::{self, Line};
use super::parked::{Saved, SetAside};
use super::{lanes, runs};
use crate::backlog::spec;
use crate::graph::machine::{Conversation, Dispatch, Effect, Machine, Timer};
use crate::id;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Flight {
    pub lane: u32,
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
    /// The lane's worktree has still to be made ready for it.
    pub arrival: Option<Arrival>,
    /// While its commits are being rebased, the last of them as it was.
    pub rebasing: Option<String>,
    /// The paths in which conflict markers were last left.
    pub conflicts: Vec<String>,
    pub hold: Option<Hold>,
    /// What it blocked the graph with. Seeing to another spec does not answer that.
    pub blocker: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Arrival {
    pub saved: Option<Saved>,
    /// Saved work goes on the branch's tip, and not on its own base.
    pub on_tip: bool,
}

/// A person has taken the flight over, and no driver touches it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hold {
    pub run_id: String,
    pub node: String,
    /// The lane in which that run was.
    pub home: u32,
    pub session_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenRun {
    /// Also the process's key with the keeper.
    pub id: String,
    pub dispatch: Dispatch,
    /// Absent while it waits for what it claimed.
    pub started_at: Option<Timestamp>,
    /// While it waits for a person, what is left of its timeout. It has no alarm meanwhile.
    pub time_left: Option<Duration>,
}

impl Flight {
    pub fn new(lane: u32, spec_id: Option<String>, entry: &str) -> Self {
        Self { lane, spec_id, machine: Machine::new(entry), ..Self::default() }
    }

    /// The flight of a spec that was set aside, which starts by bringing its work back.
    pub fn back(lane: u32, spec_id: &str, aside: SetAside, on_tip: bool) -> Self {
        let SetAside { mut machine, saved, .. } = aside;
        machine.uncommit();
        // An agent would go on editing the folder that its conversation began in.
        if lane != aside.lane {
            machine.forget_conversations();
        }
        let arrival = Some(Arrival { on_tip: on_tip || saved.is_none(), saved });
        Self { lane, spec_id: Some(spec_id.into()), machine, arrival, ..Self::default() }
    }

    /// Has each seat go on in the conversation that it last held over the spec `held_over`,
    /// if that was in this lane.
    pub fn warm_from(&mut self, db: &Connection, graph_id: &str, held_over: &str) -> Result<()> {
        if lanes::last_of(db, graph_id, held_over)? != Some(self.lane) {
            return Ok(());
        }
        let knows_spec = self.spec_id.as_deref() == Some(held_over);
        for (node, seat, worker, id) in runs::conversations(db, graph_id, held_over, self.lane)? {
            let held = Conversation { id, knows_spec, left_in: None };
            self.machine.remember(&node, seat, worker.label(), held);
        }
        Ok(())
    }

    pub fn seat_of(&self, run_id: &str) -> Option<usize> {
        self.runs.iter().find(|(_, run)| run.id == run_id).map(|(seat, _)| *seat)
    }

    /// It has no process, and no conclusion that is still to be drawn.
    pub fn is_at_rest(&self) -> bool {
        let is_owed = self.pending.iter().any(|effect| matches!(effect, Effect::Conclude(_)));
        !is_owed && (self.machine.is_stopped() || self.machine.is_completed())
    }

    fn stage(&self) -> Stage {
        match &self.spec_id {
            None => Stage::Preparing,
            _ if self.hold.is_some() => Stage::TakenOver,
            _ if self.machine.is_landing() => Stage::Landing,
            _ => Stage::Working,
        }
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

fn select(db: &Connection, query: &str, filter: impl Params) -> Result<Vec<Flight>> {
    let read = |row: &rusqlite::Row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?);
    db.prepare_cached(query)?.query_and_then(filter, read)?.collect()
}

/// In the order of their lanes.
pub fn all(db: &Connection, graph_id: &str) -> Result<Vec<Flight>> {
    let query =
        "SELECT flight FROM lanes WHERE graph_id = ? AND flight IS NOT NULL ORDER BY number";
    select(db, query, [graph_id])
}

pub fn get(db: &Connection, graph_id: &str, lane: u32) -> Result<Option<Flight>> {
    let query = "SELECT flight FROM lanes WHERE graph_id = ? AND number = ? AND flight IS NOT NULL";
    Ok(select(db, query, params![graph_id, lane])?.pop())
}

pub fn of_spec(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<Flight>> {
    let query = "SELECT flight FROM lanes WHERE graph_id = ? AND spec_id = ?";
    Ok(select(db, query, [graph_id, spec_id])?.pop())
}

/// The one that a request means if it names no spec.
pub fn foremost(db: &Connection, graph_id: &str) -> Result<Option<Flight>> {
    get(db, graph_id, lanes::foremost(db, graph_id)?)
}

/// Stores the flight, and beside it what listings show of it.
pub fn save(db: &Connection, graph_id: &str, flight: &Flight) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO lanes
         (graph_id, number, stage, spec_id, node, node_statuses, waiting, session_id, flight)
         VALUES (?, ?, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET stage = ?3,
         spec_id = ?4, node = ?5, node_statuses = ?6, waiting = ?7, session_id = ?8, flight = ?9",
    )?
    .execute(params![
        graph_id,
        flight.lane,
        flight.stage().as_str(),
        flight.spec_id,
        flight.hold.as_ref().map_or(&flight.machine.node, |hold| &hold.node),
        serde_json::to_string(&flight.node_statuses())?,
        flight.machine.waiting().map(serde_json::to_string).transpose()?,
        flight.hold.as_ref().and_then(|hold| hold.session_id.as_ref()),
        serde_json::to_string(flight)?,
    ])?;
    touch(db, graph_id)
}

/// `found` is the ref of what had to be cleared from the lane's worktree.
pub fn save_arrived(
    db: &Connection,
    graph_id: &str,
    flight: &Flight,
    found: Option<&str>,
) -> Result<()> {
    if let Some(reference) = found {
        let message = format!("Edits found in the worktree are saved as {reference}.");
        log::append(db, graph_id, Line::new(LogKind::WorkSaved, message))?;
    }
    save(db, graph_id, flight)
}

/// Ends all that a flight with no driver had under way, before its machine is redirected.
pub fn ground(db: &Connection, graph_id: &str, flight: &mut Flight) -> Result<()> {
    flight.pending.retain(|effect| matches!(effect, Effect::Fold { .. }));
    (flight.runs, flight.alarms, flight.rebasing) = Default::default();
    runs::interrupt_open(db, graph_id, flight.lane)
}

/// Lets the blocked flight of one spec go on, or with no spec, all of them.
pub fn unblock(db: &Connection, graph_id: &str, spec_id: Option<&str>) -> Result<()> {
    let is_meant = |it: &Flight| spec_id.is_none() || it.spec_id.as_deref() == spec_id;
    for flight in all(db, graph_id)?.into_iter().filter(|it| it.blocker.is_some() && is_meant(it)) {
        save(db, graph_id, &Flight { blocker: None, ..flight })?;
    }
    Ok(())
}

pub fn remove(db: &Connection, graph_id: &str, lane: u32) -> Result<()> {
    db.prepare_cached(
        "UPDATE lanes SET stage = 'idle', spec_id = NULL, node = NULL, waiting = NULL,
             session_id = NULL, flight = NULL WHERE graph_id = ? AND number = ?",
    )?
    .execute(params![graph_id, lane])?;
    touch(db, graph_id)
}

fn touch(db: &Connection, graph_id: &str) -> Result<()> {
    db.prepare_cached("UPDATE graphs SET updated_at = ? WHERE id = ?")?
        .execute(params![Timestamp::now(), graph_id])?;
    Ok(())
}

pub fn refuse_if_held(db: &Connection, graph_id: &str, flight: &Flight) -> Result<()> {
    let Some(spec_id) = &flight.spec_id else { return Ok(()) };
    ensure!(
        flight.hold.is_none(),
        Error::busy(format!(
            "`{}` is taken over, and waits for `canopy graph hand-back {} pass|fail|retry`",
            spec::get(db, spec_id)?.name,
            id::short(graph_id)
        ))
    );
    Ok(())
}

/// Gives a flight up that no driver has. Its spec, unless that has ended, starts at the entry again.
pub fn abandon(db: &Connection, graph_id: &str, flight: &Flight) -> Result<()> {
    refuse_if_held(db, graph_id, flight)?;
    let interrupt = "UPDATE specs SET status = 'interrupted' WHERE status = 'running' AND id = ?";
    db.execute(interrupt, [&flight.spec_id])?;
    runs::interrupt_open(db, graph_id, flight.lane)?;
    remove(db, graph_id, flight.lane)
}

pub fn abandon_all(db: &Connection, graph_id: &str) -> Result<()> {
    all(db, graph_id)?.iter().try_for_each(|flight| abandon(db, graph_id, flight))
}
