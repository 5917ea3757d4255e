//! The operations on specs, notes and queues, which may be in use by graphs.
//!
//! Each is one transaction, and a graph picks its next spec in another, so an edit is seen whole
//! or not at all. Only the spec that a graph is in the middle of is out of reach.

mod asker;
mod from_device;
mod import;
mod notes;
mod queues;
mod specs;
mod window;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::backlog::*;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::{Error, Event, Operation, Role};
use rusqlite::Connection;

use crate::backlog::{Spec, order, view};
use crate::dispatch::{Call, Caller, Deed, Routes, Services, Stages};
use crate::graph::{Engine, graphs, intake};
use crate::own_graph::OwnGraph;
use crate::shelf::Shelf;
use crate::{home, id};
pub use asker::Asker;

pub struct Planning {
    services: Arc<Services>,
    engine: Arc<Engine>,
    shelf: Arc<Shelf>,
}

/// An edit under way, and the graphs whose watchers must hear of it.
struct Edit<'a> {
    db: &'a Connection,
    caller: &'a Caller,
    asker: Asker,
    changed: BTreeSet<String>,
    redefined: Vec<String>,
}

/// A request of which all is done in one transaction.
trait Change: Operation {
    /// The folder that it names, to be given its one spelling first.
    fn workdir(&mut self) -> Option<&mut Option<String>> {
        None
    }

    fn apply(self, edit: &mut Edit) -> Result<Self::Reply>;
}

impl<C: Change> Stages<C> for Planning {
    async fn stage(&self, call: &Call, request: C) -> Result<Deed<C::Reply>> {
        let (request, call) = (with_folder_tag(call, request).await?, call.clone());
        Ok(Box::new(move |db| request.apply(&mut Edit::new(db, &call)?)))
    }
}

impl Planning {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>, shelf: Arc<Shelf>) -> Arc<Self> {
        Arc::new(Self { services, engine, shelf })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list_specs);
        routes.add(self, Self::get_spec);
        routes.add(self, Self::get_section);
        routes.add(self, Self::change::<CreateSpec>).node_tool();
        routes.add(self, Self::change::<UpdateSpec>);
        routes.add(self, Self::change::<DeleteSpec>);
        routes.add(self, Self::change::<SetSpecStatus>);
        routes.add(self, Self::import);
        routes.add(self, Self::get_notes).node_tool();
        routes.add(self, Self::change::<WriteNote>).node_tool();
        routes.add(self, Self::change::<CreateQueue>);
        routes.add(self, Self::list_queues);
        routes.add(self, Self::get_queue);
        routes.add(self, Self::delete_queue);
        routes.add(self, Self::change::<AddToQueue>).node_tool();
        routes.add(self, Self::change::<RemoveFromQueue>);
        routes.add(self, Self::change::<SetGroup>);
        routes.add(self, Self::change::<ReorderQueue>);
        routes.add(self, Self::move_in_queue);
        routes.add(self, Self::shift_in_queue);
        routes.add(self, Self::window);
        routes.add(self, Self::size);
        routes.divert(self, |call, _| call.caller.role == Role::Device, Self::add_from_device);
    }

    async fn read<T, W>(&self, call: Call, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&Connection, &Asker) -> Result<T> + Send + 'static,
    {
        self.services.store.transact(move |tx| work(tx, &Asker::of(tx, &call)?)).await
    }

    async fn change<C: Change>(self: Arc<Self>, call: Call, request: C) -> Result<C::Reply> {
        let request = with_folder_tag(&call, request).await?;
        self.edit(call, |edit| request.apply(edit)).await
    }

    async fn edit<T, W>(self: Arc<Self>, call: Call, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&mut Edit) -> Result<T> + Send + 'static,
    {
        let stored = self.services.store.transact(move |tx| {
            let mut edit = Edit::new(tx, &call)?;
            Ok((work(&mut edit)?, edit.changed, edit.redefined))
        });
        // In a task of its own, so that the others are told even if this client leaves.
        let told = tokio::spawn(async move {
            let (reply, changed, redefined) = stored.await?;
            self.services.events.publish(Event::BacklogChanged);
            for id in redefined {
                self.engine.edited(&id).await?;
            }
            for id in changed {
                self.engine.announce(&id).await?;
            }
            Ok(reply)
        });
        told.await?
    }
}

