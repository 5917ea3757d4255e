//! The age and size of files and folders. No link is followed, and nothing blocks.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::task::spawn_blocking;

/// A folder that is absent has none.
pub async fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let list = move || {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
        paths.sort();
        paths
    };
    spawn_blocking(list).await.unwrap_or_default()
}

/// Those in which nothing has changed since `cutoff`, each with the room that it takes.
pub async fn older_than(cutoff: Timestamp, paths: Vec<PathBuf>) -> Vec<(PathBuf, u64)> {
    let weigh = move |path: PathBuf| size_if_old(&path, cutoff).map(|size| (path, size));
    spawn_blocking(move || paths.into_iter().filter_map(weigh).collect()).await.unwrap_or_default()
}

fn size_if_old(path: &Path, cutoff: Timestamp) -> Option<u64> {
    let (mut waiting, mut bytes) = (vec![path.to_owned()], 0);
    while let Some(path) = waiting.pop() {
        let found = fs::symlink_metadata(&path).ok()?;
        if !found.is_symlink() && Timestamp::try_from(found.modified().ok()?).ok()? > cutoff {
            return None;
        }
        if found.is_dir() {
            waiting.extend(fs::read_dir(&path).ok()?.flatten().map(|entry| entry.path()));
        }
        bytes += found.blocks() * 512;
    }
    Some(bytes)
}

pub async fn remove(path: PathBuf) -> Result<()> {
    let remove = move || {
        let is_folder = fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir());
        let removed = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))
    };
    spawn_blocking(remove).await?
}
