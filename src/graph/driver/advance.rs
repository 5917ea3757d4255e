//! One step of a flight, inside the transaction that stores it with its runs and log lines.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::graph::{GraphSummary, LogKind, SpecStatus, Waiting};
use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::json;

use crate::backlog::{Spec, notes, spec};
use crate::config::Settings;
use crate::graph::budget;
use crate::graph::machine::{self, Effect, Ending, Event, Limits, Rules, Setback, Timer};
use crate::graph::shape::Shape;
use crate::graph::store::flights::{self, Flight, OpenRun};
use crate::graph::store::graphs::Record;
use crate::graph::store::journal::{Journal, Receipt};
use crate::graph::store::log::{self, Line};
use crate::graph::store::staff::{self, StoredStaff};
use crate::graph::store::{intake, view};
use crate::harness::{Harnesses, Profile};
use crate::schedule::local;
use crate::{id, roster};

pub struct Advance {
    pub graph: Arc<Record>,
    pub shape: Arc<Shape>,
    pub settings: Arc<Settings>,
    pub spec: Option<Arc<Spec>>,
    pub flight: Flight,
}

pub struct Advanced {
    pub flight: Flight,
    pub summary: GraphSummary,
    /// The timers that this step set.
    pub alarms: Vec<(Timer, Duration)>,
    pub roster_changed: bool,
    /// The spec's notes, if a process is about to start.
    pub notes: Option<String>,
}

impl Advance {
    pub fn take(mut self, db: &Connection, mut event: Event) -> Result<Advanced> {
        let (now, spec_id) = (Timestamp::now(), self.flight.spec_id.clone());
        let graph_id = self.graph.id.clone();
        let journal = Journal {
            db,
            graph_id: &graph_id,
            spec_id: spec_id.as_deref(),
            lane: self.flight.lane,
        };
        let (mut receipt, mut roster_changed) = (None, false);
        if self.flight.machine.is_stopped() {
            self.flight.going_since = now;
        }
        match (&mut event, journal.spec_id) {
            (Event::Go(_), Some(id)) => spec::set_status(db, id, SpecStatus::Running, None)?,
            (Event::Ended(seat, ending), _) => {
                roster_changed = self.tell_roster(&journal, *seat, ending, now)?;
                if let Some(id) = journal.spec_id.filter(|_| self.flight.is_of_trigger) {
                    ending.handed_over = intake::has_queued(db, id, &self.flight.machine.node)?;
                }
                receipt = Some((*seat, Receipt::of(&ending.printed)));
            }
            (Event::Rebased { onto, .. }, Some(id))
                if self.flight.machine.start.as_ref().is_some_and(|it| it.head != *onto) =>
            {
                let line = Line::of_spec(LogKind::SpecRebased, id, format!("rebased on {onto:.7}"));
                log::append(db, &graph_id, line)?;
            }
            _ => {}
        }
        let staff = match self.shape.nodes().any(|(_, node)| node.needs_harness()) {
            true => StoredStaff::load(db, &self.settings, &graph_id, now)?,
            false => StoredStaff::default(),
        };
        let machine = std::mem::take(&mut self.flight.machine);
        let is_over_budget = budget::reached(db, &self.graph)?.is_some();
        let effects;
        (self.flight.machine, effects) =
            machine::step(self.rules(&staff, is_over_budget), machine, event);
        let owed_before = self.flight.pending.len();
        let alarms = self.book(&journal, effects, receipt)?;
        flights::save(db, &graph_id, &self.flight)?;
        let starts =
            self.flight.pending[owed_before..].iter().any(|it| matches!(it, Effect::Start(_)));
        let notes =
            journal.spec_id.filter(|_| starts).map(|id| notes::as_file(db, id)).transpose()?;
        let summary = view::summary(db, &graph_id)?;
        Ok(Advanced { flight: self.flight, summary, alarms, roster_changed, notes })
    }

    fn rules<'a>(&'a self, staff: &'a StoredStaff, is_over_budget: bool) -> Rules<'a> {
        Rules {
            shape: &self.shape,
            staff,
            limits: Limits {
                exit_is_verdict: self.graph.is_background(),
                ..Limits::from(&*self.settings)
            },
            own_worktree: self.graph.worktree().is_some(),
            is_over_budget,
            spec_type: self.spec.as_ref().and_then(|spec| spec.spec_type.as_deref()),
            spec_scope: self.spec.as_ref().and_then(|spec| spec.spec_scope.as_deref()),
            is_simulated: false,
        }
    }

