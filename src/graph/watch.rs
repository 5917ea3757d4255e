//! Pushing a graph's state and a run's output to the clients that watch them.

use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::graph::{
    Graph, GraphState, UnwatchGraph, UnwatchRun, WatchGraph, WatchRun, WatchedGraph,
};
use canopy_protocol::{Done, Error, Event, Role};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::broadcast::Receiver;
use tokio::task::spawn_blocking;

use super::Engine;
use super::store::{graphs, runs, view};
use super::transcript::{Entries, RunFolder};
use super::veil::Veil;
use crate::dispatch::{Call, Client, Services};
use crate::home;
use crate::process::output::Growth;

/// The least time between two pushes. Changes within it are sent as one.
const PACE: Duration = Duration::from_millis(40);

const WATCHES_OF_A_DEVICE: usize = 4;

type Changes = Receiver<Arc<Event>>;

/// Which device's connection watches which graph.
#[derive(Default)]
pub struct DeviceWatches(Mutex<Vec<(Weak<Client>, String)>>);

impl DeviceWatches {
    fn claim(&self, client: &Arc<Client>, graph_id: &str) -> Result<(), Error> {
        self.release(client, graph_id);
        let (mut watches, own) = (self.0.lock(), Arc::downgrade(client));
        if watches.iter().filter(|(holder, _)| holder.ptr_eq(&own)).count() >= WATCHES_OF_A_DEVICE {
            let limit = format!("a device may watch {WATCHES_OF_A_DEVICE} graphs; unwatch one");
            return Err(Error::busy(limit));
        }
        watches.push((own, graph_id.into()));
        Ok(())
    }

    /// Also forgets the watches of connections that have ended.
    fn release(&self, client: &Client, graph_id: &str) {
        self.0.lock().retain(|(holder, watched)| {
            holder.upgrade().is_some_and(|holder| holder.id != client.id || watched != graph_id)
        });
    }
}

impl Engine {
    /// `export` gives the document of a graph by its id.
    pub async fn watch_graph<F: Future<Output = Result<Value>>>(
        self: Arc<Self>,
        call: Call,
        request: WatchGraph,
        export: impl FnOnce(String) -> F,
    ) -> Result<WatchedGraph> {
        let (client, changes) = (call.client()?, self.services.events.subscribe());
        let is_device = call.caller.role == Role::Device;
        let found = self.services.store.transact(move |tx| match is_device {
            true => as_listed_to_devices(tx, &request.id),
            false => view::graph(tx, &request.id),
        });
        let (graph, mut veil) = (found.await?, None);
        let exported = export(graph.id.clone()).await?;
        let mut graph = WatchedGraph::new(graph, exported);
        if is_device {
            self.device_watches.claim(client, &graph.id)?;
            let of_user = std::env::home_dir();
            let homes = of_user.as_deref().into_iter().chain([self.services.home.path()]);
            let over_all = Veil::over(&graph, homes)?;
            graph = veil.insert(over_all).cover(&graph)?;
        }
        let (watcher, id, sent) = (client.clone(), graph.id.clone(), graph.state.clone());
        client.subscribe(format!("graph {id}"), async move {
            logged(push_states(&self.services, &watcher, &id, changes, sent, veil)).await;
            self.device_watches.release(&watcher, &id);
        });
        Ok(graph)
    }

    pub(super) async fn unwatch_graph(
        self: Arc<Self>,
        call: Call,
        request: UnwatchGraph,
    ) -> Result<Done> {
        let (client, id) = (call.client()?, self.resolve(request.id).await?);
        self.device_watches.release(client, &id);
        client.unsubscribe(&format!("graph {id}"));
        Ok(Done {})
    }

    pub(super) async fn watch_run(self: Arc<Self>, call: Call, request: WatchRun) -> Result<Done> {
        let (client, services) = (call.client()?, self.services.clone());
        let changes = services.events.subscribe();
        let (detail, graph_id) =
            services.store.transact(move |tx| runs::get(tx, &request.run_id)).await?;
        let run = detail.run;
        let entries = Entries::open(&services, &run, run.ended_at.is_none())?;
        let folder = RunFolder::new(&services.home, &run.id);
        let mut growth = None;
        if run.ended_at.is_none() {
            home::create_private_folder(folder.path())?;
            growth = Some(Growth::watch(folder.path())?);
        }
        let key = format!("run {}", run.id);
        let watch =
            RunWatch { services, client: client.clone(), graph_id, run_id: run.id, changes };
        client.subscribe(key, logged(watch.push(entries, growth)));
        Ok(Done {})
    }

