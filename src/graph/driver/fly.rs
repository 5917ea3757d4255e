//! Runs one machine: each step is stored with its effects in one transaction, then performed.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::graph::{SpecStatus, Tokens};
use jiff::Timestamp;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::{Driver, Order, Start};
use crate::backlog::{Spec, spec};
use crate::dispatch::Scope;
use crate::graph::machine::{
    self, Effect, Event, Exit, Limits, Machine, Outcome, Printed, Rules, Verdict,
};
use crate::graph::shape::{Node, Shape};
use crate::graph::store::flights::{self, Flight, OpenRun};
use crate::graph::store::runs::{self, Closing, Opening};
use crate::graph::transcript::RunFolder;
use crate::graph::workspace::Author;
use crate::id;

/// Between TERM and KILL.
pub const KILL_GRACE: Duration = Duration::from_secs(10);

pub struct Pilot<'a> {
    pub driver: &'a mut Driver,
    pub shape: Arc<Shape>,
    pub flight: Flight,
    pub spec: Option<Spec>,
    pub monitor: Option<JoinHandle<Result<(Exit, Printed)>>>,
    /// The flight's alarm on a clock that nobody sets.
    alarm: Option<Instant>,
}

impl<'a> Pilot<'a> {
    pub fn new(driver: &'a mut Driver, flight: Flight, spec: Option<Spec>) -> Self {
        let shape = if spec.is_some() { driver.shape.clone() } else { driver.preparation.clone() };
        let left = |due| Timestamp::now().duration_until(due).try_into().unwrap_or_default();
        let alarm = flight.alarm.map(|due| Instant::now().checked_add(left(due)));
        Self { driver, shape, flight, spec, monitor: None, alarm: alarm.flatten() }
    }

    pub fn node(&self) -> Result<&Node> {
        let name = &self.flight.machine.node;
        self.shape.node(name).with_context(|| format!("the graph has no node `{name}`"))
    }

    /// Takes the flight from wherever it was stored to its conclusion.
    pub async fn fly(&mut self) -> Result<Outcome> {
        self.reconcile().await?;
        loop {
            if let Some(outcome) = self.perform().await? {
                return Ok(outcome);
            }
            let (monitor, alarm) = (&mut self.monitor, self.alarm);
            if monitor.is_none() && alarm.is_none() {
                self.go().await?;
                continue;
            }
            tokio::select! {
                biased;
                Some(order) = self.driver.orders.recv() => self.obey(order).await?,
                Some(ended) = async { Some(monitor.as_mut()?.await) } => self.end_run(ended??).await?,
                Some(()) = async { tokio::time::sleep_until(alarm?).await; Some(()) } => {
                    (self.alarm, self.flight.alarm) = (None, None);
                    self.apply(Event::Alarm).await?;
                }
            }
        }
    }

    /// Finds out what became of a run that an earlier driver left open.
    async fn reconcile(&mut self) -> Result<()> {
        let start = std::mem::replace(&mut self.driver.start, Start::Restarted);
        let Some(run) = self.flight.run.clone() else { return Ok(()) };
        let services = self.driver.services.clone();
        if let Some(process) = services.processes.adopt(&run.id) {
            self.flight.pending.retain(|effect| *effect == Effect::Kill);
            return self.follow(&run.id, Ok(process));
        }
        let is_owed =
            self.flight.pending.iter().any(|effect| matches!(effect, Effect::Dispatch(_)));
        let has_started = RunFolder::new(&services.home, &run.id).stdout().exists();
        if is_owed && !has_started && start != Start::Rebooted {
            return Ok(());
        }
        // HEAD must be where the machine believes it to be before the run is judged.
        self.flight.pending.retain(|effect| !has_started && matches!(effect, Effect::Fold { .. }));
        self.perform().await?;
        self.follow(&run.id, Err(Exit::Lost))?;
        let ended = self.monitor.as_mut().context("a lost run is not followed")?.await??;
        self.end_run(ended).await?;
        if start == Start::Asked {
            let halts = [Outcome::Paused, Outcome::Interrupted].map(Effect::Conclude);
            self.flight.pending.retain(|effect| !halts.contains(effect));
        }
        Ok(())
    }

    async fn go(&mut self) -> Result<()> {
        if self.driver.pause_pending {
            self.flight.pending.push(Effect::Conclude(Outcome::Paused));
            return Ok(());
        }
        let snapshot = match self.driver.workspace.as_mut().filter(|_| self.spec.is_some()) {
            Some(workspace) => Some(workspace.snapshot(Author::Editor).await?),
            None => None,
        };
        self.apply(Event::Go(snapshot)).await
    }

