//! The files as they were last told of, and those that have stirred since.

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use canopy_protocol::trigger::WatchEvent::{Create, Delete, Modify, Move};
use jiff::Timestamp;

use super::Change;
use super::scope::Scope;

pub struct Ledger {
    scope: Scope,
    debounce: Duration,
    known: BTreeMap<PathBuf, Stamp>,
    stirred: HashMap<PathBuf, Stir>,
}

/// Differs once a file has been written or replaced. The default is that of no real file.
#[derive(Default, PartialEq)]
struct Stamp {
    inode: u64,
    contents: Option<(u64, i64, i64)>,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let contents = (!file.is_dir()).then(|| (file.len(), file.mtime(), file.mtime_nsec()));
        Self { inode: file.ino(), contents }
    }
}

struct Stir {
    quiet_at: Instant,
    heard: Timestamp,
    renamed: bool,
    /// It went to another covered name, which is told of in its place.
    has_heir: bool,
}

impl Ledger {
    pub fn new(scope: Scope, debounce: Duration) -> Self {
        Self { scope, debounce, known: BTreeMap::new(), stirred: HashMap::new() }
    }

    /// Takes the files as they are, but for those that were written after `since`.
    pub fn catch_up(&mut self, since: Timestamp) -> Result<()> {
        for (path, file) in self.scope.files(&self.scope.root)? {
            let born = file.created().ok().and_then(|time| Timestamp::try_from(time).ok());
            let was_there = born.is_some_and(|born| born <= since);
            if changed_at(&file) <= since || (was_there && file.is_dir()) {
                self.known.insert(path, Stamp::of(&file));
                continue;
            }
            self.known.extend(was_there.then(|| (path.clone(), Stamp::default())));
            self.stir(path, false, changed_at(&file));
        }
        Ok(())
    }

    /// Notes what is no longer as it was, at and under `path`.
    pub fn look_at(&mut self, path: &Path, renamed: bool, heard: Timestamp) -> Result<()> {
        if !self.scope.covers(path) {
            return Ok(());
        }
        let mut files = self.scope.files(path)?;
        files.retain(|(path, file)| self.known.get(path) != Some(&Stamp::of(file)));
        let known = self.known.range(path.to_owned()..).map(|(known, _)| known);
        let gone = known.take_while(|known| known.starts_with(path));
        let gone: Vec<_> = gone.filter(|known| self.scope.file(known).is_none()).cloned().collect();
        for path in files.into_iter().map(|(path, _)| path).chain(gone) {
            self.stir(path, renamed, heard);
        }
        Ok(())
    }

    pub fn note_rename(&mut self, from: &Path, to: &Path) {
        if let Some(stir) = self.stirred.get_mut(from) {
            stir.has_heir = self.scope.covers(to);
        }
    }

    fn stir(&mut self, path: PathBuf, renamed: bool, heard: Timestamp) {
        let renamed = renamed || self.stirred.get(&path).is_some_and(|earlier| earlier.renamed);
        let quiet_at = Instant::now() + self.debounce;
        self.stirred.insert(path, Stir { quiet_at, heard, renamed, has_heir: false });
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.stirred.values().map(|stir| stir.quiet_at).min()
    }

    /// What has become of the files that have been quiet for long enough, the earliest first.
    pub fn settle(&mut self) -> Vec<Change> {
        let now = Instant::now();
        let mut quiet: Vec<_> = self.stirred.extract_if(|_, stir| stir.quiet_at <= now).collect();
        quiet.sort_by(|(a, first), (b, second)| (first.heard, a).cmp(&(second.heard, b)));
        quiet.into_iter().filter_map(|(path, stir)| self.change(path, stir)).collect()
    }

    fn change(&mut self, path: PathBuf, stir: Stir) -> Option<Change> {
        let file = self.scope.file(&path);
        let before = match &file {
            Some(file) => self.known.insert(path.clone(), Stamp::of(file)),
            None => self.known.remove(&path),
        };
        let kinds: &[_] = match (before, file.as_ref().map(Stamp::of), stir.renamed) {
            (before, after, _) if before == after => return None,
            (_, None, _) if stir.has_heir => return None,
            (_, None, true) => &[Move, Delete],
            (_, None, false) => &[Delete],
            (Some(_), _, true) => &[Modify, Move],
            (Some(_), _, false) => &[Modify],
            (None, _, true) if path == self.scope.root => &[Modify, Create, Move],
            (None, _, true) => &[Create, Modify, Move],
            (None, _, false) => &[Create, Modify],
        };
        let written = file.as_ref().map_or(stir.heard, changed_at);
        Some(Change { path: self.scope.as_asked(&path), kinds, written, heard: stir.heard })
    }
}

/// Unlike the time of modification, this is set by a rename and cannot be carried over by a copy.
fn changed_at(file: &Metadata) -> Timestamp {
    Timestamp::new(file.ctime(), file.ctime_nsec() as i32).unwrap_or_default()
}
