//! Building and editing graphs and crews, one piece at a time.
//!
//! An edit opens a `Draft`, changes it and saves it in one transaction, so a refusal changes nothing.

mod audit;
mod bindings;
mod config;
mod crews;
mod draft;
mod edges;
mod ensembles;
mod lookup;
mod nodes;
mod references;
mod rename;
mod settings;
mod specs;
mod whole;

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::authoring::*;
use canopy_protocol::{Error, Event, Operation, Role};
use rusqlite::Connection;

pub use self::bindings::assignments;
use crate::config::Settings;
use crate::dispatch::{Call, Deed, Routes, Services, Stages};
use crate::graph::Engine;
use crate::harness::Harnesses;
use crate::home::Home;
use crate::own_graph::OwnGraph;

pub struct Authoring {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

/// What an edit works with.
struct Bench<'a> {
    db: &'a Connection,
    settings: Arc<Settings>,
    harnesses: Harnesses,
    own: OwnGraph,
    is_agents: bool,
}

/// A request that changes one graph.
trait Edit: Operation<Reply = Edited> {
    const CHANGES_BACKLOG: bool = false;

    /// Fills in what only files can say, before the transaction begins. It may block.
    fn consult_files(&mut self, _: &Home) -> Result<()> {
        Ok(())
    }

    fn apply(self, bench: &Bench) -> Result<Edited>;
}

impl Authoring {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::edit::<CreateGraph>);
        routes.add(self, Self::edit::<UpdateGraph>);
        routes.add(self, Self::edit::<ArchiveGraph>);
        routes.add(self, Self::edit::<RestoreGraph>);
        routes.add(self, Self::edit::<AddSpec>);
        routes.add(self, Self::edit::<UpdateBoundSpec>);
        routes.add(self, Self::edit::<RemoveSpec>);
        routes.add(self, Self::edit::<AddNode>);
        routes.add(self, Self::edit::<UpdateNode>);
        routes.add(self, Self::edit::<DeleteNode>);
        routes.add(self, Self::edit::<CopyNode>);
        routes.add(self, Self::edit::<AddEdge>);
        routes.add(self, Self::edit::<UpdateEdge>);
        routes.add(self, Self::edit::<DeleteEdge>);
        routes.add(self, Self::edit::<AddEnsemble>);
        routes.add(self, Self::edit::<UpdateEnsemble>);
        routes.add(self, Self::edit::<DeleteEnsemble>);
        routes.add(self, Self::edit::<CopyEnsemble>);
        routes.add(self, Self::revision);
        routes.add(self, Self::replace);
        routes.add(self, Self::audit);
        routes.add(self, Self::list_crews);
        routes.add(self, Self::get_crew);
        routes.add(self, Self::create_crew);
        routes.add(self, Self::update_crew);
        routes.add(self, Self::delete_crew);
        routes.add(self, Self::list_assignments);
    }

    async fn edit<E: Edit>(self: Arc<Self>, call: Call, request: E) -> Result<Edited> {
        // In a task of its own, so that a client that leaves cannot keep an edit from being told.
        let task = tokio::spawn(async move {
            let deed = self.stage(&call, request).await?;
            let edited = self.services.store.transact(|db| deed(db)).await?;
            if E::CHANGES_BACKLOG {
                self.services.events.publish(Event::BacklogChanged);
            }
            self.engine.edited(&edited.graph_id).await.map(|()| edited)
        });
        task.await?
    }

    async fn at_bench<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Bench) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let deed = self.deed(call, work)?;
        self.services.store.transact(|db| deed(db)).await
    }

    fn deed<T>(
        &self,
        call: &Call,
        work: impl FnOnce(&Bench) -> Result<T> + Send + 'static,
    ) -> Result<Deed<T>> {
        let settings = self.services.config.current();
        let harnesses = Harnesses::load(&settings.clis)?;
        let caller = call.caller.clone();
        Ok(Box::new(move |db| {
            let (own, is_agents) = (OwnGraph::of(db, &caller)?, caller.role == Role::Agent);
            work(&Bench { db, settings, harnesses, own, is_agents })
        }))
    }
}

impl<E: Edit> Stages<E> for Authoring {
    async fn stage(&self, call: &Call, mut request: E) -> Result<Deed<Edited>> {
        let home = self.services.home.clone();
        let consult = move || request.consult_files(&home).map(|()| request);
        let request = tokio::task::spawn_blocking(consult).await??;
        self.deed(call, |bench| request.apply(bench))
    }
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::bad_request(message).into())
}
