//! Runs the hooks that are owed: each graph's in order, and each exactly once.

mod modes;
mod values;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::Event;
use canopy_protocol::graph::LogKind;
use canopy_protocol::trigger::{HookFiring, HookMode};
use jiff::Timestamp;
use rusqlite::Connection;
use tokio::sync::broadcast::Receiver;
use tokio::task::JoinSet;

use super::{Triggers, or_warn};
use crate::errand::{self, Errand};
use crate::graph::log::{self, Line};
use crate::graph::owed::{self, Attempt, Owed};
use crate::id;
use crate::redact::redact_json;

const STORE_RETRY: Duration = Duration::from_secs(10);

/// What became of a hook.
struct Outcome {
    error: Option<String>,
    output: String,
}

impl Outcome {
    fn done(output: String) -> Self {
        Self { error: None, output }
    }
}

impl Triggers {
    /// Ends what an earlier daemon left running, but for the hooks that this one takes over.
    pub(super) async fn clear_stray_errands(&self) -> Result<()> {
        let owed = self.services.store.transact(|tx| owed::oldest(tx)).await?;
        let wanted = owed.into_iter().filter_map(|owed| Some(owed.debt.attempt?.id));
        errand::clear_all_but(&self.services, &wanted.collect::<Vec<_>>()).await
    }

    pub(super) async fn run_hooks(self: Arc<Self>) {
        let mut events = self.services.events.subscribe();
        let (mut running, mut graphs) = (JoinSet::new(), HashMap::new());
        loop {
            let owed = self.services.store.transact(|tx| owed::oldest(tx)).await;
            for owed in or_warn("reading the hooks that are owed", owed) {
                if !graphs.values().any(|id| *id == owed.graph_id) {
                    let graph_id = owed.graph_id.clone();
                    graphs.insert(running.spawn(self.clone().run_first(owed)).id(), graph_id);
                }
            }
            tokio::select! {
                () = hooks_owed(&mut events) => {}
                Some(ended) = running.join_next_with_id() => {
                    let (task, outcome) = ended.unwrap_or_else(|bug| (bug.id(), Err(bug.into())));
                    graphs.remove(&task);
                    if let Err(cause) = outcome {
                        tracing::warn!("a hook's progress was not stored: {cause:#}");
                        // At once it would only fail again, as on a full disk.
                        tokio::time::sleep(STORE_RETRY).await;
                    }
                }
            }
        }
    }

    async fn run_first(self: Arc<Self>, mut owed: Owed) -> Result<()> {
        let hook = owed.debt.hooks.front().context("no hook is owed")?.clone();
        let fresh = || Attempt { id: id::new(), started_at: Timestamp::now(), agent: None };
        let errand =
            Errand::new(&self.services, owed.debt.attempt.get_or_insert_with(fresh).id.clone());
        let outcome = match hook.mode() {
            HookMode::Command => self.run_command(&owed, &hook, &errand).await.map(Some),
            HookMode::Agent => self.run_agent(&mut owed, &hook, &errand).await,
            HookMode::Interactive => self.prompt_session(&owed, &hook).await.map(|()| None),
            HookMode::Graph => self.launch_graph(&owed, &hook).await.map(Some),
        };
        let graph_id = owed.graph_id.clone();
        let failed = |cause| Some(Outcome { error: Some(format!("{cause:#}")), output: "".into() });
        // With no outcome, the mode has stored how things stand.
        let outcome = outcome.unwrap_or_else(failed);
        let stored =
            self.services.store.transact(|tx| outcome.map(|it| record(tx, owed, it)).transpose());
        stored.await?;
        errand.clear().await?;
        self.engine.announce(&graph_id).await
    }

    async fn save(&self, owed: &Owed) -> Result<()> {
        let owed = owed.clone();
        self.services.store.transact(move |tx| owed::save(tx, &owed)).await
    }
}

async fn hooks_owed(events: &mut Receiver<Arc<Event>>) {
    while let Ok(event) = events.recv().await {
        if matches!(&*event, Event::GraphChanged { item } if item.hooks_pending) {
            return;
        }
    }
}

/// Logs the first hook, and owes it no more.
fn record(db: &Connection, mut owed: Owed, Outcome { error, output }: Outcome) -> Result<()> {
    let debt = &mut owed.debt;
    let config = debt.hooks.pop_front().context("no hook is owed")?;
    let (event, mode, ended_at) = (debt.occasion.event, config.mode(), Timestamp::now());
    let started_at = debt.attempt.take().map_or(ended_at, |attempt| attempt.started_at);
    debt.passed_over.clear();
    let message = match &error {
        Some(error) => format!("{event}: the {mode} hook failed: {error}"),
        None => format!("{event}: the {mode} hook ran"),
    };
    let ok = error.is_none();
    let firing = HookFiring { event, mode, ok, error, output, config, started_at, ended_at };
    let line = Line {
        spec_id: debt.occasion.spec_id.clone(),
        payload: Some(redact_json(serde_json::to_value(firing)?)),
        ..Line::new(LogKind::HookFired, message)
    };
    log::append(db, &owed.graph_id, line)?;
    owed::save(db, &owed)
}
