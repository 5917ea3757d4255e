//! Sessions and nodes, as the inbox knows the agents that ask.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::inbox::Item;
use canopy_protocol::layout::View;
use futures_util::future::BoxFuture;

use crate::dispatch::{Scope, Services};
use crate::graph::{graphs, runs};
use crate::inbox::{Asker, Askers};
use crate::session::Sessions;

pub struct Agents {
    pub services: Arc<Services>,
    pub sessions: Arc<Sessions>,
}

impl Agents {
    fn session(&self, id: &str) -> Option<Asker> {
        let label = format!("session {}", self.sessions.whereabouts(id).ok()?.0.name);
        Some(Asker { label, view: Some(View::Terminal(id.into())), turn: None })
    }

    async fn node(&self, run_id: String) -> Option<Asker> {
        let found = self.services.store.transact(move |tx| {
            let (detail, graph_id) = runs::get(tx, &run_id)?;
            let label =
                format!("node {} of {}", detail.run.node, graphs::get(tx, &graph_id)?.name());
            let asker = Asker { label, view: Some(View::Graph(graph_id)), turn: None };
            Ok(detail.run.ended_at.is_none().then_some(asker))
        });
        found.await.ok()?
    }
}

impl Askers for Agents {
    fn identify<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Option<Asker>> {
        Box::pin(async move {
            match scope {
                Scope::Run(id) => self.node(id.clone()).await,
                _ => self.session(scope.session()?),
            }
        })
    }

    fn tell<'a>(
        &'a self,
        scope: &'a Scope,
        _: &'a Item,
        text: &'a str,
    ) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let Some(id) = scope.session().filter(|id| self.sessions.exists(id)) else {
                return Ok(false);
            };
            self.sessions.leave_prompt(id, text, |_| Ok(())).await.map(|()| true)
        })
    }
}
