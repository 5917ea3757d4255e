//! Hears of changes in the folders that a walk entered, so a build in an ignored one wakes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use notify::{
    ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _, WatcherKind,
};

use super::document::format_of;
use super::walk::{Extent, PROJECT_FOLDER, RULES_FILE};

pub struct Watcher {
    system: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
}

impl Watcher {
    /// `tell` is given, on another thread, each path under which the index may be out of date.
    pub fn start(tell: impl Fn(PathBuf) + Send + 'static) -> Result<Self> {
        let hear = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if event.need_rescan() => tell("/".into()),
            Ok(event) => {
                event.paths.iter().filter_map(|it| affected(it)).for_each(|it| tell(it.into()))
            }
            Err(cause) => tracing::debug!("a watch of documents failed: {cause}"),
        };
        // Without reads, or indexing a file would be a reason to index it.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let system = RecommendedWatcher::new(hear, config.with_follow_symlinks(false))?;
        Ok(Self { system, watched: BTreeSet::new() })
    }

    /// A folder in it may have been renamed or replaced, so it is watched anew if it is still there.
    pub fn release(&mut self, extent: &Extent) {
        for folder in self.watched.extract_if(.., |folder| extent.holds(folder)) {
            // The system has already dropped the watch of a folder that is gone.
            let _ = self.system.unwatch(&folder);
        }
    }

    /// Tells whether any of them is new, and so may have changed unheard since it was listed.
    pub fn cover(&mut self, folders: Vec<PathBuf>) -> Result<bool> {
        // Other systems watch a whole tree at no more cost than one folder.
        let by_folder = RecommendedWatcher::kind() == WatcherKind::Inotify;
        let mode = if by_folder { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        let known = self.watched.len();
        for folder in folders {
            let mut covering = folder.ancestors().take(if by_folder { 1 } else { usize::MAX });
            if covering.any(|it| self.watched.contains(it)) {
                continue;
            }
            match self.system.watch(&folder, mode) {
                Err(cause) if matches!(cause.kind, ErrorKind::MaxFilesWatch) => {
                    bail!("the system allows no more watches; raise fs.inotify.max_user_watches")
                }
                // One that is gone or unreadable is heard of through its parent.
                _ => self.watched.insert(folder),
            };
        }
        Ok(self.watched.len() > known)
    }
}

fn affected(path: &Path) -> Option<&Path> {
    match path.file_name()?.to_str() {
        Some(".gitignore" | ".ignore" | PROJECT_FOLDER) => path.parent(),
        Some(RULES_FILE) => path.parent()?.parent(),
        // What is gone may have been a folder.
        _ => (format_of(path).is_some() || !path.is_file()).then_some(path),
    }
}
