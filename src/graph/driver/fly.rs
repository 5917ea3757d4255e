//! Runs one machine: each step is stored with its effects in one transaction, then performed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use jiff::Timestamp;
use tokio::sync::broadcast::Receiver;
use tokio::sync::{OwnedMutexGuard, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::advance::{Advance, Advanced};
use super::{Driver, LaneOrder, Start, room};
use crate::backlog::Spec;
use crate::clock;
use crate::dispatch::Scope;
use crate::graph::machine::{Effect, Event, Exit, Outcome, Printed, Snapshot, Timer, Verdict};
use crate::graph::shape::{Node, Shape};
use crate::graph::store::flights::Flight;
use crate::graph::transcript::RunFolder;
use crate::graph::workspace::Author;
use crate::process::{Process, family};
use crate::roster::Ticket;

/// Between TERM and KILL.
pub const KILL_GRACE: Duration = Duration::from_secs(10);

const SURVIVOR_GRACE: Duration = Duration::from_secs(2);

pub struct Pilot<'a> {
    pub driver: &'a mut Driver,
    pub shape: Arc<Shape>,
    pub flight: Flight,
    pub spec: Option<Arc<Spec>>,
    /// Each stays with a seat's process until that ends.
    pub monitors: JoinSet<Result<(usize, Exit, Printed)>>,
    /// By run id.
    pub tickets: HashMap<String, Ticket>,
    /// While it has this, no other lane moves the branch.
    pub turn: Option<OwnedMutexGuard<()>>,
    /// The flight's alarms on a clock that nobody sets, and that stands while the machine sleeps.
    pub alarms: Vec<(Timer, Instant)>,
    /// The processes that wait for a person.
    pub waiting: watch::Receiver<BTreeSet<String>>,
    /// Heard while the flight waits for the roster.
    news: Option<Receiver<Arc<canopy_protocol::Event>>>,
}

impl<'a> Pilot<'a> {
    pub fn new(driver: &'a mut Driver, flight: Flight, spec: Option<Arc<Spec>>) -> Result<Self> {
        let left = |due| Timestamp::now().duration_until(due).try_into().unwrap_or_default();
        let mut pilot = Self {
            shape: driver.shape_for(flight.spec_id.as_deref())?,
            tickets: std::mem::take(&mut driver.seized),
            monitors: JoinSet::new(),
            alarms: Vec::new(),
            waiting: driver.services.waiting.subscribe(),
            news: None,
            turn: None,
            driver,
            flight,
            spec,
        };
        pilot.set_alarms(
            pilot.flight.alarms.iter().map(|&(timer, due)| (timer, left(due))).collect(),
        );
        Ok(pilot)
    }

    pub fn node(&self) -> Result<&Node> {
        let name = &self.flight.machine.node;
        self.shape.node(name).with_context(|| format!("the graph has no node `{name}`"))
    }

    /// Takes the flight from wherever it was stored to its conclusion.
    pub async fn fly(&mut self) -> Result<Outcome> {
        self.reconcile().await?;
        loop {
            if let Some(outcome) = self.perform().await?.filter(|it| *it != Outcome::Completed) {
                return Ok(outcome);
            }
            if self.flight.machine.is_completed() {
                match self.land().await? {
                    Some(outcome) => return Ok(outcome),
                    None => continue,
                }
            }
            self.yield_turn();
            if self.flight.machine.is_stopped() {
                self.go().await?;
                continue;
            }
            self.claim().await?;
            if self.flight.pending.is_empty() {
                self.await_event().await?;
            }
        }
    }

    async fn await_event(&mut self) -> Result<()> {
        self.follow_asks().await?;
        let granted = self.next_grant();
        let alarm = self.alarms.iter().copied().min_by_key(|(_, due)| *due);
        let wait =
            self.flight.machine.waiting().map(|waiting| waiting.until).zip(self.news.as_mut());
        let event = tokio::select! {
            biased;
            Some(order) = self.driver.orders.recv() => return self.obey(order).await,
            Some(ended) = self.monitors.join_next() => return self.end_run(ended??).await,
            Ok(()) = self.waiting.changed() => return Ok(()),
            Some(seat) = granted => self.log_grant(seat).await?,
            Some(timer) = async { sleep_until(alarm?.1).await; Some(alarm?.0) } => {
                self.flight.alarms.retain(|(other, _)| *other != timer);
                Event::Alarm(timer)
            }
            Some(()) = async { let (until, news) = wait?; roster_may_differ(until, news).await; Some(()) } => {
                Event::Reconsider
            }
        };
        self.apply_after_wait(event).await
    }

