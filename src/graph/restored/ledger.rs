//! A list of landings that is kept outside the database, so that it outlives a restore.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::backlog::Spec;
use crate::graph::graphs::Record;
use crate::home::{self, Home};
use crate::store::backup;

/// Keeps an entry from being added to a file that is being replaced.
static WRITING: Mutex<()> = Mutex::new(());

/// It is written before the branch moves, so only git can say that it took place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Landing {
    pub at: Timestamp,
    pub graph_id: String,
    pub spec_id: String,
    pub name: String,
    pub origin: Option<String>,
    pub workdir: PathBuf,
    /// `None` is the checkout's own.
    pub branch: Option<String>,
    pub base: String,
    pub head: String,
}

impl Landing {
    pub fn new(graph: &Record, spec: &Spec, base: &str, head: &str) -> Self {
        Self {
            at: Timestamp::now(),
            graph_id: graph.id.clone(),
            spec_id: spec.id.clone(),
            name: spec.name.clone(),
            origin: spec.origin.clone(),
            workdir: graph.workdir().to_owned(),
            branch: graph.worktree().map(|worktree| worktree.branch.clone()),
            base: base.into(),
            head: head.into(),
        }
    }
}

pub async fn add(home: &Home, landing: &Landing) -> Result<()> {
    let (folder, path, line) = (backup::folder(&home.database()), path(home), line(landing)?);
    let added = tokio::task::spawn_blocking(move || {
        let _alone = WRITING.lock();
        let write = || {
            home::create_private_folder(&folder)?;
            let mut file = File::options().create(true).append(true).mode(0o600).open(&path)?;
            file.write_all(line.as_bytes()).and_then(|()| file.sync_data())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    });
    added.await?
}

/// The oldest first. A line that a crash or a full disk cut short is passed over.
pub fn read(home: &Home) -> Result<Vec<Landing>> {
    let bytes = match fs::read(path(home)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path(home).display()))?,
    };
    Ok(bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect())
}

pub fn drop_before(home: &Home, oldest: Timestamp) -> Result<()> {
    let _alone = WRITING.lock();
    let (old, kept): (Vec<_>, _) = read(home)?.into_iter().partition(|it| it.at < oldest);
    if old.is_empty() {
        return Ok(());
    }
    home::replace_file(&path(home), kept.iter().map(line).collect::<Result<String>>()?.as_bytes())
}

/// The line break comes first, so that a torn entry does not spoil the next.
fn line(landing: &Landing) -> Result<String> {
    Ok(format!("\n{}", serde_json::to_string(landing)?))
}

fn path(home: &Home) -> PathBuf {
    backup::folder(&home.database()).join("landings.jsonl")
}
