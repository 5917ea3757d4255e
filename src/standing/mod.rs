//! The inbox's items for blocked graphs, parked specs and limits that no waiting lifts.
//!
//! They are not stored: each is read off its cause, so it ends however that is mended.

mod answering;
mod causes;
mod showing;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::graph::{GraphStatus, GraphSummary};
use canopy_protocol::inbox::ItemKind;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Mutex, Notify};

use crate::dispatch::Services;
use crate::graph::Engine;
use crate::inbox::Inbox;
use crate::store::Trouble;
use crate::trigger::Triggers;
use causes::{Cause, Memory, Survey};

const KEPT_AS: &str = "standing";

pub struct Standing {
    services: Arc<Services>,
    inbox: Arc<Inbox>,
    engine: Arc<Engine>,
    triggers: Arc<Triggers>,
    listed: Mutex<Listed>,
    /// The list may be out of date.
    stale: Notify,
}

struct Listed {
    /// By id.
    causes: HashMap<String, Cause>,
    memory: Memory,
}

impl Standing {
    pub async fn start(
        services: Arc<Services>,
        inbox: Arc<Inbox>,
        engine: Arc<Engine>,
        triggers: Arc<Triggers>,
    ) {
        let memory = services.kept.get(KEPT_AS).unwrap_or_else(|cause| {
            tracing::warn!("dismissed items are listed again: {cause:#}");
            None
        });
        let listed = Listed { causes: HashMap::new(), memory: memory.unwrap_or_default() }.into();
        let standing =
            Arc::new(Self { services, inbox, engine, triggers, listed, stale: Notify::new() });
        for kind in
            [ItemKind::BlockedGraph, ItemKind::FailedGraph, ItemKind::ParkedSpec, ItemKind::Limit]
        {
            standing.inbox.add_desk(kind, &standing, Self::answer);
        }
        tokio::spawn(standing.clone().listen(standing.services.events.subscribe()));
        standing.refresh_or_warn().await;
        tokio::spawn(async move {
            loop {
                standing.stale.notified().await;
                standing.refresh_or_warn().await;
            }
        });
    }

    /// Each step of a node is an event, and those cost a comparison.
    async fn listen(self: Arc<Self>, mut events: Receiver<Arc<Event>>) {
        let mut parked_in_running = HashMap::new();
        loop {
            let matters = match events.recv().await.as_deref() {
                Ok(Event::GraphChanged { item }) => has_news(&mut parked_in_running, item),
                Ok(Event::RosterChanged | Event::SandboxesChanged | Event::GraphRemoved { .. }) => {
                    true
                }
                // It may rename or end a parked spec, but parks none.
                Ok(Event::BacklogChanged) => parked_in_running.values().any(|count| *count > 0),
                Ok(_) => false,
                Err(RecvError::Lagged(_)) => {
                    parked_in_running.clear();
                    true
                }
                Err(RecvError::Closed) => return,
            };
            if matters {
                self.stale.notify_one();
            }
        }
    }

    async fn refresh_or_warn(&self) {
        if let Err(cause) = self.refresh(&mut *self.listed.lock().await).await {
            tracing::warn!("the inbox may be out of date: {cause:#}");
        }
    }

    async fn refresh(&self, listed: &mut Listed) -> Result<()> {
        let Services { store, kept, .. } = &*self.services;
        // Its empty stand-in would say that every cause has ended.
        if let Some(damage @ Trouble::Damaged(_)) = store.trouble().borrow().clone() {
            return Err(damage.into());
        }
        let mut open = listed.memory.open_causes(store.transact(|tx| Survey::take(tx)).await?);
        kept.put(KEPT_AS, &listed.memory);
        let ids: HashSet<_> = open.iter().map(|cause| cause.id.clone()).collect();
        for (id, _) in listed.causes.extract_if(|id, _| !ids.contains(id)) {
            self.inbox.clear(&id);
        }
        open.retain(|cause| listed.causes.get(&cause.id) != Some(cause));
        for cause in open {
            let shown = store.transact(move |tx| Ok((showing::item(tx, &cause)?, cause)));
            let (item, cause) = shown.await?;
            self.inbox.show(item);
            listed.causes.insert(cause.id.clone(), cause);
        }
        Ok(())
    }
}

/// While a graph runs, only a change in how many specs it has parked can make or end a cause.
fn has_news(parked_in_running: &mut HashMap<String, u32>, graph: &GraphSummary) -> bool {
    if graph.status != GraphStatus::Running {
        parked_in_running.remove(&graph.id);
        return true;
    }
    parked_in_running.insert(graph.id.clone(), graph.parked) != Some(graph.parked)
}
