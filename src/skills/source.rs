//! A git repository of skills, and the copy of it that runs read.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::task::spawn_blocking;

use super::{FILE, Skill};
use crate::config::SkillSource;
use crate::git::Repo;
use crate::home::{self, Home};
use crate::process::Environment;
use crate::{web, wording};

const CACHE: &str = "skill-sources";
/// A link to the folder of the commit in use, so that a reader sees one commit or the next, whole.
const CURRENT: &str = "current";
const LOCK: &str = "lock";
const PATIENCE: Duration = Duration::from_secs(60);
const LOCK_RETRY: Duration = Duration::from_millis(50);
/// Of a skill's file. `plugins/NAME/skills/GROUP/SKILL/SKILL.md` is the deepest in use.
const MAX_DEPTH: usize = 6;

#[derive(Clone)]
pub struct Source {
    /// Without a password.
    pub label: String,
    url: String,
    version: String,
    cache: PathBuf,
    env: Environment,
}

pub struct Fetched {
    pub commit: String,
    pub is_new: bool,
}

impl Source {
    pub(super) fn new(written: &SkillSource, home: &Home, env: &Environment) -> Self {
        // As git tells a path from an address.
        let is_path = !written.url.split('/').next().unwrap_or_default().contains(':');
        let url = match is_path {
            true => home.join(home::expand(&written.url, env.get("HOME"))).display().to_string(),
            false => written.url.clone(),
        };
        let mut label = web::without_password(&written.url);
        label.extend(written.version.iter().map(|version| format!("@{version}")));
        let digest = hex::encode(Sha256::digest(&label));
        let key = format!("{}-{digest:.12}", wording::slug(repository_name(&url)));
        let version = written.version.clone().unwrap_or("HEAD".into());
        Self { label, url, version, cache: home.join(CACHE).join(key), env: env.clone() }
    }

    pub fn is_cached(&self) -> bool {
        self.cache.join(CURRENT).is_dir()
    }

    /// Those in the cache, the least deep first. It blocks.
    pub fn skills(&self) -> Vec<Skill> {
        let root = self.cache.join(CURRENT);
        let mut walk = ignore::WalkBuilder::new(&root);
        walk.standard_filters(false).max_depth(Some(MAX_DEPTH)).sort_by_file_name(Ord::cmp);
        let files =
            walk.build().flatten().filter(|it| it.file_name() == FILE && it.path().is_file());
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|file| file.depth());
        let skills = files.iter().filter_map(|file| {
            let folder = file.path().parent()?.to_owned();
            let name = match folder == root {
                true => repository_name(&self.url),
                false => folder.file_name()?.to_str()?,
            };
            Some(Skill { name: name.into(), origin: self.label.clone(), is_fetched: true, folder })
        });
        skills.collect()
    }

    /// If it fails, the cache stays as it was.
    pub async fn fetch(&self) -> Result<Fetched> {
        let late = |_| Err(anyhow!("git took more than {} s", PATIENCE.as_secs()));
        let outcome =
            tokio::time::timeout(PATIENCE, self.replace_copy()).await.unwrap_or_else(late);
        // Git may repeat the address, with its password.
        let shown = web::without_password(&self.url);
        let cause = |cause: anyhow::Error| format!("{cause:#}").replace(&self.url, &shown);
        outcome.map_err(|it| anyhow!("cannot fetch skills from {}: {}", self.label, cause(it)))
    }

    async fn replace_copy(&self) -> Result<Fetched> {
        if self.url.starts_with("http://") {
            web::address(&self.url)?;
        }
        let cache = self.cache.clone();
        let lock = spawn_blocking(move || open_lock(&cache)).await??;
        // Lanes, and a command beside the daemon, may all come at once.
        while let Err(refusal) = lock.try_lock() {
            match refusal {
                TryLockError::WouldBlock => tokio::time::sleep(LOCK_RETRY).await,
                TryLockError::Error(cause) => return Err(cause.into()),
            }
        }
        let cache = self.cache.clone();
        // What a failure leaves is removed by `sweep`, which may block.
        let staging = spawn_blocking(move || TempDir::new_in(cache).map(TempDir::keep)).await??;
        let commit = Repo::remote_tree(&self.url, &self.version, &staging, &self.env).await;
        let cache = self.cache.clone();
        let finish = move || {
            let fetched = commit.and_then(|commit| put_in_use(&cache, &staging, commit));
            sweep(&cache);
            drop(lock);
            fetched
        };
        spawn_blocking(finish).await?
    }
}

fn repository_name(url: &str) -> &str {
    let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    url.rsplit(['/', ':', '@']).next().unwrap_or(url)
}

fn open_lock(cache: &Path) -> Result<File> {
    let file = home::create_private_folder(cache).and_then(|()| File::create(cache.join(LOCK)));
    file.with_context(|| format!("cannot write to {}", cache.display()))
}

fn put_in_use(cache: &Path, staging: &Path, commit: String) -> Result<Fetched> {
    let (link, folder) = (cache.join(CURRENT), cache.join(&commit));
    let is_new = !link.is_dir() || fs::read_link(&link)? != Path::new(&commit);
    if is_new {
        let _ = fs::remove_dir_all(&folder);
        fs::rename(staging, folder)?;
        home::replace_link(&link, commit.as_ref())?;
    }
    Ok(Fetched { commit, is_new })
}

/// Removes earlier commits, and what fetches that failed or were killed have left.
fn sweep(cache: &Path) {
    let in_use = fs::read_link(cache.join(CURRENT)).unwrap_or_default();
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        if entry.file_name() != in_use && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
