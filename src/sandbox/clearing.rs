//! What `clean` may know of sandboxes, and do to them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::Sandboxes;
use super::store::{self, Entry, Record};
use crate::process::Environment;

pub struct Footprint {
    pub id: String,
    /// The user's checkout.
    pub workdir: PathBuf,
    /// Those that exist.
    pub folders: Vec<PathBuf>,
    /// Its graph or its session may go on in it.
    pub is_wanted: bool,
}

impl Sandboxes {
    pub async fn footprints(&self) -> Result<Vec<Footprint>> {
        let footprint = |entry: Entry| Footprint {
            is_wanted: entry.is_wanted()
                || entry.record.session.as_ref().is_some_and(|own| self.sessions.exists(&own.id)),
            folders: entry.record.folders().map(|(_, it)| it).filter(|it| it.exists()).collect(),
            id: entry.record.id,
            workdir: entry.record.workdir,
        };
        Ok(self.entries().await?.into_iter().map(footprint).collect())
    }

    /// Removes one that holds no work. A refusal says why it stays.
    pub async fn clear(self: Arc<Self>, id: String, dry_run: bool, env: Environment) -> Result<()> {
        let work = self.alone(|desk| async move {
            let survey = desk.survey(&id, &env).await?;
            ensure!(
                survey.is_spent(),
                "it holds work that is not landed; use `canopy sandbox land {id}` or `discard`"
            );
            if dry_run { Ok(()) } else { desk.remove_if_spent(&survey).await }
        });
        work.await
    }
}

/// To be called when a ref has been deleted, so that no listing offers it.
pub fn forget_ref(db: &Connection, reference: &str) -> Result<()> {
    for Entry { record, .. } in store::all(db, &[])? {
        if record.saved.as_ref().is_some_and(|it| it.reference.as_deref() == Some(reference)) {
            store::save(db, &Record { saved: None, ..record })?;
        }
    }
    Ok(())
}

pub fn forget_project(db: &Connection, workdir: &Path) -> Result<()> {
    let entries = store::all(db, &[])?.into_iter();
    entries
        .filter(|it| it.record.workdir == workdir)
        .try_for_each(|it| store::remove(db, &it.record.id))
}