impl<'a> Edit<'a> {
    fn new(db: &'a Connection, call: &'a Call) -> Result<Self> {
        let (changed, redefined) = Default::default();
        Ok(Self { db, caller: &call.caller, asker: Asker::of(db, call)?, changed, redefined })
    }

    /// What a trigger's intake node queues goes on from that node.
    fn enqueue(&self, queue_id: &str, spec_id: &str, group: Option<&str>) -> Result<()> {
        order::add(self.db, queue_id, spec_id, group)?;
        let mut node = self.asker.node.iter();
        node.try_for_each(|node| {
            intake::note(self.db, &node.graph_id, node.run.lane, queue_id, spec_id)
        })
    }

    fn touch_queue(&mut self, queue_id: &str) -> Result<()> {
        self.changed.extend(graphs::of_queue(self.db, queue_id)?);
        Ok(())
    }

    /// Gives the ids of the graphs that have the spec in their queue.
    fn touch_spec(&mut self, spec_id: &str) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for queue in view::memberships(self.db, spec_id)? {
            ids.extend(graphs::of_queue(self.db, &queue.id)?);
        }
        self.changed.extend(ids.iter().cloned());
        Ok(ids)
    }

    /// With a queue, only a graph that takes the spec from that queue counts.
    fn refuse_if_in_flight(&self, spec: &Spec, queue_id: Option<&str>) -> Result<()> {
        let holder = graphs::holding(self.db, &spec.id)?;
        let Some(graph) = holder.filter(|it| queue_id.is_none_or(|id| id == it.queue_id())) else {
            return Ok(());
        };
        let (name, id) = (graph.name(), id::short(&graph.id));
        let pause = match graph.status {
            GraphStatus::Running => format!("let it end, or `canopy graph pause {id}` and "),
            _ => String::new(),
        };
        bail!(Error::busy(format!(
            "`{name}` is in the middle of `{}`; {pause}leave the spec with `canopy graph continue {id} --skip-next-spec` or `canopy graph reset {id}`",
            spec.name
        )))
    }

    /// Takes away the nodes that a spec has of its own in each graph that it is no longer bound to.
    fn drop_own_nodes(&mut self, spec_id: &str, from_queue: Option<&str>) -> Result<()> {
        for mut graph in graphs::all(self.db)? {
            let is_unbound = from_queue.is_none_or(|id| id == graph.definition.queue_id);
            if is_unbound && graph.definition.overrides.remove(spec_id).is_some() {
                OwnGraph::of(self.db, self.caller)?.refuse_edit(&graph.id)?;
                graphs::redefine(self.db, &graph.id, &graph.definition)?;
                self.redefined.push(graph.id);
            }
        }
        Ok(())
    }
}

async fn with_folder_tag<C: Change>(call: &Call, mut request: C) -> Result<C> {
    if let Some(workdir) = request.workdir() {
        *workdir = folder_tag(call, workdir.take()).await?;
    }
    Ok(request)
}

/// A spec's workdir is only a tag, so the folder need not exist. One folder has one spelling.
async fn folder_tag(call: &Call, asked: Option<String>) -> Result<Option<String>> {
    let Some(asked) = asked.filter(|asked| !asked.is_empty()) else { return Ok(None) };
    let path = home::expand(&asked, call.environment().get("HOME"));
    if !path.is_absolute() {
        bail!(Error::bad_request(format!("the workdir `{asked:.200}` must be an absolute path")));
    }
    let real = tokio::fs::canonicalize(&path).await;
    Ok(Some(real.unwrap_or_else(|_| path.components().collect()).display().to_string()))
}
