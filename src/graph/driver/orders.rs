//! What a running graph can be told, and how its conductor passes that on to the lanes.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::graph::LogKind;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::conductor::Conductor;
use crate::graph::machine::Verdict;
use crate::graph::shape::Shape;
use crate::graph::store::graphs::{self, Record};
use crate::graph::store::log::{self, Line};
use crate::graph::store::{flights, stopping};

/// An order that is dropped unanswered came after the graph had stopped.
pub enum Order {
    Control {
        pause: bool,
        interrupt: bool,
        answer: Answer,
    },
    Report {
        lane: u32,
        run_id: String,
        verdict: Verdict,
        answer: Answer,
    },
    Steer(Steering, Answer),
    /// The definition has been edited.
    Reload,
}

/// A change to one spec, made while no lane is flying it.
#[derive(Clone)]
pub struct Steering {
    pub spec_id: String,
    pub change: Arc<Change>,
}

type Change = dyn Fn(&Connection, &Record) -> Result<()> + Send + Sync;

pub type Answer = oneshot::Sender<Result<()>>;

pub enum LaneOrder {
    Pause { interrupt: bool },
    Go,
    Report { run_id: String, verdict: Verdict, answer: Answer },
    Reload(Arc<Record>, Arc<Shape>),
}

pub fn run_is_over() -> anyhow::Error {
    Error::bad_request("this run is over, so its report no longer counts").into()
}

impl Conductor {
    pub(super) async fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Control { pause: true, interrupt, answer } => {
                self.tell_lanes(|_| LaneOrder::Pause { interrupt });
                self.set_pause_pending(true, interrupt).await?;
                let _ = answer.send(Ok(()));
            }
            Order::Control { answer, .. } => {
                self.go_on().await?;
                let _ = answer.send(Ok(()));
            }
            Order::Report { lane, run_id, verdict, answer } => {
                let order = LaneOrder::Report { run_id, verdict, answer };
                self.flying.get(&lane).map(|lane| lane.orders.send(order));
            }
            Order::Steer(steering, answer) => self.steer(steering, answer).await?,
            Order::Reload => self.reload().await?,
        }
        Ok(())
    }

    /// A lane that is being steered has to stop whatever the rest do.
    pub(super) fn tell_lanes(&self, order: impl Fn(u32) -> LaneOrder) {
        for (number, lane) in self.flying.iter().filter(|(_, lane)| lane.steerings.is_empty()) {
            let _ = lane.orders.send(order(*number));
        }
    }

    pub(super) async fn reload(&mut self) -> Result<()> {
        let id = self.graph.id.clone();
        let graph = self.services.store.transact(move |tx| graphs::get(tx, &id)).await?;
        self.shape = Arc::new(Shape::compile(&graph.definition.document)?);
        self.graph = Arc::new(graph);
        self.tell_lanes(|lane| LaneOrder::Reload(self.graph_in(lane), self.shape.clone()));
        Ok(())
    }

    /// Calls off a pause, and a stop that one lane had come to while others were still at work.
    async fn go_on(&mut self) -> Result<()> {
        self.faulty.clear();
        self.set_pause_pending(false, false).await?;
        self.change(|db, id| flights::unblock(db, id, None).and(stopping::clear(db, id))).await?;
        self.tell_lanes(|_| LaneOrder::Go);
        self.reload().await
    }

    pub(super) async fn set_pause_pending(&mut self, pause: bool, interrupt: bool) -> Result<()> {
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

    async fn steer(&mut self, steering: Steering, answer: Answer) -> Result<()> {
        let is_meant = |spec_id: &Option<String>| spec_id.as_ref() == Some(&steering.spec_id);
        let Some(lane) = self.flying.values_mut().find(|lane| is_meant(&lane.spec_id)) else {
            self.carry_out(steering, answer).await;
            return Ok(());
        };
        // Tried out first, so that a request that would be refused ends no running node.
        let (change, graph) = (steering.change.clone(), self.graph.clone());
        let tried = self.services.store.transact(move |tx| {
            tx.execute_batch("SAVEPOINT trial")?;
            let tried = change(tx, &graph);
            tx.execute_batch("ROLLBACK TO trial; RELEASE trial")?;
            Ok(tried)
        });
        if let Err(refusal) = tried.await? {
            let _ = answer.send(Err(refusal));
            return Ok(());
        }
        let _ = lane.orders.send(LaneOrder::Pause { interrupt: true });
        lane.steerings.push((steering, answer));
        Ok(())
    }

    pub(super) async fn carry_out(&mut self, steering: Steering, answer: Answer) {
        // Whoever steers may work in a lane's folder, which its driver must then read anew.
        self.idle_drivers.clear();
        self.faulty.clear();
        let graph = self.graph.clone();
        let _ = answer.send(self.change(move |tx, _| (steering.change)(tx, &graph)).await);
    }
}
