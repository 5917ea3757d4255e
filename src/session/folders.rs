//! The folders in a folder, for a client that picks where a session is to start.

use std::path::Path;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::session::{Folder, Folders};

const MOST_FOLDERS: usize = 500;

pub fn list(folder: &Path) -> Result<Folders> {
    let path = folder.display().to_string();
    let entries =
        folder.read_dir().with_context(|| Error::forbidden(format!("cannot list {path}")))?;
    let folders = entries.flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_by_cached_key(|name| name.to_lowercase());
    Ok(Folders {
        path,
        parent: folder.parent().map(|parent| parent.display().to_string()),
        truncated: names.len() > MOST_FOLDERS,
        dirs: names.into_iter().take(MOST_FOLDERS).map(|name| Folder { name }).collect(),
    })
}
