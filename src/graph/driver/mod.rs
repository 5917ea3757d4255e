//! The runner: one task for each running graph, which takes its specs one after another.

mod conclude;
mod fly;
pub mod monitor;
mod spawn;

use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use canopy_protocol::graph::LogKind;
use canopy_protocol::{Error, Event};
use futures_util::FutureExt;
use rusqlite::Connection;
use tokio::sync::{mpsc, oneshot};

use self::conclude::Stop;
use self::fly::{KILL_GRACE, Pilot};
use super::machine::Verdict;
use super::shape::Shape;
use super::store::flights::{self, Flight};
use super::store::graphs::Record;
use super::store::log::{self, Line};
use super::store::view;
use super::workspace::Workspace;
use crate::backlog::{Spec, queue, spec};
use crate::dispatch::Services;
use crate::process::Environment;
use crate::{home, id};

/// An order that is dropped unanswered came after the graph had stopped.
pub enum Order {
    Control { pause: bool, interrupt: bool, answer: Answer },
    Report { run_id: String, verdict: Verdict, answer: Answer },
}

pub type Answer = oneshot::Sender<Result<(), Error>>;

pub fn run_is_over() -> Error {
    Error::bad_request("this run is over, so its report no longer counts")
}

/// How a driver comes to its graph.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    /// Someone launched or continued it.
    Asked,
    /// It was running under a daemon that died, and the keeper still holds its processes.
    Restarted,
    /// It was running when the keeper and every process ended.
    Rebooted,
}

pub struct Driver {
    services: Arc<Services>,
    graph: Record,
    env: Environment,
    orders: mpsc::UnboundedReceiver<Order>,
    start: Start,
    shape: Arc<Shape>,
    preparation: Arc<Shape>,
    workspace: Option<Workspace>,
    pause_pending: bool,
}

/// Starts the task that drives a graph whose status is `running`.
pub fn drive(
    services: Arc<Services>,
    graph: Record,
    env: Environment,
    start: Start,
) -> mpsc::UnboundedSender<Order> {
    let (sender, orders) = mpsc::unbounded_channel();
    let mut driver = Driver {
        preparation: Arc::new(Shape::chain(&graph.definition.preparation)),
        shape: Arc::default(),
        workspace: None,
        pause_pending: start == Start::Rebooted,
        services,
        graph,
        env,
        orders,
        start,
    };
    tokio::spawn(async move {
        let ended = AssertUnwindSafe(driver.work()).catch_unwind().await;
        let bug = |_| Err(anyhow!("Canopy hit a bug; `canopy daemon logs` has the details"));
        if let Err(cause) = ended.unwrap_or_else(bug)
            && let Err(unstored) = driver.give_up(&cause).await
        {
            tracing::error!("graph {} stopped: {cause:#}; {unstored:#}", driver.graph.id);
        }
    });
    sender
}

impl Driver {
    async fn work(&mut self) -> Result<()> {
        self.shape = Arc::new(Shape::compile(&self.graph.definition.document)?);
        self.workspace =
            Workspace::open(self.graph.folder(), self.graph.worktree(), &self.env).await?;
        home::create_private_folder(&self.services.home.join("runs"))?;
        let mut next = self.stored_flight().await?;
        loop {
            if next.is_none() {
                next = self.next_flight().await?;
            }
            let Some((mut flight, spec)) = next.take() else { return Ok(()) };
            self.pause_pending |= flight.machine.pause_pending && self.start != Start::Asked;
            if self.pause_pending {
                flight.machine.pause_pending = true;
            }
            if let Some(spec) = &spec {
                tokio::fs::write(self.spec_file(&spec.id), &spec.description).await?;
            }
            let mut pilot = Pilot::new(self, flight, spec);
            let outcome = pilot.fly().await?;
            let Pilot { flight, spec, .. } = pilot;
            if let Some(spec) = &spec {
                let _ = tokio::fs::remove_file(self.spec_file(&spec.id)).await;
            }
            self.pause_pending = flight.machine.pause_pending;
            if let ControlFlow::Break(()) = self.conclude(flight, spec, outcome).await? {
                return Ok(());
            }
        }
    }

