//! The indexer's work: makes the index agree with the files, reading only those that differ.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::rag::Stage;

use super::document;
use super::index::{Entry, Index};
use super::indexer::{Job, Message, Shared};
use super::walk::{self, Extent, Listing};
use super::watcher::Watcher;

/// What has been read is written, and so can be found, after this many files or this long.
const BATCH: usize = 256;
const BATCH_TIME: Duration = Duration::from_millis(100);

pub struct Writer {
    pub shared: Arc<Shared>,
    index: Index,
    watcher: Option<Watcher>,
    changes: Sender<Message>,
    canopy_home: PathBuf,
    /// Their count when the job at hand was asked for.
    interruptions: u64,
}

impl Writer {
    pub fn open(shared: Arc<Shared>, changes: Sender<Message>) -> Result<Self> {
        let (index, canopy_home) =
            (shared.file.open()?, shared.services.home.path().canonicalize()?);
        Ok(Self { shared, index, watcher: None, changes, canopy_home, interruptions: 0 })
    }

    /// Tells whether the index has changed.
    pub fn perform(&mut self, job: Job, interruptions: u64) -> Result<bool> {
        self.interruptions = interruptions;
        match job {
            Job::Update(extent) => self.update(extent),
            Job::Backfill => {
                self.index.forget_skipped()?;
                self.update(Extent::everything()).map(|_| true)
            }
            Job::Embed => self.embed(),
            Job::Compact => self.index.compact(self.shared.models.name().is_some()).map(|()| true),
            Job::Purge => {
                // The file is closed before it is removed.
                self.index = Index::in_memory()?;
                self.index = self.shared.file.replace()?;
                let roots = self.shared.folders.lock().clone();
                for root in roots {
                    self.note_trouble(&root, "was purged; `canopy rag backfill` reads it again");
                }
                Ok(true)
            }
            Job::FollowSettings if !self.should_watch() => {
                self.watcher = None;
                Ok(false)
            }
            Job::FollowSettings if self.watcher.is_none() => self.update(Extent::everything()),
            Job::FollowSettings => Ok(false),
        }
    }

    fn should_watch(&self) -> bool {
        self.shared.services.config.current().rag_auto_index
            && !self.shared.folders.lock().is_empty()
    }

    fn update(&mut self, mut extent: Extent) -> Result<bool> {
        let roots = self.shared.folders.lock().clone();
        // Nothing is known of a folder that was in trouble.
        let troubled = Vec::from_iter(self.shared.troubles.lock().keys().flatten().cloned());
        extent.0.extend(Vec::from_iter(troubled.into_iter().filter(|root| extent.touches(root))));
        self.shared
            .troubles
            .lock()
            .retain(|root, _| !root.as_ref().is_some_and(|it| extent.holds(it)));
        self.watcher = self.watcher.take().filter(|_| self.should_watch());
        self.watcher.iter_mut().for_each(|watcher| watcher.release(&extent));

        let mut gone = HashMap::new();
        for path in &extent.0 {
            gone.extend(self.index.stamps_under(path)?);
        }
        let mut present = BTreeMap::new();
        for root in roots.iter().filter(|root| extent.touches(root)) {
            match self.list(root, &extent) {
                Ok(listing) => present.extend(listing),
                Err(cause) => {
                    self.note_trouble(root, &format!("is not kept up to date: {cause:#}"));
                    gone.retain(|path, _| !Path::new(path).starts_with(root));
                }
            }
        }
        present.retain(|path, stamp| gone.remove(&*path.to_string_lossy()).as_ref() != Some(stamp));
        let has_changed = !gone.is_empty() || !present.is_empty();
        self.index.remove(&Vec::from_iter(gone.into_keys()))?;
        self.read(present)?;
        Ok(self.embed()? || has_changed)
    }

    /// Lists again until every folder was watched before it was listed.
    fn list(&mut self, root: &Path, extent: &Extent) -> Result<Vec<(PathBuf, String)>> {
        loop {
            let Listing { documents, folders } = match root.is_dir() {
                true => walk::list(root, extent, &self.canopy_home).inspect_err(|_| {
                    // So that mending the rules is heard of.
                    let _ = self.watch(vec![root.into(), root.join(walk::PROJECT_FOLDER)]);
                })?,
                false => {
                    self.note_trouble(root, "is gone; bring it back, or run `canopy rag remove`");
                    let above = root.ancestors().find(|folder| folder.is_dir());
                    Listing {
                        documents: Vec::new(),
                        folders: above.into_iter().map(Into::into).collect(),
                    }
                }
            };
            match self.watch(folders) {
                Ok(true) => continue,
                Ok(false) => {}
                Err(cause) => self.note_trouble(root, &format!("is not watched: {cause:#}")),
            }
            return Ok(documents);
        }
    }

    fn watch(&mut self, folders: Vec<PathBuf>) -> Result<bool> {
        if self.watcher.is_none() && self.should_watch() {
            let changes = self.changes.clone();
            self.watcher =
                Some(Watcher::start(move |path| _ = changes.send(Message::Changed(path)))?);
        }
        self.watcher.as_mut().map_or(Ok(false), |watcher| watcher.cover(folders))
    }

    fn note_trouble(&self, root: &Path, trouble: &str) {
        self.shared
            .troubles
            .lock()
            .insert(Some(root.into()), format!("{} {trouble}", root.display()));
    }

    /// The files come with their stamps, taken before they are read, so no change is missed.
    fn read(&mut self, files: BTreeMap<PathBuf, String>) -> Result<()> {
        let shared = self.shared.clone();
        let (gauge, total) = (shared.meter.gauge(Stage::Indexing), files.len());
        let mut files = files.into_iter();
        while files.len() > 0 {
            self.ensure_wanted()?;
            gauge.show((total - files.len()) as u64, total as u64);
            let (mut batch, began) = (Vec::new(), Instant::now());
            while batch.len() < BATCH
                && (batch.is_empty() || began.elapsed() < BATCH_TIME)
                && let Some((path, stamp)) = files.next()
            {
                let passages = document::read(&path, &shared.services);
                batch.push(Entry { path: path.to_string_lossy().into(), stamp, passages });
            }
            shared.files_read.fetch_add(batch.len(), Ordering::Relaxed);
            self.index.put(&batch)?;
        }
        if total > BATCH { self.index.empty_log() } else { Ok(()) }
    }

    fn embed(&mut self) -> Result<bool> {
        let shared = self.shared.clone();
        let Some(model) = shared.models.ready() else { return Ok(false) };
        let (gauge, total) = (shared.meter.gauge(Stage::Embedding), self.index.adopt(&model)?);
        for done in (0..total).step_by(BATCH) {
            self.ensure_wanted()?;
            gauge.show(done as u64, total as u64);
            self.index.embed(&model, BATCH)?;
        }
        Ok(total > 0)
    }

    fn ensure_wanted(&self) -> Result<()> {
        ensure!(
            self.shared.interruptions.load(Ordering::Relaxed) == self.interruptions,
            Error::busy("indexing was stopped by a removal or a purge; see `canopy rag report`")
        );
        Ok(())
    }
}
