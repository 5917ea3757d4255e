//! Launching graphs, and reaching the drivers of those that run.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::graph::{GraphStatus, LogKind};
use canopy_protocol::{Error, Event};
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction};
use tokio::sync::{mpsc, oneshot};

use super::driver::{self, Answer, Order, Start};
use super::store::graphs::{self, Record};
use super::store::{flights, view};
use super::watch::DeviceWatches;
use crate::backlog::{queue, spec};
use crate::dispatch::Services;
use crate::id;
use crate::process::{self, Environment};

pub struct Engine {
    pub(super) services: Arc<Services>,
    pub(super) device_watches: DeviceWatches,
    drivers: Mutex<HashMap<String, mpsc::UnboundedSender<Order>>>,
}

impl Engine {
    /// Takes up the graphs that were running. `restarted` means that their processes lived on.
    pub async fn start(services: Arc<Services>, restarted: bool) -> Result<Arc<Self>> {
        let (device_watches, drivers) = Default::default();
        let engine = Arc::new(Self { services, device_watches, drivers });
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

    /// Cancels a pending pause, or goes on where the graph stopped.
    pub(super) async fn resume(self: &Arc<Self>, id: String, env: Environment) -> Result<()> {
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
    let (queue_id, flight) = (&graph.definition.queue_id, flights::get(db, id)?);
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