    /// Tells whether the roster has a new mark. A run that gave a verdict was not stopped by a limit.
    fn tell_roster(
        &self,
        journal: &Journal,
        seat: usize,
        ending: &Ending,
        now: Timestamp,
    ) -> Result<bool> {
        let Some(run) = self.flight.runs.get(&seat) else { return Ok(false) };
        let (db, worker) = (journal.db, &run.dispatch.worker);
        let (Some(platform), model) = (&worker.platform, worker.model.as_deref()) else {
            return Ok(false);
        };
        if self.flight.machine.verdict(seat).is_some() {
            return roster::note_success(db, platform, model).map(|()| false);
        }
        let Some(trouble) = &ending.printed.trouble else { return Ok(false) };
        let harnesses = Harnesses::load(&self.settings.clis)?;
        let login = harnesses.get(platform).map_or_else(|_| platform.clone(), Profile::login_hint);
        let absence =
            roster::mark_trouble(db, &self.settings, platform, model, trouble, &login, now)?;
        let until =
            absence.until.map(|until| format!(" until {}", local(until))).unwrap_or_default();
        let message = format!("{} is unavailable{until}: {}", worker.label(), absence.reason);
        let payload = json!({
            "platform": platform, "model": model, "kind": trouble.kind, "until": absence.until,
        });
        journal.log(run, LogKind::LimitHit, message, payload).map(|()| true)
    }

    /// Writes down what the effects say has happened, and keeps those that are still to be done.
    fn book(
        &mut self,
        journal: &Journal,
        effects: Vec<Effect>,
        mut receipt: Option<(usize, Receipt)>,
    ) -> Result<Vec<(Timer, Duration)>> {
        let (flight, mut alarms) = (&mut self.flight, Vec::new());
        for effect in effects {
            match &effect {
                Effect::Open(dispatch) => {
                    let started_at = (!dispatch.claims).then(Timestamp::now);
                    let (id, time_left) = (id::new(), None);
                    let run = OpenRun { id, dispatch: (**dispatch).clone(), started_at, time_left };
                    journal.open(&run, flight.machine.feedback.as_ref())?;
                    started_at.map(|_| journal.start(&run)).transpose()?;
                    flight.last_run_id = Some(run.id.clone());
                    flight.runs.insert(dispatch.seat, run);
                }
                Effect::Start(seat) => {
                    if let Some(run) =
                        flight.runs.get_mut(seat).filter(|it| it.started_at.is_none())
                    {
                        run.started_at = Some(Timestamp::now());
                        journal.start(run)?;
                    }
                    flight.pending.push(effect);
                }
                Effect::Finish(seat, finish) => {
                    let receipt = receipt.take_if(|(ended, _)| ended == seat).unwrap_or_default().1;
                    if let Some(run) = flight.runs.remove(seat) {
                        journal.close(&run, finish, receipt)?;
                    }
                    flight.alarms.retain(|(timer, _)| *timer != Timer::Seat(*seat));
                }
                Effect::Alarm(timer, delay) => {
                    flight.alarms.retain(|(other, _)| other != timer);
                    if let Timer::Seat(seat) = timer {
                        flight.runs.entry(*seat).and_modify(|run| run.time_left = None);
                    }
                    let due = Timestamp::now().checked_add(*delay).unwrap_or(Timestamp::MAX);
                    flight.alarms.push((*timer, due));
                    alarms.push((*timer, *delay));
                }
                Effect::Join { node, iteration, finish } => {
                    journal.join(node, *iteration, finish)?
                }
                Effect::TakeTurn(ensemble) => {
                    staff::take_turn(journal.db, journal.graph_id, ensemble)?
                }
                Effect::Wait(waiting) => log_wait(journal, &flight.machine.node, waiting)?,
                Effect::SentBack { cause, message } => log_setback(journal, cause, message)?,
                Effect::Conclude(_) => {
                    flight.alarms.clear();
                    flight.pending.push(effect);
                }
                Effect::Kill(_) | Effect::Fold { .. } => flight.pending.push(effect),
            }
        }
        Ok(alarms)
    }
}

fn log_wait(journal: &Journal, node: &str, waiting: &Waiting) -> Result<()> {
    let message = format!("`{node}` waits until {}. {}", local(waiting.until), waiting.reason);
    let line = Line {
        spec_id: journal.spec_id.map(String::from),
        node: Some(node.into()),
        payload: Some(json!({"until": waiting.until})),
        ..Line::new(LogKind::GraphWaiting, message)
    };
    log::append(journal.db, journal.graph_id, line)
}

fn log_setback(journal: &Journal, cause: &Setback, message: &str) -> Result<()> {
    let payload = match cause {
        Setback::Conflict(paths) => json!({"cause": "conflict", "paths": paths}),
        Setback::Check => json!({"cause": "check"}),
    };
    let (spec_id, payload) = (journal.spec_id.map(String::from), Some(payload));
    let line = Line { spec_id, payload, ..Line::new(LogKind::SpecSentBack, message) };
    log::append(journal.db, journal.graph_id, line)
}
