//! Watches a file or a folder, which need not exist, and tells of each file once it is quiet.
//!
//! The system's events only say where to look. What happened is read from the files themselves,
//! so a temporary file that comes and goes is nothing, and every way of saving is one change.

mod ledger;
mod scope;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use canopy_protocol::trigger::WatchEvent;
use jiff::Timestamp;
use notify::event::{ModifyKind, RenameMode};
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use self::ledger::Ledger;
use self::scope::Scope;

pub struct Request {
    /// An absolute path.
    pub path: PathBuf,
    pub recursive: bool,
    pub debounce: Duration,
    /// Files that were written after this, while nothing watched, are told of first.
    pub since: Timestamp,
    /// A folder whose own files are never told of. A `path` inside it is still watched.
    pub ignored: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub path: PathBuf,
    /// All that it counts as, the best description first.
    pub kinds: &'static [WatchEvent],
    /// It happened between these two times.
    pub written: Timestamp,
    pub heard: Timestamp,
}

impl Change {
    /// What it is to someone who wants these events. To want none is to want all.
    pub fn event_among(&self, wanted: &[WatchEvent]) -> Option<WatchEvent> {
        let wants_all = wanted.is_empty() || wanted.contains(&WatchEvent::All);
        self.kinds.iter().copied().find(|kind| wants_all || wanted.contains(kind))
    }
}

/// The watch ends when this is dropped.
pub struct FileWatch(Sender<Signal>);

enum Signal {
    Heard(notify::Result<notify::Event>, Timestamp),
    Stop,
}

impl FileWatch {
    /// `deliver` is called on another thread. An error is the last thing that it is given.
    pub fn start(request: Request, deliver: impl Fn(Result<Vec<Change>>) + Send + 'static) -> Self {
        let (sender, signals) = mpsc::channel();
        let forward = sender.clone();
        std::thread::spawn(move || {
            let followed = Follower::start(request, forward)
                .and_then(|follower| follower.follow(&signals, |changes| deliver(Ok(changes))));
            followed.unwrap_or_else(|cause| deliver(Err(cause)));
        });
        Self(sender)
    }
}

impl Drop for FileWatch {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}

struct Follower {
    scope: Scope,
    watcher: RecommendedWatcher,
    /// The folder that the system watches: the path itself, or the nearest one above it.
    anchor: PathBuf,
    ledger: Ledger,
}

impl Follower {
    fn start(request: Request, forward: Sender<Signal>) -> Result<Self> {
        let hear = move |event| _ = forward.send(Signal::Heard(event, Timestamp::now()));
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(hear, config.with_follow_symlinks(false))?;
        let scope = Scope::new(&request);
        let ledger = Ledger::new(scope.clone(), request.debounce);
        let mut follower = Self { scope, watcher, anchor: PathBuf::new(), ledger };
        follower.cast_anchor()?;
        follower.ledger.catch_up(request.since)?;
        Ok(follower)
    }

    fn follow(mut self, signals: &Receiver<Signal>, deliver: impl Fn(Vec<Change>)) -> Result<()> {
        loop {
            let first = match self.ledger.next_due() {
                Some(due) => signals.recv_timeout(due.saturating_duration_since(Instant::now())),
                None => signals.recv().map_err(RecvTimeoutError::from),
            };
            for signal in first.into_iter().chain(signals.try_iter().take(10_000)) {
                let Signal::Heard(event, heard) = signal else { return Ok(()) };
                match event {
                    Ok(event) => self.hear(&event, heard)?,
                    Err(cause) if is_gone(&cause) => {}
                    Err(cause) => return Err(cause.into()),
                }
            }
            let changes = self.ledger.settle();
            if !changes.is_empty() {
                deliver(changes);
            }
        }
    }

    fn hear(&mut self, event: &notify::Event, heard: Timestamp) -> Result<()> {
        let root = self.scope.root.clone();
        let renamed = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let reshapes = renamed || event.kind.is_create() || event.kind.is_remove();
        let moves_anchor = |path: &PathBuf| {
            root.starts_with(path) && (*path == self.anchor || nearest_folder(&root) != self.anchor)
        };
        if event.need_rescan() || (reshapes && event.paths.iter().any(moves_anchor)) {
            self.cast_anchor()?;
            self.ledger.look_at(&root, false, heard)?;
        }
        if reshapes && self.scope.recursive && event.paths.iter().any(|path| path.is_dir()) {
            // The watcher tells of a new folder before it watches it, and answers only afterwards.
            // A file that was written between our look and that watch would be missed.
            self.watcher.watched_paths()?;
        }
        for path in &event.paths {
            self.ledger.look_at(path, renamed, heard)?;
        }
        if let (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), [from, to]) =
            (event.kind, event.paths.as_slice())
        {
            self.ledger.note_rename(from, to);
        }
        Ok(())
    }

    /// Goes on until no folder has come or gone meanwhile, as they do under `mkdir -p`.
    fn cast_anchor(&mut self) -> Result<()> {
        loop {
            // The system has already dropped the watch of a folder that is gone.
            let _ = self.watcher.unwatch(&self.anchor);
            self.anchor = nearest_folder(&self.scope.root).to_owned();
            let mode = match self.scope.recursive && self.anchor == self.scope.root {
                true => RecursiveMode::Recursive,
                false => RecursiveMode::NonRecursive,
            };
            match self.watcher.watch(&self.anchor, mode) {
                Ok(()) if self.anchor == nearest_folder(&self.scope.root) => return Ok(()),
                Err(cause) if !is_gone(&cause) => return Err(cause.into()),
                _ => {}
            }
        }
    }
}

fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("/"))
}

fn is_gone(cause: &notify::Error) -> bool {
    match &cause.kind {
        notify::ErrorKind::Io(cause) => cause.kind() == std::io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}

#[cfg(test)]
mod tests;
