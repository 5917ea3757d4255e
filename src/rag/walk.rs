//! Finds a folder's documents, leaving out what git, a `ragignore` or a leading dot excludes.

use std::collections::{BTreeSet, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};
use parking_lot::Mutex;

use super::document::format_of;
use crate::{git, text};

pub const PROJECT_FOLDER: &str = ".canopy";
pub const RULES_FILE: &str = "ragignore";
const MOST_DOCUMENTS: usize = 200_000;

/// The paths that a pass is about, each with all that is under it.
#[derive(Clone, Default)]
pub struct Extent(pub BTreeSet<PathBuf>);

impl Extent {
    pub fn of(path: impl Into<PathBuf>) -> Self {
        Self([path.into()].into())
    }

    pub fn everything() -> Self {
        Self::of("/")
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.0.contains(above))
    }

    /// Whether it holds the path, or something under it.
    pub fn touches(&self, path: &Path) -> bool {
        let next = || self.0.range(path.to_owned()..).next();
        self.holds(path) || next().is_some_and(|next| next.starts_with(path))
    }
}

#[derive(Default)]
pub struct Listing {
    /// With their stamps. A folder that cannot be listed is among them, to be reported as skipped.
    pub documents: Vec<(PathBuf, String)>,
    /// Those in which a change would matter.
    pub folders: Vec<PathBuf>,
}

/// What `root` has within `extent`. It fails rather than list what a faulty rule may exclude.
pub fn list(root: &Path, extent: &Extent, canopy_home: &Path) -> Result<Listing> {
    let rules = Arc::new(Mutex::new(Rules::new(root, canopy_home)?));
    let (within, own, shared) = (extent.clone(), canopy_home.to_owned(), rules.clone());
    let mut walk = WalkBuilder::new(root);
    // Git reads no rules from above a repository, and a plain folder is taken for one.
    let is_in_git = git::checkout_holding(root).is_some();
    walk.require_git(is_in_git).parents(is_in_git).filter_entry(move |entry| {
        within.touches(entry.path()) && entry.path() != own && shared.lock().admit(entry)
    });
    let mut listing = Listing::default();
    for entry in walk.build() {
        match entry {
            Ok(entry) if !extent.holds(entry.path()) => {}
            Ok(entry) if is_folder(&entry) => {
                let of_rules = entry.path().join(PROJECT_FOLDER);
                listing
                    .folders
                    .extend(Some(of_rules).filter(|it| it != canopy_home && it.is_dir()));
                listing.folders.push(entry.into_path());
            }
            Ok(entry) if format_of(entry.path()).is_some() => {
                let found = entry.metadata().ok().filter(Metadata::is_file);
                listing.documents.extend(found.map(|it| (entry.into_path(), stamp(&it))));
            }
            Err(ignore::Error::WithPath { path, .. }) if extent.holds(&path) => {
                let found = path.metadata().ok().filter(Metadata::is_dir);
                listing.documents.extend(found.map(|it| (path, stamp(&it))));
            }
            _ => {}
        }
        ensure!(
            listing.documents.len() <= MOST_DOCUMENTS,
            "it has over {MOST_DOCUMENTS} documents; exclude some, or add its parts"
        );
    }
    let fault = rules.lock().fault.take();
    fault.map_or(Ok(listing), Err)
}

/// The time of the last change of status cannot be set back, as a copy or an archive does the other.
pub fn stamp(file: &Metadata) -> String {
    format!("{} {} {}.{}", file.len(), file.ino(), file.ctime(), file.ctime_nsec())
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The `ragignore` files. The walker's own reading would pass over one that is saved as UTF-16.
struct Rules {
    /// By the folder that has the `.canopy`.
    of_folders: HashMap<PathBuf, Gitignore>,
    /// From Canopy's home, for every folder.
    common: Gitignore,
    fault: Option<anyhow::Error>,
}

impl Rules {
    fn new(root: &Path, canopy_home: &Path) -> Result<Self> {
        let common = read_rules(&canopy_home.join(RULES_FILE), root)?;
        Ok(Self { of_folders: HashMap::new(), common, fault: None })
    }

    /// The nearest rule that speaks of it decides.
    fn admit(&mut self, entry: &DirEntry) -> bool {
        let (path, is_folder) = (entry.path(), is_folder(entry));
        for folder in path.ancestors().skip(1) {
            let rules = self.of_folders.entry(folder.into()).or_insert_with(|| {
                let read = read_rules(&folder.join(PROJECT_FOLDER).join(RULES_FILE), folder);
                read.map_err(|fault| self.fault = Some(fault))
                    .unwrap_or_else(|()| Gitignore::empty())
            });
            let verdict = rules.matched(path, is_folder);
            if !verdict.is_none() {
                return verdict.is_whitelist();
            }
        }
        !self.common.matched(path, is_folder).is_ignore()
    }
}

fn read_rules(file: &Path, base: &Path) -> Result<Gitignore> {
    if !file.is_file() {
        return Ok(Gitignore::empty());
    }
    let mut rules = GitignoreBuilder::new(base);
    for (number, line) in (1..).zip(text::read(file)?.lines()) {
        let place = || format!("mend line {number} of {}", file.display());
        rules.add_line(None, line.trim()).with_context(place)?;
    }
    Ok(rules.build()?)
}
