//! The one thread that writes the index. It runs at low priority, and sleeps until it is told.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use canopy_protocol::Event;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::index::IndexFile;
use super::meter::Meter;
use super::model::Models;
use super::pass::Writer;
use super::walk::Extent;
use crate::dispatch::Services;
use crate::process;

/// Changes are taken up once there has been none for this long, or after `LONGEST_WAIT`.
const QUIET: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// What the thread and the requests both see.
pub struct Shared {
    pub services: Arc<Services>,
    pub file: IndexFile,
    pub meter: Arc<Meter>,
    pub models: Models,
    pub folders: Mutex<Vec<PathBuf>>,
    /// Why the index is behind, by folder. With no folder, it is the index itself.
    pub troubles: Mutex<BTreeMap<Option<PathBuf>, String>>,
    pub files_read: AtomicUsize,
    /// Work that was asked for before this last grew is given up.
    pub interruptions: AtomicU64,
}

pub enum Job {
    Update(Extent),
    /// Everything, and the skipped files again.
    Backfill,
    Embed,
    Compact,
    Purge,
    /// Starts or stops the watcher, as the settings now have it.
    FollowSettings,
}

pub enum Message {
    /// With the count of interruptions at the time.
    Asked(Job, u64, oneshot::Sender<Result<()>>),
    Changed(PathBuf),
}

#[derive(Clone)]
pub struct Indexer {
    pub shared: Arc<Shared>,
    messages: Sender<Message>,
}

impl Indexer {
    /// It ends once the index can be read.
    pub async fn start(services: Arc<Services>, folders: Vec<PathBuf>) -> Result<Self> {
        let meter = Arc::new(Meter::new(services.events.clone()));
        let shared = Arc::new(Shared {
            file: IndexFile::new(services.home.join("rag.db")),
            models: Models::new(services.clone(), meter.clone()),
            services,
            meter,
            folders: Mutex::new(folders),
            troubles: Mutex::default(),
            files_read: AtomicUsize::default(),
            interruptions: AtomicU64::default(),
        });
        let ((messages, queue), (tell, opened)) = (mpsc::channel(), oneshot::channel());
        let (own, changes) = (shared.clone(), messages.clone());
        std::thread::Builder::new().name("indexer".into()).spawn(move || {
            process::lower_thread_priority();
            match Writer::open(own, changes) {
                Ok(writer) if tell.is_closed() => drop(writer),
                Ok(writer) => {
                    let _ = tell.send(Ok(()));
                    serve(writer, &queue);
                }
                Err(cause) => drop(tell.send(Err(cause))),
            }
        })?;
        opened.await?.map(|()| Self { shared, messages })
    }

    /// Jobs are done in the order of these calls, whether or not the result is awaited.
    pub fn ask(&self, job: Job) -> impl Future<Output = Result<()>> + use<> {
        let (done, outcome) = oneshot::channel();
        let interruptions = self.shared.interruptions.load(Ordering::Relaxed);
        let _ = self.messages.send(Message::Asked(job, interruptions, done));
        async { outcome.await.context("the indexer failed; see `canopy daemon logs`")? }
    }

    /// Stops the reading and embedding that have been asked for so far.
    pub fn interrupt(&self) {
        self.shared.interruptions.fetch_add(1, Ordering::Relaxed);
    }
}

fn serve(mut writer: Writer, queue: &Receiver<Message>) {
    let (mut changed, mut since) = (Extent::default(), None::<Instant>);
    loop {
        let next = match since.map(|since| LONGEST_WAIT.checked_sub(since.elapsed())) {
            None => queue.recv().map_err(RecvTimeoutError::from),
            Some(Some(left)) => queue.recv_timeout(left.min(QUIET)),
            Some(None) => Err(RecvTimeoutError::Timeout),
        };
        match next {
            Ok(Message::Changed(path)) => {
                changed.0.insert(path);
                since.get_or_insert_with(Instant::now);
            }
            Ok(Message::Asked(job, interruptions, done)) => {
                let _ = done.send(perform(&mut writer, job, interruptions));
            }
            Err(RecvTimeoutError::Timeout) => {
                let interruptions = writer.shared.interruptions.load(Ordering::Relaxed);
                let _ =
                    perform(&mut writer, Job::Update(std::mem::take(&mut changed)), interruptions);
                since = None;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// A failure stays in the report until the index is next written.
fn perform(writer: &mut Writer, job: Job, interruptions: u64) -> Result<()> {
    let shared = writer.shared.clone();
    let before = shared.troubles.lock().clone();
    let outcome = writer.perform(job, interruptions);
    let mut troubles = shared.troubles.lock();
    match &outcome {
        Ok(true) => drop(troubles.remove(&None)),
        Err(cause) if cause.is::<rusqlite::Error>() => {
            let advice = "make room, or run `canopy rag purge` and `canopy rag backfill`";
            troubles.insert(None, format!("the index cannot be written: {cause}; {advice}"));
        }
        _ => {}
    }
    if !matches!(outcome, Ok(false)) || *troubles != before {
        shared.services.events.publish(Event::RagChanged);
    }
    outcome.map(drop)
}