    async fn stored_flight(&self) -> Result<Option<(Flight, Option<Spec>)>> {
        let id = self.graph.id.clone();
        let stored = self.services.store.transact(move |tx| {
            let Some(flight) = flights::get(tx, &id)? else { return Ok(None) };
            let spec = flight.spec_id.as_ref().map(|id| spec::get(tx, id)).transpose()?;
            Ok(Some((flight, spec)))
        });
        stored.await
    }

    /// Begins the preparation or the next spec. With `None`, the graph has stopped.
    async fn next_flight(&mut self) -> Result<Option<(Flight, Option<Spec>)>> {
        while let Ok(order) = self.orders.try_recv() {
            let _ = match order {
                Order::Control { pause, interrupt, answer } => {
                    answer.send(self.set_pause_pending(pause, interrupt).await?)
                }
                Order::Report { answer, .. } => answer.send(Err(run_is_over())),
            };
        }
        let queue_id = self.graph.queue_id().to_owned();
        let Some(spec) = self.services.store.transact(move |tx| queue::next(tx, &queue_id)).await?
        else {
            return self.finish_queue().await.map(|()| None);
        };
        if self.pause_pending {
            return self.change(Stop::Paused.storing()).await.map(|()| None);
        }
        if !self.graph.prepared {
            self.clear_worktree().await?;
            match self.graph.definition.preparation.first() {
                Some(first) => return Ok(Some((Flight::new(None, &first.name), None))),
                None => self.finish_preparation().await?,
            }
        }
        let flight = Flight::new(Some(spec.id.clone()), self.shape.entry()?);
        let (stored, line) =
            (flight.clone(), Line::of_spec(LogKind::SpecStarted, &spec.id, "started"));
        let change = self.change(move |tx, id| {
            flights::save(tx, id, &stored)?;
            log::append(tx, id, line)
        });
        change.await.map(|()| Some((flight, Some(spec))))
    }

    async fn set_pause_pending(
        &mut self,
        pause: bool,
        interrupt: bool,
    ) -> Result<Result<(), Error>> {
        let line = match (std::mem::replace(&mut self.pause_pending, pause), pause) {
            (_, true) if interrupt => Line::new(LogKind::PauseRequested, "ending the running node"),
            (false, true) => Line::new(LogKind::PauseRequested, "pausing when the node ends"),
            (true, false) => Line::new(LogKind::PauseCancelled, "going on"),
            (true, true) => {
                return Ok(Err(Error::busy(
                    "pause already pending; interrupt to end the node now",
                )));
            }
            (false, false) => return Ok(Ok(())),
        };
        self.change(move |tx, id| log::append(tx, id, line)).await.map(Ok)
    }

    /// Blocks the graph on a fault outside its nodes. Its flight stays as it was last stored.
    async fn give_up(&mut self, cause: &anyhow::Error) -> Result<()> {
        if let Some((Flight { run: Some(run), .. }, _)) = self.stored_flight().await? {
            self.services.processes.end(&run.id, KILL_GRACE);
        }
        self.change(self.blocked(&format!("{cause:#}.")).storing()).await
    }

    fn blocked(&self, reason: &str) -> Stop {
        let id = id::short(&self.graph.id);
        Stop::Blocked(format!("{reason}\nGo on with `canopy graph continue {id}`."))
    }

    /// Runs `work` with the graph's id in one transaction, then tells every client.
    async fn change<W>(&self, work: W) -> Result<()>
    where
        W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    {
        let id = self.graph.id.clone();
        let stored = self.services.store.transact(move |tx| {
            work(tx, &id)?;
            view::summary(tx, &id)
        });
        self.services.events.publish(Event::GraphChanged { item: stored.await? });
        Ok(())
    }
}