    /// Finds out what became of the runs that an earlier driver left open.
    async fn reconcile(&mut self) -> Result<()> {
        let (start, services) = (self.driver.start, self.driver.services.clone());
        let started = self.flight.runs.iter().filter(|(_, run)| run.started_at.is_some());
        for (seat, id) in Vec::from_iter(started.map(|(seat, run)| (*seat, run.id.clone()))) {
            let process = services.processes.adopt(&id);
            let has_run =
                process.is_some() || RunFolder::new(&services.home, &id).stdout().exists();
            let is_owed = !has_run && self.flight.pending.contains(&Effect::Start(seat));
            if is_owed && start != Start::Rebooted {
                continue;
            }
            // Its time may have run out since it ended.
            if process.as_ref().is_none_or(Process::has_ended) {
                self.alarms.retain(|(timer, _)| *timer != Timer::Seat(seat));
            }
            if process.is_none() {
                tokio::task::spawn_blocking(move || family::end_survivors(&id, SURVIVOR_GRACE))
                    .await?;
            }
            // A fold comes before any start, and must not be made again under a running node.
            self.flight.pending.retain(|effect| match effect {
                Effect::Fold { .. } => !has_run,
                other => *other != Effect::Start(seat),
            });
            self.follow(seat, process.ok_or(Exit::Lost))?;
        }
        if !self.flight.is_at_rest() && self.flight.pending.is_empty() {
            self.apply(Event::Reconsider).await?;
        }
        Ok(())
    }

    async fn go(&mut self) -> Result<()> {
        if self.driver.pause_pending {
            self.flight.pending.push(Effect::Conclude(Outcome::Paused));
            return Ok(());
        }
        let snapshot = self.snapshot().await?;
        self.apply(Event::Go(snapshot)).await
    }

    async fn snapshot(&mut self) -> Result<Option<Snapshot>> {
        let is_counted = |node: &Node| matches!(node, Node::Check(it) if it.command.markers().any(|it| it == "spec_start_dirty"));
        let files_matter =
            self.is_guarded() || self.shape.nodes().any(|(_, node)| is_counted(node));
        match self.driver.workspace.as_mut().filter(|_| self.spec.is_some()) {
            Some(workspace) if files_matter => workspace.snapshot(Author::Editor).await.map(Some),
            Some(workspace) => {
                let head = workspace.repo.resolve("HEAD").await?.unwrap_or_default();
                Ok(Some(Snapshot { head, ..Snapshot::default() }))
            }
            None => Ok(None),
        }
    }

    /// Whether what a node does to the repository can change its result.
    pub(super) fn is_guarded(&self) -> bool {
        self.driver.graph.worktree().is_some()
            || self.shape.nodes().any(|(_, node)| node.may_commit() || node.is_read_only())
    }

    pub(super) async fn obey(&mut self, order: LaneOrder) -> Result<()> {
        match order {
            LaneOrder::Pause { interrupt } => {
                self.driver.pause_pending = true;
                self.apply(Event::Pause { interrupt }).await
            }
            LaneOrder::Go => {
                self.driver.pause_pending = false;
                self.apply(Event::Go(None)).await
            }
            LaneOrder::Report { run_id, verdict, answer } => {
                let _ = answer.send(self.take_verdict(&run_id, verdict).await?);
                Ok(())
            }
            LaneOrder::Reload(graph, shape) => {
                (self.driver.graph, self.driver.shape) = (graph, shape);
                self.shape = self.driver.shape_for(self.flight.spec_id.as_deref())?;
                self.apply_after_wait(Event::Reconsider).await
            }
        }
    }

    /// The same verdict twice is one report, sent again across a restart.
    async fn take_verdict(&mut self, run_id: &str, verdict: Verdict) -> Result<Result<()>> {
        let Some(seat) = self.flight.seat_of(run_id) else { return Ok(Err(super::run_is_over())) };
        if self.node()?.agent().is_none() {
            let message = "only an agent node reports; this one is judged by its exit code";
            return Ok(Err(Error::bad_request(message).into()));
        }
        self.apply(Event::Reported(seat, verdict.clone())).await?;
        self.driver.services.store.flush().await?;
        Ok(match self.flight.machine.verdict(seat) {
            Some(taken) if *taken == verdict => Ok(()),
            Some(_) => {
                Err(Error::bad_request("this run has given its verdict, which stands; exit").into())
            }
            None => Err(super::run_is_over()),
        })
    }

