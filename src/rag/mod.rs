//! Document search. Until its first request it has no thread, no watch and no open file.

mod document;
mod folders;
mod index;
mod indexer;
mod meter;
mod model;
mod notebook;
mod notes;
mod pass;
mod passages;
pub mod pdf;
mod ranking;
mod searching;
mod walk;
mod watcher;
mod words;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::Role;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};

use crate::dispatch::{Call, Routes, Services};
use crate::session::Sessions;
use indexer::{Indexer, Job};
use model::ENDPOINT_VARIABLE;

pub const SCHEMA: &str = include_str!("schema.sql");

/// How long answers wait for an index that has just been opened, or for a model that is new.
const CATCHING_UP: Duration = Duration::from_secs(3);

pub struct Rag {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    indexer: OnceCell<Indexer>,
    catching_up_until: Mutex<Instant>,
    notebook: Arc<tokio::sync::Mutex<searching::HeldNotebook>>,
    /// Grows when a note is stored or deleted.
    notes_version: AtomicU64,
}

impl Rag {
    pub fn start(services: Arc<Services>, sessions: Arc<Sessions>) -> Arc<Self> {
        Arc::new(Self {
            services,
            sessions,
            indexer: OnceCell::new(),
            catching_up_until: Mutex::new(Instant::now()),
            notebook: Arc::default(),
            notes_version: AtomicU64::default(),
        })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::search);
        routes.add(self, Self::send);
        routes.add(self, Self::remember);
        routes.assess(self, Self::assess_remembering);
        routes.add(self, Self::forget);
        routes.assess(self, Self::assess_forgetting);
        routes.add(self, Self::list_notes);
        routes.add(self, Self::add);
        routes.add(self, Self::remove);
        routes.add(self, Self::report);
        routes.add(self, Self::backfill);
        routes.add(self, Self::compact);
        routes.add(self, Self::purge);
    }

    async fn indexer(&self) -> Result<&Indexer> {
        self.indexer.get_or_try_init(|| self.wake()).await
    }

    /// With auto-index on, the indexer begins with what changed while nothing watched.
    async fn wake(&self) -> Result<Indexer> {
        let mut settings = self.services.config.subscribe();
        let folders = self.services.store.transact(|db| folders::all(db)).await?;
        let indexer = Indexer::start(self.services.clone(), folders).await?;
        drop(indexer.ask(Job::FollowSettings));
        *self.catching_up_until.lock() = Instant::now() + CATCHING_UP;
        let follower = indexer.clone();
        tokio::spawn(async move {
            while settings.changed().await.is_ok() {
                follower.shared.models.release_outdated();
                drop(follower.ask(Job::FollowSettings));
            }
        });
        Ok(indexer)
    }

    fn prepare_model(&self, call: &Call, indexer: &Indexer) {
        // An agent does not choose where a model comes from.
        let given = call.given_environment().filter(|_| call.caller.role == Role::Owner);
        let endpoint = given.and_then(|mut env| env.remove(ENDPOINT_VARIABLE));
        let endpoint = endpoint.or_else(|| std::env::var(ENDPOINT_VARIABLE).ok());
        let embedder = indexer.clone();
        let then = move || drop(embedder.ask(Job::Embed));
        if indexer.shared.models.prepare(endpoint.filter(|it| !it.is_empty()), then) {
            *self.catching_up_until.lock() = Instant::now() + CATCHING_UP;
        }
    }

    async fn let_catch_up(&self, indexer: &Indexer) {
        let until = *self.catching_up_until.lock();
        let caught_up = async {
            indexer.shared.models.settled().await;
            indexer.ask(Job::Embed).await
        };
        if Instant::now() < until && timeout_at(until, caught_up).await.is_ok() {
            *self.catching_up_until.lock() = Instant::now();
        }
    }
}

#[cfg(test)]
mod tests;
