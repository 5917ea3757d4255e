//! Removing what is past its retention: when asked, and for logs every day.

mod files;
mod logs;
mod projects;
mod refs;
mod sweep;
mod worktrees;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::clean::{Clean, Cleaned, MAX_RETENTION_DAYS, Stale};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;

use super::restore;
use crate::clock;
use crate::config::Settings;
use crate::dispatch::{Call, Routes, Services};
use crate::process::Environment;
use crate::sandbox::Sandboxes;
use crate::session::Sessions;
use crate::shelf::Shelf;
use crate::store::{Trouble, beside};
use crate::thread::Threads;
use crate::wording::counted;
use sweep::Sweep;

pub struct Cleaner {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    sandboxes: Arc<Sandboxes>,
    threads: Arc<Threads>,
    shelf: Arc<Shelf>,
    sweeping: Mutex<()>,
}

impl Cleaner {
    pub fn start(
        services: Arc<Services>,
        sessions: Arc<Sessions>,
        sandboxes: Arc<Sandboxes>,
        threads: Arc<Threads>,
        shelf: Arc<Shelf>,
    ) -> Arc<Self> {
        let cleaner = Arc::new(Self {
            services,
            sessions,
            sandboxes,
            threads,
            shelf,
            sweeping: Mutex::default(),
        });
        tokio::spawn(cleaner.clone().enforce_retention());
        cleaner
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::clean);
    }

    async fn clean(self: Arc<Self>, call: Call, request: Clean) -> Result<Cleaned> {
        ensure!(
            request.older_than_days.is_none_or(|days| days <= MAX_RETENTION_DAYS),
            Error::bad_request(format!("give an age of 0 to {MAX_RETENTION_DAYS} days"))
        );
        // In a task of its own, so that a client that leaves cannot cut it short.
        tokio::spawn(async move { self.sweep_all(request, call.environment()).await }).await?
    }

    async fn sweep_all(&self, request: Clean, env: Environment) -> Result<Cleaned> {
        let _alone = self.sweeping.lock().await;
        self.refuse_if_damaged()?;
        if request.older_than_days.is_none() {
            self.refuse_if_unsure_of("clean.retention_days")?;
        }
        let (settings, home) = (self.services.config.current(), &self.services.home);
        let days = request.older_than_days.unwrap_or(settings.clean_retention_days);
        let event_days = request.older_than_days.unwrap_or(settings.graph_event_retention_days);
        let mut sweep = Sweep::new(&self.services, days, request.dry_run, request.hard, env);

        // Files go first: on a full disk, they make the room that deleting rows takes.
        sweep.remove_old(Stale::Upload, "upload", files::entries(home.join("uploads")).await).await;
        sweep.remove_old(Stale::Database, "replaced database file", restore::set_aside(home)).await;
        let outcome = sweep.shelved_files(&self.shelf).await;
        sweep.note(outcome);
        sweep.logs_and_events(event_days).await;
        let outcome = sweep.threads(&self.threads).await;
        sweep.note(outcome);

        let sessions = self.sessions.with_worktrees().await?;
        let now_in = |id: &str| Some(self.sessions.whereabouts(id).ok()?.0.workdir.into());
        sweep.inhabited = sessions.iter().filter_map(|(item, _)| now_in(&item.id)).collect();
        // Listed before worktrees go, so that what this sweep saves gets its full time.
        let refs = sweep.old_refs(&self.sandboxes).await?;
        // Deleting a ref or a worktree would make its demo look new.
        let demos = sweep.old_demos().await;
        sweep.worktrees(&self.sandboxes).await?;
        for (repo, saved) in refs {
            let outcome = sweep.saved_ref(&repo, saved).await;
            sweep.note(outcome);
        }
        sweep.demos(demos).await;
        sweep.lost_projects().await?;

        let is_worth_it = sweep.report.rows >= settings.reclaim_min_deleted_rows;
        if is_worth_it && !request.no_reclaim && !request.dry_run {
            let outcome = sweep.reclaim().await;
            sweep.note(outcome);
        }
        if self.services.store.trouble().borrow().is_some() {
            self.services.store.look_for_room().await?;
        }
        Ok(sweep.report)
    }

    /// What a damaged database does not list may well be in use.
    fn refuse_if_damaged(&self) -> Result<()> {
        let trouble = self.services.store.trouble().borrow().clone();
        match trouble {
            Some(damage @ Trouble::Damaged(_)) => bail!(Error::busy(damage.to_string())),
            _ => Ok(()),
        }
    }

    /// Whoever mistyped a retention may have meant a longer one.
    fn refuse_if_unsure_of(&self, retention: &str) -> Result<()> {
        self.services.config.ensure_valid(retention)?;
        self.services.config.ensure_valid("graph_event_retention_days")
    }

    async fn enforce_retention(self: Arc<Self>) {
        let mut settings = self.services.config.subscribe();
        let days_of = |it: &Arc<Settings>| (it.log_retention_days, it.graph_event_retention_days);
        while self.refuse_if_damaged().is_ok() {
            let days @ (log_days, event_days) = days_of(&settings.borrow());
            let alone = self.sweeping.lock().await;
            let mut sweep = Sweep::new(&self.services, log_days, false, false, Environment::new());
            match self.refuse_if_unsure_of("log_retention_days") {
                Ok(()) => sweep.logs_and_events(event_days).await,
                unsure => sweep.note(unsure),
            }
            drop(alone);
            for removed in &sweep.report.removed {
                tracing::info!("past its retention, and removed: {}", removed.what);
            }
            for failure in &sweep.report.failures {
                tracing::warn!("keeping to the retention settings: {failure}");
            }
            tokio::select! {
                () = clock::sleep_until(Timestamp::now() + SignedDuration::from_hours(24)) => {}
                Ok(()) = async { settings.wait_for(|it| days_of(it) != days).await.map(drop) } => {}
            }
        }
    }
}

impl Sweep<'_> {
    async fn shelved_files(&mut self, shelf: &Shelf) -> Result<()> {
        let old = shelf.remove_left_since(self.cutoff, self.dry_run).await?;
        if !old.is_empty() {
            let bytes = old.iter().map(|item| item.size).sum();
            self.removed(Stale::ShelvedFile, counted(old.len(), "shelved file"), bytes);
        }
        Ok(())
    }

    async fn threads(&mut self, threads: &Arc<Threads>) -> Result<()> {
        let old = threads.quiet_since(self.cutoff).await?;
        for thread in old.iter().filter(|_| !self.dry_run) {
            threads.remove(&thread.thread_id).await?;
        }
        if !old.is_empty() {
            self.report.rows += old.iter().map(|thread| thread.last_seq + 1).sum::<u64>();
            self.removed(Stale::Thread, counted(old.len(), "thread"), 0);
        }
        Ok(())
    }

    /// Rewrites the database without its free pages. Graphs wait meanwhile.
    async fn reclaim(&mut self) -> Result<()> {
        let database = self.services.home.database();
        let shrunk = self.services.store.with_connection(move |db| {
            let length = |suffix| beside(&database, suffix).metadata().map_or(0, |it| it.len());
            let before = length("") + length("-wal");
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
            Ok(before.saturating_sub(length("") + length("-wal")))
        });
        self.report.reclaimed_bytes = Some(shrunk.await?);
        Ok(())
    }
}
