//! Choosing the folders, and looking after their index.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use canopy_protocol::rag::{
    AddFolder, Backfill, CompactIndex, GetIndexReport, IndexReport, PurgeIndex, RemoveFolder,
};
use canopy_protocol::{Error, Event};
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::indexer::{Indexer, Job};
use super::walk::Extent;
use super::{Rag, notes};
use crate::dispatch::Call;

impl Rag {
    pub(super) async fn add(
        self: Arc<Self>,
        call: Call,
        request: AddFolder,
    ) -> Result<IndexReport> {
        let (path, folder) = (&request.path, tokio::fs::canonicalize(&request.path).await);
        let folder = folder.ok().filter(|_| Path::new(path).is_absolute());
        let folder = folder
            .context(Error::not_found(format!("there is no folder {path}; check the path")))?;
        ensure!(
            tokio::fs::metadata(&folder).await?.is_dir(),
            Error::bad_request(format!("{path} is a file; add the folder that it is in"))
        );
        let name =
            folder.to_str().context(Error::bad_request("its path is not UTF-8; rename it"))?;
        self.change_folders("INSERT OR IGNORE INTO rag_folders VALUES (?)", name.into()).await?;
        self.index(&call, Job::Update(Extent::of(folder))).await
    }

    pub(super) async fn remove(
        self: Arc<Self>,
        _: Call,
        request: RemoveFolder,
    ) -> Result<IndexReport> {
        let path = &request.path;
        let folder =
            tokio::fs::canonicalize(path).await.unwrap_or(Path::new(path).components().collect());
        let delete = "DELETE FROM rag_folders WHERE path = ?";
        ensure!(
            self.change_folders(delete, folder.display().to_string()).await?,
            Error::not_found(format!(
                "{path} was not added; `canopy rag report` lists those that were"
            ))
        );
        let indexer = self.indexer().await?;
        indexer.interrupt();
        indexer.ask(Job::Update(Extent::everything())).await?;
        self.describe(indexer).await
    }

    pub(super) async fn backfill(self: Arc<Self>, call: Call, _: Backfill) -> Result<IndexReport> {
        self.indexer().await?.shared.models.release_finished();
        self.index(&call, Job::Backfill).await
    }

    pub(super) async fn compact(self: Arc<Self>, _: Call, _: CompactIndex) -> Result<IndexReport> {
        let indexer = self.indexer().await?;
        indexer.ask(Job::Compact).await?;
        self.describe(indexer).await
    }

    pub(super) async fn purge(self: Arc<Self>, _: Call, _: PurgeIndex) -> Result<IndexReport> {
        let indexer = self.indexer().await?;
        indexer.interrupt();
        indexer.ask(Job::Purge).await?;
        self.describe(indexer).await
    }

    pub(super) async fn report(self: Arc<Self>, _: Call, _: GetIndexReport) -> Result<IndexReport> {
        let indexer = self.indexer().await?;
        self.let_catch_up(indexer).await;
        self.describe(indexer).await
    }

    /// Tells whether the statement changed anything.
    async fn change_folders(&self, statement: &'static str, path: String) -> Result<bool> {
        let indexer = self.indexer().await?;
        let change =
            move |db: &rusqlite::Transaction| Ok((db.execute(statement, [path])?, all(db)?));
        let (changed, folders) = self.services.store.transact(change).await?;
        *indexer.shared.folders.lock() = folders;
        self.services.events.publish(Event::RagChanged);
        Ok(changed > 0)
    }

    /// Ends when the job is done, and its passages have their vectors.
    async fn index(&self, call: &Call, job: Job) -> Result<IndexReport> {
        let indexer = self.indexer().await?;
        self.prepare_model(call, indexer);
        indexer.ask(job).await?;
        indexer.shared.models.settled().await;
        indexer.ask(Job::Embed).await?;
        self.describe(indexer).await
    }

    async fn describe(&self, indexer: &Indexer) -> Result<IndexReport> {
        let notes = self.services.store.transact(|db| notes::count(db)).await?;
        let shared = indexer.shared.clone();
        spawn_blocking(move || {
            let folders = shared.folders.lock().iter().map(|it| it.display().to_string()).collect();
            // Read first, so that a report with no progress has the finished counts.
            let progress = shared.meter.current();
            let counts = shared.file.read(|index| index.report(folders))?;
            let troubles = shared.troubles.lock().values().cloned().collect();
            Ok(IndexReport {
                notes,
                bytes: shared.file.bytes(),
                files_read: shared.files_read.load(Ordering::Relaxed),
                auto_index: shared.services.config.current().rag_auto_index,
                model: shared.models.name(),
                model_trouble: shared.models.trouble(),
                troubles,
                progress,
                ..counts
            })
        })
        .await?
    }
}

pub fn all(db: &Connection) -> Result<Vec<PathBuf>> {
    let mut query = db.prepare("SELECT path FROM rag_folders ORDER BY path")?;
    let paths = query.query_map([], |row| row.get::<_, String>(0).map(PathBuf::from))?;
    Ok(paths.collect::<Result<_, _>>()?)
}
