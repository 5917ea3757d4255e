//! Small documents that must not depend on the database, or on room on the disk. Each is in the
//! keeper's memory for the next daemon, and in a file for the next boot.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::home::Home;
use crate::process::Processes;
use crate::scribe::{self, Scribe};

/// A change that an older Canopy would misread needs a new number.
const VERSION: u32 = 1;
const FOLDER: &str = "kept";
const KEY_PREFIX: &str = "kept/";

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    document: T,
}

#[derive(Clone)]
pub struct Kept {
    folder: PathBuf,
    processes: Processes,
    scribe: Scribe,
    runtime: tokio::runtime::Handle,
    /// `None` is to be removed. What cannot be written stays, and is tried with the next write.
    unwritten: Arc<Mutex<BTreeMap<String, Option<String>>>>,
}

impl Kept {
    pub fn start(home: &Home, processes: Processes) -> Result<Self> {
        Ok(Self {
            folder: home.join(FOLDER),
            processes,
            scribe: Scribe::start("kept", Duration::ZERO)?,
            runtime: tokio::runtime::Handle::current(),
            unwritten: Arc::default(),
        })
    }

    /// The names that start with `prefix`. It is for the daemon's start, and blocks.
    pub fn names(&self, prefix: &str) -> BTreeSet<String> {
        let (files, held) = (scribe::names_in(&self.folder), self.processes.recall_all(KEY_PREFIX));
        let written = files.iter().filter_map(|file| file.strip_suffix(".json"));
        let held = held.iter().filter_map(|(key, _)| key.strip_prefix(KEY_PREFIX));
        written.chain(held).filter(|name| name.starts_with(prefix)).map(Into::into).collect()
    }

    /// It is for the daemon's start, and blocks.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        let text = match (self.processes.recall(&key(name)), std::fs::read_to_string(&path)) {
            (Some(text), Ok(written)) if text == written => text,
            (Some(text), _) => {
                self.change(name, Some(text.clone()));
                text
            }
            (None, Err(cause)) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            (None, written) => written.with_context(|| unreadable(&path))?,
        };
        unpack(&text, &path).map(Some)
    }

    pub fn put(&self, name: &str, document: &impl Serialize) {
        match serde_json::to_string(&Envelope { version: VERSION, document }) {
            Ok(text) if self.processes.recall(&key(name)).as_ref() == Some(&text) => {}
            Ok(text) => self.change(name, Some(text)),
            Err(cause) => tracing::warn!("{name} cannot be kept: {cause}"),
        }
    }

    pub fn remove(&self, name: &str) {
        self.change(name, None);
    }

    /// Waits until the files have been written, or have failed to be.
    pub async fn flush(&self) {
        self.queue_writing();
        self.scribe.flush().await;
    }

    fn change(&self, name: &str, text: Option<String>) {
        self.unwritten.lock().insert(name.into(), text.clone());
        self.processes.remember(&key(name), text);
        self.queue_writing();
    }

    fn queue_writing(&self) {
        let kept = self.clone();
        self.scribe.queue(move || kept.write_all());
    }

    fn write_all(&self) {
        let batch = std::mem::take(&mut *self.unwritten.lock());
        for (name, text) in batch {
            let Some(contents) = &text else {
                // It may never have been written.
                let _ = std::fs::remove_file(self.path(&name));
                continue;
            };
            match scribe::replace(&self.path(&name), contents.as_bytes()) {
                // The next write does not wait for the disk.
                Ok(file) => drop(self.runtime.spawn_blocking(move || file.sync_all())),
                Err(cause) => {
                    tracing::debug!("{name} is kept only in memory: {cause}");
                    self.unwritten.lock().entry(name).or_insert(text);
                }
            }
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        file_in(&self.folder, name)
    }
}

/// A document as its file has it, for when no daemon runs.
pub fn as_written<T: DeserializeOwned>(home: &Home, name: &str) -> Result<Option<T>> {
    let path = file_in(&home.join(FOLDER), name);
    match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        written => unpack(&written.with_context(|| unreadable(&path))?, &path).map(Some),
    }
}

fn unpack<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let Envelope::<Value> { version, document } =
        serde_json::from_str(text).with_context(|| unreadable(path))?;
    ensure!(version <= VERSION, "{} is from a newer Canopy", path.display());
    serde_json::from_value(document).with_context(|| unreadable(path))
}

fn unreadable(path: &Path) -> String {
    format!("{} cannot be read", path.display())
}

fn file_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.json"))
}

fn key(name: &str) -> String {
    format!("{KEY_PREFIX}{name}")
}
