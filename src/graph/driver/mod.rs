//! The runner: one task for each running graph, which takes its specs one after another.

mod advance;
mod claims;
mod conclude;
mod ending;
mod fly;
pub mod monitor;
mod next;
mod spawn;
mod stop;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use canopy_protocol::graph::LogKind;
use canopy_protocol::{Error, Event};
use futures_util::FutureExt;
use rusqlite::Connection;
use tokio::sync::{mpsc, oneshot};

pub use self::claims::seize;
use self::fly::{KILL_GRACE, Pilot};
pub use self::spawn::RUN_TRAILER;
use self::stop::Stop;
use super::machine::Verdict;
use super::shape::Shape;
use super::store::flights;
use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::view;
use super::workspace::Workspace;
use crate::dispatch::Services;
use crate::process::{self, Environment};
use crate::roster::{Arbiter, Ticket};
use crate::{home, id};

/// An order that is dropped unanswered came after the graph had stopped.
pub enum Order {
    Control {
        pause: bool,
        interrupt: bool,
        answer: Answer,
    },
    Report {
        run_id: String,
        verdict: Verdict,
        answer: Answer,
    },
    /// The definition has been edited.
    Reload,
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

pub struct Assignment {
    /// Its status is `running`.
    pub graph: Record,
    pub env: Environment,
    pub start: Start,
    /// By run id, what its processes already hold.
    pub seized: HashMap<String, Ticket>,
}

pub struct Driver {
    services: Arc<Services>,
    arbiter: Arbiter,
    graph: Record,
    env: Environment,
    orders: mpsc::UnboundedReceiver<Order>,
    start: Start,
    seized: HashMap<String, Ticket>,
    shape: Arc<Shape>,
    workspace: Option<Workspace>,
    pause_pending: bool,
    /// What the notes file holds.
    notes: Option<String>,
}

pub fn drive(
    services: Arc<Services>,
    arbiter: Arbiter,
    assignment: Assignment,
) -> mpsc::UnboundedSender<Order> {
    let Assignment { graph, env, start, seized } = assignment;
    let (sender, orders) = mpsc::unbounded_channel();
    let mut driver = Driver {
        shape: Arc::default(),
        workspace: None,
        notes: None,
        pause_pending: start == Start::Rebooted || graph.pause_pending,
        services,
        arbiter,
        graph,
        env,
        orders,
        start,
        seized,
    };
    tokio::spawn(async move {
        let _awake = process::stay_awake(driver.graph.name(), &driver.env);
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
        self.workspace = Workspace::open(&self.graph, &self.env).await?;
        home::create_private_folder(&self.services.home.join("runs"))?;
        let mut next = self.stored_flight().await?;
        loop {
            if next.is_none() {
                next = self.next_flight().await?;
            }
            let Some((mut flight, spec)) = next.take() else { return Ok(()) };
            flight.machine.pause_pending = self.pause_pending;
            if let Some(spec) = &spec {
                tokio::fs::write(self.spec_file(), &spec.description).await?;
            }
            let mut pilot = Pilot::new(self, flight, spec.map(Arc::new))?;
            let outcome = pilot.fly().await?;
            let Pilot { flight, spec, .. } = pilot;
            if flight.is_of_trigger {
                // Its intake may have chosen the queue.
                self.reload().await?;
            }
            if let ControlFlow::Break(()) = self.conclude(flight, spec, outcome).await? {
                return Ok(());
            }
        }
    }

    async fn reload(&mut self) -> Result<()> {
        let id = self.graph.id.clone();
        let stored = self.services.store.transact(move |tx| graphs::get(tx, &id)).await?;
        self.shape = Arc::new(Shape::compile(&stored.definition.document)?);
        (self.graph.definition, self.graph.course) = (stored.definition, stored.course);
        Ok(())
    }

    /// With no spec, the shape is that of the preparation.
    fn shape_for(&self, spec_id: Option<&str>) -> Result<Arc<Shape>> {
        let definition = &self.graph.definition;
        Ok(match spec_id.map(|id| definition.document_for(id)) {
            None => Arc::new(Shape::chain(self.graph.preparation())),
            Some(Some(own)) => Arc::new(Shape::compile(&own)?),
            Some(None) => self.shape.clone(),
        })
    }

    async fn set_pause_pending(&mut self, pause: bool, interrupt: bool) -> Result<()> {
        let line = match (std::mem::replace(&mut self.pause_pending, pause), pause) {
            (_, true) if interrupt => Line::new(LogKind::PauseRequested, "ending the running node"),
            (false, true) => Line::new(LogKind::PauseRequested, "pausing when the node ends"),
            (true, false) => Line::new(LogKind::PauseCancelled, "going on"),
            (true, true) | (false, false) => return Ok(()),
        };
        let change = self.change(move |tx, id| {
            graphs::set_pause_pending(tx, id, pause)?;
            log::append(tx, id, line)
        });
        change.await
    }

    /// Blocks the graph on a fault outside its nodes. Its flight stays as it was last stored.
    async fn give_up(&mut self, cause: &anyhow::Error) -> Result<()> {
        let id = self.graph.id.clone();
        let flight = self.services.store.transact(move |tx| flights::get(tx, &id)).await?;
        for run in flight.iter().flat_map(|flight| flight.runs.values()) {
            self.services.processes.end(&run.id, KILL_GRACE);
        }
        self.stop(self.blocked(&format!("{cause:#}.")), |_, _| Ok(())).await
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
