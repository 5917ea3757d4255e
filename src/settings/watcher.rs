//! Hears when a person saves `config.toml`, a theme or a keymap.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::mpsc;

use crate::home::Home;

/// An editor saves in several steps.
const SETTLING: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Saved {
    pub config: bool,
    pub appearance: bool,
}

pub struct Watcher {
    home: Home,
    watcher: RecommendedWatcher,
    paths: mpsc::UnboundedReceiver<PathBuf>,
}

impl Watcher {
    pub fn start(home: &Home) -> Result<Self> {
        let (sender, paths) = mpsc::unbounded_channel();
        let forward = move |event: notify::Result<notify::Event>| {
            event.into_iter().flat_map(|event| event.paths).for_each(|path| _ = sender.send(path));
        };
        // Where a save can be told by its close, the database's writes need wake nobody.
        let kinds = match cfg!(target_os = "linux") {
            true => {
                (EventKindMask::CORE - EventKindMask::MODIFY_DATA) | EventKindMask::ACCESS_CLOSE
            }
            false => EventKindMask::CORE,
        };
        let config = notify::Config::default().with_event_kinds(kinds);
        let mut watcher = RecommendedWatcher::new(forward, config)?;
        watcher.watch(home.path(), RecursiveMode::NonRecursive)?;
        let mut watcher = Self { home: home.clone(), watcher, paths };
        watcher.watch_what_is_there();
        Ok(watcher)
    }

    pub async fn next(&mut self) -> Saved {
        let mut saved = Saved::default();
        while !(saved.config || saved.appearance) {
            // The sender lives in `self.watcher`.
            let first = self.paths.recv().await;
            tokio::time::sleep(SETTLING).await;
            let (config, folders) = (self.config_paths(), self.appearance_folders());
            for path in first.into_iter().chain(std::iter::from_fn(|| self.paths.try_recv().ok())) {
                saved.config |= config.contains(&path);
                saved.appearance |= folders.iter().any(|folder| path.starts_with(folder));
            }
        }
        self.watch_what_is_there();
        saved
    }

    /// It is often a link into a repository of dotfiles.
    fn config_paths(&self) -> Vec<PathBuf> {
        [self.home.config()].into_iter().chain(self.home.config().canonicalize()).collect()
    }

    fn appearance_folders(&self) -> [PathBuf; 2] {
        ["themes", "keymaps"].map(|name| self.home.join(name))
    }

    fn watch_what_is_there(&mut self) {
        let linked = self.home.config().is_symlink().then(|| self.home.config().canonicalize());
        let linked = linked.and_then(|target| Some(target.ok()?.parent()?.to_owned()));
        for folder in self.appearance_folders().into_iter().chain(linked) {
            // A folder that is made later is heard of through the home.
            let _ = self.watcher.watch(&folder, RecursiveMode::NonRecursive);
        }
    }
}