    async fn end_run(&mut self, (seat, exit, printed): (usize, Exit, Printed)) -> Result<()> {
        let run =
            self.flight.runs.get(&seat).cloned().context("a run ended that had not started")?;
        let has_passed = match self.node()? {
            Node::Check(_) | Node::Commit(_) => exit == Exit::Code(0),
            _ => false,
        };
        if !has_passed {
            room::ensure_room(&self.driver.services, self.driver.graph.folder()).await?;
        }
        let ending = self.ending(&run, exit, printed).await?;
        self.apply(Event::Ended(seat, Box::new(ending))).await?;
        let services = self.driver.services.clone();
        services.processes.forget(&run.id);
        services.tokens.revoke(&Scope::Run(run.id));
        Ok(())
    }

    /// With no process running, whatever has happened to the files meanwhile was a person's doing.
    async fn apply_after_wait(&mut self, event: Event) -> Result<()> {
        if self.monitors.is_empty()
            && let Some(snapshot) = self.snapshot().await?
        {
            self.apply(Event::Observed(snapshot)).await?;
        }
        self.apply(event).await
    }

    pub(super) async fn apply(&mut self, event: Event) -> Result<()> {
        let Driver { services, graph, .. } = &*self.driver;
        // Subscribed before the roster is read, so that no change falls between the two.
        let news = services.events.subscribe();
        let advance = Advance {
            graph: graph.clone(),
            shape: self.shape.clone(),
            settings: services.config.current(),
            spec: self.spec.clone(),
            flight: std::mem::take(&mut self.flight),
        };
        let Advanced { flight, summary, alarms, roster_changed, notes } =
            services.store.transact(move |tx| advance.take(tx, event)).await?;
        services.events.publish(canopy_protocol::Event::GraphChanged { item: summary });
        if roster_changed {
            services.events.publish(canopy_protocol::Event::RosterChanged);
        }
        self.news = flight.machine.waiting().map(|_| news);
        self.tickets.retain(|run_id, _| flight.seat_of(run_id).is_some());
        self.flight = flight;
        self.set_alarms(alarms);
        if let Some(text) = notes.filter(|text| self.driver.notes.as_ref() != Some(text)) {
            tokio::fs::write(self.driver.notes_file(), &text).await?;
            self.driver.notes = Some(text);
        }
        Ok(())
    }

    pub(super) fn set_alarms(&mut self, fresh: Vec<(Timer, Duration)>) {
        for (timer, delay) in fresh {
            self.alarms.retain(|(other, _)| *other != timer);
            self.alarms.extend(Instant::now().checked_add(delay).map(|due| (timer, due)));
        }
        self.alarms.retain(|(timer, _)| self.flight.alarms.iter().any(|(set, _)| set == timer));
    }

    /// Each effect can be performed again after a crash, with the same result.
    async fn perform(&mut self) -> Result<Option<Outcome>> {
        for effect in std::mem::take(&mut self.flight.pending) {
            match effect {
                Effect::Start(seat) => {
                    let process = self.spawn(seat).await?;
                    self.follow(seat, process)?;
                }
                Effect::Kill(seat) => {
                    let processes = &self.driver.services.processes;
                    self.flight.runs.get(&seat).inspect(|run| processes.end(&run.id, KILL_GRACE));
                }
                Effect::Fold { onto } => {
                    let workspace =
                        self.driver.workspace.as_ref().context("there is no worktree")?;
                    workspace.repo.reset_soft(&onto).await?;
                }
                Effect::Conclude(outcome) => return Ok(Some(outcome)),
                _ => {}
            }
        }
        Ok(None)
    }
}

async fn roster_may_differ(until: Timestamp, news: &mut Receiver<Arc<canopy_protocol::Event>>) {
    let changed = async {
        while news.recv().await.is_ok_and(|it| *it != canopy_protocol::Event::RosterChanged) {}
    };
    tokio::select! {
        () = clock::sleep_until(until) => {}
        () = changed => {}
    }
}