    pub(super) async fn unwatch_run(
        self: Arc<Self>,
        call: Call,
        request: UnwatchRun,
    ) -> Result<Done> {
        call.client()?.unsubscribe(&format!("run {}", request.run_id));
        Ok(Done {})
    }
}

/// The refusal of a name that fits several graphs would give their folders.
fn as_listed_to_devices(db: &rusqlite::Connection, wanted: &str) -> Result<Graph> {
    let unknown = || Error::not_found(format!("there is no graph `{wanted:.60}`; use a listed id"));
    let id = graphs::resolve(db, wanted).map_err(|fault| match fault.is::<Error>() {
        true => unknown().into(),
        false => fault,
    })?;
    ensure!(!graphs::get(db, &id)?.archived, unknown());
    view::graph(db, &id)
}

async fn logged(pushes: impl Future<Output = Result<()>>) {
    if let Err(cause) = pushes.await {
        tracing::warn!("a watch ended: {cause:#}");
    }
}

/// Ends when the graph has changed, or may have, and tells whether it is still there.
async fn changed(changes: &mut Changes, graph_id: &str) -> bool {
    while let Ok(event) = changes.recv().await {
        match &*event {
            Event::GraphChanged { item } if item.id == graph_id => break,
            Event::GraphRemoved { id } if id == graph_id => return false,
            _ => {}
        }
    }
    *changes = changes.resubscribe();
    true
}

async fn push_states(
    services: &Services,
    client: &Client,
    id: &str,
    mut changes: Changes,
    mut sent: GraphState,
    veil: Option<Veil>,
) -> Result<()> {
    while changed(&mut changes, id).await {
        let wanted = id.to_owned();
        let Graph { id, mut state, .. } =
            services.store.transact(move |tx| view::graph(tx, &wanted)).await?;
        if let Some(veil) = &veil {
            state = veil.cover(&state)?;
        }
        if state != sent {
            sent = state.clone();
            client.push(&Event::GraphState { id, state }).await;
        }
        tokio::time::sleep(PACE).await;
    }
    Ok(())
}

struct RunWatch {
    services: Arc<Services>,
    client: Arc<Client>,
    graph_id: String,
    run_id: String,
    changes: Changes,
}

impl RunWatch {
    /// `growth` is absent once the run has ended.
    async fn push(mut self, mut source: Entries, mut growth: Option<Growth>) -> Result<()> {
        loop {
            let has_ended = growth.is_none();
            let read;
            (read, source) = spawn_blocking(move || (source.read(has_ended), source)).await?;
            let (entries, has_more) = read?;
            if !entries.is_empty() {
                self.client.push(&Event::RunOutput { run_id: self.run_id.clone(), entries }).await;
            }
            if has_ended && !has_more {
                return Ok(());
            }
            let Some(watched) = &growth else { continue };
            tokio::time::sleep(PACE).await;
            if has_more {
                continue;
            }
            tokio::select! {
                () = watched.written() => {}
                _ = changed(&mut self.changes, &self.graph_id) => {
                    let id = self.run_id.clone();
                    let (detail, _) = self.services.store.transact(move |tx| runs::get(tx, &id)).await?;
                    growth.take_if(|_| detail.run.ended_at.is_some());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_holds_four_watches_at_a_time() {
        let (watches, phone, tablet) = (DeviceWatches::default(), Client::new().0, Client::new().0);
        for graph in ["a", "b", "c", "d", "a"] {
            watches.claim(&phone, graph).unwrap();
        }
        assert_eq!(watches.claim(&phone, "e").unwrap_err().code, canopy_protocol::ErrorCode::Busy);
        watches.claim(&tablet, "e").unwrap();
        watches.release(&phone, "b");
        watches.claim(&phone, "e").unwrap();
        drop(phone);
        watches.release(&tablet, "e");
        assert!(watches.0.lock().is_empty());
    }
}
