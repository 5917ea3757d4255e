//! One pass of cleaning: how old a thing must be, and the account of what went.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::clean::{Cleaned, Removed, Spared, Stale};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;

use super::files;
use crate::dispatch::Services;
use crate::process::Environment;
use crate::wording::counted;

pub struct Sweep<'a> {
    pub services: &'a Services,
    /// What was last changed before this is old.
    pub cutoff: Timestamp,
    pub dry_run: bool,
    pub hard: bool,
    pub env: Environment,
    /// The folders that sessions are in.
    pub inhabited: Vec<PathBuf>,
    pub report: Cleaned,
}

pub fn days_ago(days: u32) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days))
}

impl<'a> Sweep<'a> {
    pub fn new(
        services: &'a Services,
        days: u32,
        dry_run: bool,
        hard: bool,
        env: Environment,
    ) -> Self {
        let (inhabited, report) = Default::default();
        Self { services, cutoff: days_ago(days), dry_run, hard, env, inhabited, report }
    }

    /// A step that fails holds up no other.
    pub fn note(&mut self, outcome: Result<()>) {
        self.report.failures.extend(outcome.err().map(|cause| format!("{cause:#}")));
    }

    pub fn removed(&mut self, kind: Stale, what: String, bytes: u64) {
        self.report.removed.push(Removed { kind, what, bytes });
    }

    pub fn kept(&mut self, what: impl ToString, why: impl ToString) {
        self.report.kept.push(Spared { what: what.to_string(), why: why.to_string() });
    }

    pub fn has_session_in(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().unwrap_or(folder.into());
        self.inhabited.iter().any(|it| it.starts_with(folder) || it.starts_with(&real))
    }

    /// Removes those of `paths` that are old, and accounts for them in one line.
    pub async fn remove_old(&mut self, kind: Stale, noun: &str, paths: Vec<PathBuf>) {
        let (mut count, mut bytes) = (0, 0);
        for (path, size) in files::older_than(self.cutoff, paths).await {
            match self.remove(path).await {
                Ok(()) => (count, bytes) = (count + 1, bytes + size),
                failed => self.note(failed),
            }
        }
        if count > 0 {
            self.removed(kind, counted(count, noun), bytes);
        }
    }

    pub async fn remove(&self, path: PathBuf) -> Result<()> {
        if self.dry_run { Ok(()) } else { files::remove(path).await }
    }

    /// Runs `work` in a transaction, which a dry run takes back, and counts the rows it changed.
    pub async fn change<T, W>(&mut self, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&Connection) -> Result<T> + Send + 'static,
    {
        let dry_run = self.dry_run;
        let changed = self.services.store.with_connection(move |db| {
            let (before, transaction) = (db.total_changes(), db.transaction()?);
            let value = work(&transaction)?;
            let rows = transaction.total_changes() - before;
            if dry_run {
                transaction.rollback()?
            } else {
                transaction.commit()?
            }
            Ok((value, rows))
        });
        let (value, rows) = changed.await?;
        self.report.rows += rows;
        Ok(value)
    }
}