    async fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Control { pause, interrupt, answer } => {
                self.apply(if pause { Event::Pause { interrupt } } else { Event::Go(None) })
                    .await?;
                let _ = answer.send(self.driver.set_pause_pending(pause, interrupt).await?);
            }
            Order::Report { run_id, verdict, answer } => {
                let _ = answer.send(self.take_verdict(&run_id, verdict).await?);
            }
        }
        Ok(())
    }

    /// The same verdict twice is one report, sent again across a restart.
    async fn take_verdict(&mut self, run_id: &str, verdict: Verdict) -> Result<Result<(), Error>> {
        if self.flight.run.as_ref().is_none_or(|run| run.id != run_id) {
            return Ok(Err(super::run_is_over()));
        }
        if !matches!(self.node()?, Node::Agent(_)) {
            let message = "only an agent node reports; this one is judged by its exit code";
            return Ok(Err(Error::bad_request(message)));
        }
        self.apply(Event::Reported(verdict.clone())).await?;
        Ok(match self.flight.machine.verdict() {
            Some(taken) if *taken == verdict => Ok(()),
            Some(_) => {
                Err(Error::bad_request("this run has given its verdict, which stands; exit"))
            }
            None => Err(super::run_is_over()),
        })
    }

    async fn end_run(&mut self, (exit, printed): (Exit, Printed)) -> Result<()> {
        self.monitor = None;
        let run = self.flight.run.clone().context("a run ended that had not started")?;
        let ending = self.ending(&run, exit, printed).await?;
        self.apply(Event::Ended(Box::new(ending))).await?;
        let services = self.driver.services.clone();
        services.processes.forget(&run.id);
        services.tokens.revoke(&Scope::Run(run.id)).await
    }

    /// Steps the machine, and stores the new state with its runs, log lines and effects.
    async fn apply(&mut self, event: Event) -> Result<()> {
        let resumed_spec = self.flight.spec_id.clone().filter(|_| matches!(event, Event::Go(_)));
        let (conversation, tokens) = match &event {
            Event::Ended(ending) => (ending.printed.conversation.clone(), ending.printed.tokens),
            _ => (None, None),
        };
        let own_worktree = self.driver.graph.worktree().is_some();
        let rules = Rules { shape: &self.shape, limits: self.driver.limits(), own_worktree };
        let before = std::mem::replace(&mut self.flight.machine, Machine::new(""));
        (self.flight.machine, self.flight.pending) = machine::step(rules, before, event);
        let (closing, opening) = self.book_effects(conversation, tokens);
        let flight = self.flight.clone();
        let change = self.driver.change(move |tx, graph_id| {
            if let Some(spec_id) = resumed_spec {
                spec::set_status(tx, &spec_id, SpecStatus::Running, None)?;
            }
            closing.map(|closing| runs::close(tx, graph_id, closing)).transpose()?;
            opening.map(|opening| runs::open(tx, graph_id, opening)).transpose()?;
            flights::save(tx, graph_id, &flight)
        });
        change.await
    }

    /// Gives the effects their ids and times.
    fn book_effects(
        &mut self,
        mut conversation: Option<String>,
        tokens: Option<Tokens>,
    ) -> (Option<Closing>, Option<Opening>) {
        let (mut closing, mut opening) = (None, None);
        let flight = &mut self.flight;
        for effect in &flight.pending {
            match effect {
                Effect::Finish(finish) => {
                    let (finish, conversation) = (finish.clone(), conversation.take());
                    closing =
                        flight.run.take().map(|run| Closing { run, finish, conversation, tokens });
                    (self.alarm, flight.alarm) = (None, None);
                }
                Effect::Dispatch(dispatch) => {
                    let run = OpenRun { id: id::new(), started_at: Timestamp::now() };
                    let (platform, model) = match self.shape.node(&dispatch.node) {
                        Some(Node::Agent(agent)) => (agent.platform.clone(), agent.model.clone()),
                        _ => (None, None),
                    };
                    let (spec_id, dispatch) = (flight.spec_id.clone(), dispatch.clone());
                    (flight.run, flight.last_run_id) = (Some(run.clone()), Some(run.id.clone()));
                    opening = Some(Opening { run, spec_id, dispatch, platform, model });
                }
                Effect::Alarm(delay) => {
                    self.alarm = Instant::now().checked_add(*delay);
                    flight.alarm = Timestamp::now().checked_add(*delay).ok();
                }
                Effect::Conclude(_) => (self.alarm, flight.alarm) = (None, None),
                Effect::Kill | Effect::Fold { .. } => {}
            }
        }
        // It is stored in the run's row, and may be long.
        flight.pending.retain(|effect| !matches!(effect, Effect::Finish(_)));
        (closing, opening)
    }

    /// Each effect can be performed again after a crash, with the same result.
    async fn perform(&mut self) -> Result<Option<Outcome>> {
        let run_id = self.flight.run.as_ref().map(|run| run.id.clone()).unwrap_or_default();
        for effect in std::mem::take(&mut self.flight.pending) {
            match effect {
                Effect::Dispatch(dispatch) => {
                    let process = self.spawn(&run_id, &dispatch).await?;
                    self.follow(&run_id, process)?;
                }
                Effect::Kill => self.driver.services.processes.end(&run_id, KILL_GRACE),
                Effect::Fold { onto } => {
                    let workspace =
                        self.driver.workspace.as_ref().context("there is no worktree")?;
                    workspace.repo.reset_soft(&onto).await?;
                }
                Effect::Conclude(outcome) => return Ok(Some(outcome)),
                Effect::Alarm(_) | Effect::Finish(_) => {}
            }
        }
        Ok(None)
    }
}

impl Driver {
    fn limits(&self) -> Limits {
        let settings = self.services.config.current();
        Limits {
            visits: settings.max_iterations_per_node,
            infra_retries: settings.infra_retry_limit,
            infra_backoff_seconds: settings.infra_backoff_seconds,
            infra_crash_max_seconds: settings.infra_crash_max_seconds,
            verdict_grace: Duration::from_secs(settings.verdict_grace_seconds),
        }
    }
}
