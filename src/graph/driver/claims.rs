//! Standing in line for mutexes, and for a place among the members that may run at once.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::graph::LogKind;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;

use super::fly::Pilot;
use crate::graph::machine::Event;
use crate::graph::shape::Node;
use crate::graph::store::flights::{Flight, OpenRun};
use crate::graph::store::graphs::Record;
use crate::graph::store::journal::Journal;
use crate::roster::{Arbiter, Claim, Ticket};

fn claim_of(graph: &Record, node: &Node, run: &OpenRun) -> Claim {
    Claim {
        run_id: run.id.clone(),
        graph: graph.name().into(),
        node: run.dispatch.name(),
        mutexes: node.mutexes().to_vec(),
        capped: node.is_parallel(),
    }
}

/// Takes back what the runs of a flight held when the daemon died.
pub fn seize(arbiter: &Arbiter, graph: &Record, flight: &Flight) -> HashMap<String, Ticket> {
    let shape = graph.shape_for(flight.spec_id.as_deref().unwrap_or_default()).unwrap_or_default();
    let Some(node) = shape.node(&flight.machine.node) else { return HashMap::new() };
    let holders =
        flight.runs.values().filter(|run| run.dispatch.claims && run.started_at.is_some());
    holders.map(|run| (run.id.clone(), arbiter.seize(claim_of(graph, node, run)))).collect()
}

impl Pilot<'_> {
    /// Puts each new run in line, and starts those that need not wait.
    pub(super) async fn claim(&mut self) -> Result<()> {
        while let Some((seat, run)) = self.unclaimed() {
            let claim = claim_of(&self.driver.graph, self.node()?, run);
            let (id, names) = (claim.run_id.clone(), claim.mutexes.join(", "));
            let ticket = self.driver.arbiter.claim(claim);
            let is_granted = ticket.is_granted();
            self.tickets.insert(id, ticket);
            if is_granted {
                let granted = self.log_grant(seat).await?;
                self.apply(granted).await?;
            } else {
                self.log_claim(seat, LogKind::MutexWaiting, format!("waiting for {names}")).await?;
            }
        }
        Ok(())
    }

    fn unclaimed(&self) -> Option<(usize, &OpenRun)> {
        let mut runs = self.flight.runs.iter().map(|(seat, run)| (*seat, run));
        runs.find(|(_, run)| run.started_at.is_none() && !self.tickets.contains_key(&run.id))
    }

    /// The next seat whose wait is over. With none in line, it is `None` at once.
    pub(super) fn next_grant(&self) -> impl Future<Output = Option<usize>> + use<> {
        let waiting = self.flight.runs.iter().filter(|(_, run)| run.started_at.is_none());
        let grants = waiting.filter_map(|(&seat, run)| {
            let granted = self.tickets.get(&run.id)?.granted();
            Some(async move {
                granted.await;
                seat
            })
        });
        let mut grants: FuturesUnordered<_> = grants.collect();
        async move { grants.next().await }
    }

    pub(super) async fn log_grant(&self, seat: usize) -> Result<Event> {
        let message = format!("holding {}", self.node()?.mutexes().join(", "));
        self.log_claim(seat, LogKind::MutexAcquired, message).await.map(|()| Event::Granted(seat))
    }

    async fn log_claim(&self, seat: usize, kind: LogKind, message: String) -> Result<()> {
        let names = self.node()?.mutexes();
        let Some(run) = self.flight.runs.get(&seat).filter(|_| !names.is_empty()).cloned() else {
            return Ok(());
        };
        let (spec_id, payload) = (self.flight.spec_id.clone(), json!({"resources": names}));
        let lane = self.flight.lane;
        let change = self.driver.change(move |db, graph_id| {
            Journal { db, graph_id, spec_id: spec_id.as_deref(), lane }
                .log(&run, kind, message, payload)
        });
        change.await
    }
}
