//! The runner. A conductor for each running graph gives its specs to lanes, and a driver in each
//! lane takes one flight at a time to its conclusion.

mod advance;
mod assign;
mod awaiting;
mod background;
mod claims;
mod conclude;
mod conductor;
mod ending;
mod finish;
mod fly;
mod landing;
pub mod monitor;
mod orders;
mod recovery;
mod room;
mod round;
mod spawn;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use rusqlite::Connection;
use tokio::sync::{Mutex, mpsc};

pub use self::claims::seize;
pub use self::conductor::{Assignment, Start, conduct};
pub use self::ending::SESSION_END_SUFFIX;
use self::fly::Pilot;
use self::orders::LaneOrder;
pub use self::orders::{Answer, Order, Steering, run_is_over};
pub use self::recovery::Aftermath;
pub use self::spawn::{RUN_TRAILER, abandon, lane_files, lane_variables};
use super::shape::Shape;
use super::store::flights::{self, Flight};
use super::store::graphs::Record;
use super::store::{lanes, view};
use super::workspace::{Workspace, make_worktree};
use crate::backlog::spec;
use crate::dispatch::Services;
use crate::process::Environment;
use crate::roster::{Arbiter, Ticket};

/// One lane's. It is kept between flights for what it knows of the folder.
pub struct Driver {
    services: Arc<Services>,
    arbiter: Arbiter,
    /// As it is in this lane.
    graph: Arc<Record>,
    shape: Arc<Shape>,
    env: Arc<Environment>,
    lane: u32,
    /// Held by the lane whose turn it is to land.
    branch: Arc<Mutex<()>>,
    orders: mpsc::UnboundedReceiver<LaneOrder>,
    start: Start,
    seized: HashMap<String, Ticket>,
    pause_pending: bool,
    workspace: Option<Workspace>,
    port: Option<u16>,
    /// What the notes file holds.
    notes: Option<String>,
}

impl Driver {
    async fn drive(&mut self, mut flight: Flight) -> Result<()> {
        if self.lane > 1 && flight.arrival.is_some() {
            make_worktree(&self.graph, &self.env).await?;
        }
        if self.workspace.is_none() {
            self.workspace = Workspace::open(&self.graph, &self.env).await?;
        }
        self.receive(&mut flight).await?;
        if flight.spec_id.is_none() && self.graph.preparation().is_empty() {
            return self.finish_preparation().await;
        }
        let (id, lane, spec_id) = (self.graph.id.clone(), self.lane, flight.spec_id.clone());
        let needs_port = self.graph.worktree().is_some();
        let read = self.services.store.transact(move |tx| {
            let port = needs_port.then(|| lanes::port(tx, &id, lane)).transpose()?;
            Ok((spec_id.map(|id| spec::get(tx, &id)).transpose()?, port))
        });
        let spec;
        (spec, self.port) = read.await?;
        if let Some(spec) = &spec {
            tokio::fs::write(self.spec_file(), &spec.description).await?;
        }
        flight.machine.pause_pending = self.pause_pending;
        let mut pilot = Pilot::new(self, flight, spec.map(Arc::new))?;
        let outcome = pilot.fly().await?;
        // The turn lasts until the landing is written down, so the log has the branch's order.
        let Pilot { flight, spec, turn: _turn, .. } = pilot;
        self.conclude(flight, spec, outcome).await
    }

    async fn receive(&mut self, flight: &mut Flight) -> Result<()> {
        let Some(workspace) = self.workspace.as_mut().filter(|_| flight.arrival.is_some()) else {
            return Ok(());
        };
        // The last flight's end must outlast a power cut, as the loss of its files will.
        self.services.store.flush().await?;
        let (found, flight) = (workspace.receive(&self.graph, flight).await?, flight.clone());
        self.change(move |tx, id| flights::save_arrived(tx, id, &flight, found.as_deref())).await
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

    async fn change<W>(&self, work: W) -> Result<()>
    where
        W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    {
        change(&self.services, &self.graph.id, work).await
    }
}

/// Runs `work` with the graph's id in one transaction, then tells every client.
async fn change<W>(services: &Services, id: &str, work: W) -> Result<()>
where
    W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
{
    let id = id.to_owned();
    let stored = services.store.transact(move |tx| {
        work(tx, &id)?;
        view::summary(tx, &id)
    });
    services.events.publish(Event::GraphChanged { item: stored.await? });
    Ok(())
}
