//! Launching graphs, and reaching the drivers of those that run.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::graph::{GraphStatus, LogKind};
use canopy_protocol::{Error, Event};
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction};
use tokio::sync::{mpsc, oneshot};

use super::Course;
use super::driver::{self, Answer, Order, Start};
use super::store::graphs::{self, Record};
use super::store::{flights, view};
use super::watch::DeviceWatches;
use crate::backlog::{queue, spec};
use crate::dispatch::Services;
use crate::id;
use crate::process::{self, Environment};

/// What to run a graph on.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// Its ids are whole ones.
    pub course: Course,
    pub idea: Option<String>,
    pub start_node: Option<String>,
}

/// How a stopped graph goes on.
#[derive(Debug, Clone, PartialEq)]
pub enum Resumption {
    /// At the first node without a verdict. A failed spec is tried again.
    Onward,
    RetryNode,
    SkipSpec,
    From {
        node: String,
        spec: Option<String>,
    },
}

pub struct Engine {
    pub(super) services: Arc<Services>,
    pub(super) device_watches: DeviceWatches,
    drivers: Mutex<HashMap<String, mpsc::UnboundedSender<Order>>>,
    environments: Mutex<HashMap<String, Environment>>,
}

impl Engine {
    /// Takes up the graphs that were running. `restarted` means that their processes lived on.
    pub async fn start(services: Arc<Services>, restarted: bool) -> Result<Arc<Self>> {
        let (device_watches, drivers, environments) = Default::default();
        let engine = Arc::new(Self { services, device_watches, drivers, environments });
        let start = if restarted { Start::Restarted } else { Start::Rebooted };
        for graph in engine.services.store.transact(|tx| graphs::all(tx)).await? {
            if graph.status == GraphStatus::Running {
                engine.drive(graph, process::own_environment(), start);
            }
        }
        Ok(engine)
    }

    /// Runs `arrange`, which gives a graph's id, and launches that graph in the same transaction,
    /// so a refusal leaves nothing made. The nodes get `env`, which is never stored.
    pub async fn launch<A>(self: &Arc<Self>, env: Environment, arrange: A) -> Result<String>
    where
        A: FnOnce(&Transaction) -> Result<String> + Send + 'static,
    {
        self.begin(env, LogKind::GraphStarted, arrange).await
    }

    pub async fn run(self: &Arc<Self>, id: String, launch: Launch, env: Environment) -> Result<()> {
        let launched = self.launch(env, move |tx| {
            graphs::get(tx, &id)?.refuse_if_running()?;
            graphs::set_course(tx, &id, &launch.course)?;
            let graph = graphs::get(tx, &id)?;
            if let Some(description) = launch.idea {
                let name = format!("{:.72}", description.trim().lines().next().unwrap_or_default());
                let workdir = graph.workdir().display().to_string();
                let idea =
                    crate::backlog::NewSpec { name, description, workdir, ..Default::default() };
                queue::add(tx, graph.queue_id(), &spec::create(tx, &idea)?)?;
            }
            Ok(id)
        });
        launched.await.map(drop)
    }

    /// Tells every client how a graph stands now.
    pub async fn announce(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        let item = self.services.store.transact(move |tx| view::summary(tx, &id)).await?;
        self.services.events.publish(Event::GraphChanged { item });
        Ok(())
    }

    /// To be called once a graph's definition has been written.
    pub async fn edited(&self, id: &str) -> Result<()> {
        self.services.events.publish(Event::GraphEdited { id: id.into() });
        self.announce(id).await
    }

    /// The environment with which the graph was last launched, or else the daemon's.
    pub fn environment_of(&self, id: &str) -> Environment {
        self.environments.lock().get(id).cloned().unwrap_or_else(process::own_environment)
    }

    /// Cancels a pending pause, or goes on where the graph stopped.
    pub async fn resume(
        self: &Arc<Self>,
        id: String,
        _how: Resumption,
        env: Environment,
    ) -> Result<()> {
        let order = |answer| Order::Control { pause: false, interrupt: false, answer };
        if let Some(answer) = self.ask(&id, order).await {
            return Ok(answer?);
        }
        let attempt_limit = self.services.config.current().spec_attempt_limit;
        let arrange = move |tx: &Transaction| reopen(tx, &id, attempt_limit).map(|()| id);
        self.begin(env, LogKind::GraphResumed, arrange).await.map(drop)
    }

    /// `None` means that the graph is not running.
    pub(super) async fn ask(
        &self,
        graph_id: &str,
        order: impl FnOnce(Answer) -> Order,
    ) -> Option<Result<(), Error>> {
        let (answer, answered) = oneshot::channel();
        self.drivers.lock().get(graph_id)?.send(order(answer)).ok()?;
        answered.await.ok()
    }

    async fn begin<A>(
        self: &Arc<Self>,
        env: Environment,
        kind: LogKind,
        arrange: A,
    ) -> Result<String>
    where
        A: FnOnce(&Transaction) -> Result<String> + Send + 'static,
    {
        let engine = self.clone();
        // In a task of its own, so that a client that leaves cannot strand a graph with no driver.
        let begun = tokio::spawn(async move {
            let stored = engine.services.store.transact(move |tx| {
                let id = arrange(tx)?;
                Ok((graphs::begin(tx, &id, kind)?, view::summary(tx, &id)?))
            });
            let (graph, item) = stored.await?;
            let id = graph.id.clone();
            engine.services.events.publish(Event::GraphChanged { item });
            engine.drive(graph, env, Start::Asked);
            Ok(id)
        });
        begun.await?
    }

    fn drive(&self, graph: Record, env: Environment, start: Start) {
        self.environments.lock().insert(graph.id.clone(), env.clone());
        let mut drivers = self.drivers.lock();
        drivers.retain(|_, orders| !orders.is_closed());
        drivers.insert(graph.id.clone(), driver::drive(self.services.clone(), graph, env, start));
    }
}

/// Gives a stopped graph something to go on with: failed specs, when nothing else is left.
fn reopen(db: &Connection, id: &str, attempt_limit: u32) -> Result<()> {
    let graph = graphs::get(db, id)?;
    if matches!(graph.status, GraphStatus::Draft | GraphStatus::Completed) {
        bail!(Error::bad_request(format!(
            "`{}` is {}, so there is nothing to continue; see `canopy graph info {}`",
            graph.name(),
            graph.status,
            id::short(id)
        )));
    }
    let (queue_id, flight) = (graph.queue_id(), flights::get(db, id)?);
    if flight.is_none() && queue::next(db, queue_id)?.is_none() {
        queue::reopen_failed(db, queue_id)?;
    }
    // Going on with a spec that reached the attempt limit is a retry by hand.
    let current = flight.and_then(|flight| flight.spec_id).map(|id| spec::get(db, &id));
    match current.transpose()?.filter(|spec| spec.attempts >= attempt_limit) {
        Some(spec) => spec::set_attempts(db, &spec.id, 0),
        None => Ok(()),
    }
}
