//! Which files a watch covers.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Request;

const MOST_FILES: usize = 100_000;

#[derive(Clone)]
pub struct Scope {
    /// The watched path with its links resolved, which is how the system names it.
    pub root: PathBuf,
    pub recursive: bool,
    asked: PathBuf,
    ignored: Option<PathBuf>,
}

impl Scope {
    pub fn new(request: &Request) -> Self {
        let root = resolved(&request.path);
        let ignored = Some(resolved(&request.ignored)).filter(|it| it.starts_with(&root));
        Self { root, recursive: request.recursive, asked: request.path.clone(), ignored }
    }

    pub fn covers(&self, path: &Path) -> bool {
        let Ok(below) = path.strip_prefix(&self.root) else { return false };
        (self.recursive || below.iter().count() <= 1)
            && !below.iter().any(|name| name == ".git")
            && !below.file_name().is_some_and(|name| is_scratch(&name.to_string_lossy()))
            && !self.ignored.as_ref().is_some_and(|ignored| path.starts_with(ignored))
    }

    /// A covered path, spelled as the watched one was.
    pub fn as_asked(&self, path: &Path) -> PathBuf {
        self.asked.iter().chain(path.strip_prefix(&self.root).unwrap_or(path)).collect()
    }

    /// What is at `path`, unless that is a folder whose files are watched in its place.
    pub fn file(&self, path: &Path) -> Option<Metadata> {
        path.symlink_metadata().ok().filter(|found| !self.looks_into(path, found))
    }

    /// The covered files at and under `path`.
    pub fn files(&self, path: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
        let (mut files, mut unread) = (Vec::new(), vec![path.to_owned()]);
        while let Some(path) = unread.pop() {
            match path.symlink_metadata().ok().filter(|_| self.covers(&path)) {
                Some(found) if self.looks_into(&path, &found) => {
                    let entries = path.read_dir().into_iter().flatten().flatten();
                    unread.extend(entries.map(|entry| entry.path()));
                }
                found => files.extend(found.map(|found| (path, found))),
            }
            ensure!(files.len() <= MOST_FILES, "it holds over {MOST_FILES} files");
        }
        Ok(files)
    }

    fn looks_into(&self, path: &Path, found: &Metadata) -> bool {
        (found.is_dir() && self.recursive) || (path == self.root && path.is_dir())
    }
}

/// What an editor, a browser or a file manager keeps beside a file for a while.
fn is_scratch(name: &str) -> bool {
    let starts = [".#", ".~lock.", "~$", ".DS_Store"].iter().any(|start| name.starts_with(start));
    let ends = ["~", ".crdownload", ".part", ".kate-swp"].iter().any(|end| name.ends_with(end));
    let is_of_vim = [".swp", ".swo", ".swn", ".swx"].iter().any(|end| name.ends_with(end));
    starts || ends || is_of_vim || (name.starts_with('#') && name.ends_with('#'))
}

/// Resolves the links in as much of `path` as exists.
fn resolved(path: &Path) -> PathBuf {
    let whole = path.ancestors().find_map(|start| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.iter().chain(rest).collect())
    });
    whole.unwrap_or_else(|| path.to_owned())
}
