//! What starts a graph by itself, and the hooks that follow its events.
//!
//! Each job is a task that looks at what is stored, does what is due, and sleeps until a graph
//! changes or a time comes. A new daemon therefore goes on from wherever the last one was.

mod appointments;
mod arming;
mod arrivals;
pub mod background;
mod firings;
mod hooks;
mod scheduling;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind};
use canopy_protocol::{Error, ErrorCode, Event};
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::Notify;
use tokio::sync::broadcast::Receiver;

use self::appointments::Purpose;
pub use self::arming::{arm_now, in_force, watch_fault};
pub use self::firings::{holds_back, next_due};
pub use self::scheduling::{continue_time, graph_meant};
use crate::clock;
use crate::dispatch::{Routes, Services};
use crate::graph::{Engine, log};
use crate::process::Environment;
use crate::sandbox::Sandboxes;
use crate::session::Sessions;

pub const SCHEMA: &str = include_str!("schema.sql");

pub struct Triggers {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
    sandboxes: Arc<Sandboxes>,
    /// Of those who made the appointments, by graph. It is never stored.
    environments: Mutex<HashMap<(String, Purpose), Environment>>,
    rescheduled: Notify,
    /// Held from a background agent's firing to its launch, so that two cannot both find it idle.
    firing_background: tokio::sync::Mutex<()>,
}

impl Triggers {
    pub async fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
        sandboxes: Arc<Sandboxes>,
    ) -> Result<Arc<Self>> {
        let (environments, rescheduled, firing_background) = Default::default();
        let triggers = Arc::new(Self {
            services,
            engine,
            sessions,
            sandboxes,
            environments,
            rescheduled,
            firing_background,
        });
        or_warn("clearing stray hooks and probes", triggers.clear_stray_errands().await);
        tokio::spawn(triggers.clone().follow_triggers());
        tokio::spawn(triggers.clone().keep_appointments());
        tokio::spawn(triggers.clone().run_hooks());
        Ok(triggers)
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::schedule_autorun).node_tool();
        routes.add(self, Self::schedule_continue);
        routes.add(self, Self::schedule_run);
    }

    /// Runs `work` with a graph's id in one transaction, then tells every client.
    async fn change<T, W>(&self, graph_id: &str, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&Connection, &str) -> Result<T> + Send + 'static,
    {
        let id = graph_id.to_owned();
        let outcome = self.services.store.transact(move |tx| work(tx, &id)).await?;
        self.engine.announce(graph_id).await.map(|()| outcome)
    }
}

/// The graph of each appointment, and the queue that it names.
pub fn booked(db: &Connection) -> Result<Vec<(String, Option<String>)>> {
    let all = appointments::all(db)?.into_iter();
    Ok(all.map(|it| (it.graph_id, it.run.and_then(|run| run.queue_id))).collect())
}

/// For a restored database: what fell due since the backup has been seen to, or is too late.
pub fn forget_the_past(db: &Connection) -> Result<()> {
    db.execute_batch("DELETE FROM firings; DELETE FROM armed_triggers")?;
    for past in appointments::all(db)?.iter().filter(|it| it.due <= Timestamp::now()) {
        appointments::cancel(db, &past.graph_id, past.purpose)?;
    }
    Ok(())
}

/// Ends when a graph is edited or is seen to stand still, or when events were missed.
async fn graph_at_rest(events: &mut Receiver<Arc<Event>>) {
    while let Ok(event) = events.recv().await {
        match &*event {
            Event::GraphEdited { .. } => return,
            Event::GraphChanged { item } if item.status != GraphStatus::Running => return,
            _ => {}
        }
    }
}

async fn alarm(due: Option<Timestamp>) {
    match due {
        Some(due) => clock::sleep_until(due).await,
        None => std::future::pending().await,
    }
}

/// A failed look is made again at the next change.
fn or_warn<T: Default>(job: &str, outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|cause| {
        tracing::warn!("{job} failed: {cause:#}");
        T::default()
    })
}

fn warn(db: &Connection, graph_id: &str, message: String) -> Result<()> {
    log::append(db, graph_id, log::Line::new(LogKind::Warning, message))
}

/// Whether a launch that was tried at this time took place.
fn has_started_since(db: &Connection, graph_id: &str, tried_at: Option<Timestamp>) -> Result<bool> {
    let Some(tried_at) = tried_at else { return Ok(false) };
    let starts = log::latest(db, graph_id, &[LogKind::GraphStarted, LogKind::GraphResumed], 1)?;
    Ok(starts.iter().any(|start| start.created_at >= tried_at))
}

/// Whether a launch was refused only because another graph has its folder or queue.
fn is_busy(refusal: &anyhow::Error) -> bool {
    refusal.downcast_ref::<Error>().is_some_and(|error| error.code == ErrorCode::Busy)
}

/// A path as a person wrote it: from `~`, from the root, or from `folder`.
fn whole_path(written: &str, folder: &Path) -> PathBuf {
    folder.join(crate::home::expand(written, std::env::home_dir())).components().collect()
}
