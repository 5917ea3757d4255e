//! The files that preparation left in a workspace. They are nobody's work until an agent edits them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::git::{Change, Repo};

/// Where a worktree's leftovers are listed, in its git folder.
pub const LEDGER: &str = "canopy-leftovers.json";

/// Who has had the files since they were last looked at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Author {
    Preparation,
    /// A check or a git hook, which may rebuild what preparation built.
    Tool,
    /// An agent or a person.
    Editor,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leftovers {
    files: BTreeMap<String, Fingerprint>,
    /// Folders with nothing tracked in them, such as a build's. What tools add there is no work.
    pub folders: Vec<String>,
    /// The paths among those that an editor has made work of.
    pub claimed: BTreeSet<String>,
    /// Never work, whoever edits them.
    #[serde(skip)]
    pub withheld: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    stamp: Stamp,
    content: String,
}

/// Size, mode and time of change. A file that is gone has none.
pub type Stamp = Option<(u64, u32, i64, i64)>;

pub fn stamp(path: &Path) -> Stamp {
    let found = fs::symlink_metadata(path).ok()?;
    Some((found.len(), found.mode(), found.mtime(), found.mtime_nsec()))
}

impl Leftovers {
    /// Whether preparation made this path, or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        self.files.contains_key(&*path.to_string_lossy())
            || self.withheld.iter().any(|file| file == path)
            || self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Tells whether a change is work, and remembers the answer. It reads files, so it blocks.
    pub fn is_work(&mut self, root: &Path, change: &Change, author: Author) -> bool {
        if self.withheld.contains(&change.path) {
            return false;
        }
        let key = change.path.to_string_lossy().into_owned();
        if author != Author::Preparation
            && (!self.covers(&change.path) || self.claimed.contains(&key))
        {
            return true;
        }
        let path = root.join(&change.path);
        let (known, stamp) = (self.files.get(&key), stamp(&path));
        if known.is_some_and(|known| known.stamp == stamp) {
            return false;
        }
        let content = content_digest(&path);
        if author == Author::Editor && known.is_none_or(|known| known.content != content) {
            return self.claimed.insert(key);
        }
        self.files.insert(key, Fingerprint { stamp, content });
        false
    }
}

/// Those of a checkout's changed paths that a commit would get. Nothing is remembered.
pub async fn only_work(repo: &Repo, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let (root, ledger) = (repo.root().to_owned(), repo.private_path(LEDGER).await?);
    let work = tokio::task::spawn_blocking(move || {
        let Ok(saved) = fs::read(ledger) else { return Ok(paths) };
        let mut known: Leftovers = serde_json::from_slice(&saved)?;
        paths.retain(|path| {
            let change =
                Change { path: path.clone(), staged: false, unstaged: true, holds_edits: false };
            known.is_work(&root, &change, Author::Editor)
        });
        Ok(paths)
    });
    work.await?
}

/// What cannot be read has the digest of nothing.
fn content_digest(path: &Path) -> String {
    let mut digest = Sha256::new();
    if let Ok(target) = fs::read_link(path) {
        digest.update(target.as_os_str().as_bytes());
    } else if let Ok(mut file) = fs::File::open(path) {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = file.read(&mut buffer) {
            digest.update(&buffer[..count]);
        }
    }
    hex::encode(&digest.finalize()[..16])
}
