//! What a project needs for being worked on: `.canopy/project.toml`, or else a guess.

mod conventions;

use std::path::{Component, Path};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::figure;
use canopy_protocol::inbox::{Detail, Format};
use serde::Deserialize;

use crate::git::Repo;
use crate::process::Environment;
use crate::text;
use conventions::ENV_FILES;
pub use conventions::{Conventions, Guess};

/// Of the branches that Canopy names.
pub const BRANCH_PREFIX: &str = "canopy/";
pub const FETCH_SUBMODULES: &str = "git submodule update --init --recursive";
pub const SETUP_TIMEOUT: std::time::Duration = std::time::Duration::from_mins(30);
pub const FILE: &str = ".canopy/project.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub agent: Option<String>,
    pub reviewer: Option<String>,
    pub template: Option<String>,
    pub check: Option<String>,
    pub check_timeout_minutes: Option<u32>,
    #[serde(default, deserialize_with = "figure")]
    pub max_cost: Option<String>,
    #[serde(default, deserialize_with = "figure")]
    pub max_tokens: Option<String>,
    pub until: Option<String>,
    pub lanes: Option<u32>,
    /// Runs in each new worktree. An empty one turns the guess off.
    pub setup: Option<String>,
    /// Ignored files that a worktree needs. An empty list turns the guess off.
    pub copy: Option<Vec<String>>,
}

impl Project {
    /// What makes a new worktree ready for work, to be run in order at its top.
    pub async fn setup_commands(&self, worktree: &Repo) -> Result<Vec<String>> {
        let conventions = Conventions::of(worktree, "HEAD").await?;
        let setups = match &self.setup {
            Some(setup) => vec![setup.trim()],
            None => conventions.setups.iter().map(|guess| guess.command).collect(),
        };
        let all = conventions.has_submodules.then_some(FETCH_SUBMODULES).into_iter().chain(setups);
        Ok(all.filter(|command| !command.is_empty()).map(String::from).collect())
    }

    /// What a new worktree of this folder's repository would be prepared with, as things stand.
    pub async fn setup_for(folder: &Path, env: &Environment) -> Result<Vec<Detail>> {
        let repo = Repo::discover(folder, env).await?;
        repo.head().await?;
        let root = repo.root().to_owned();
        let project = tokio::task::spawn_blocking(move || Self::read(&root)).await??;
        let commands = project.setup_commands(&repo).await?;
        Ok(commands.iter().map(|command| Detail::new("set-up", command, Format::Code)).collect())
    }

    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let content = text::read(&path)?;
        let project: Self = toml_edit::de::from_str(&content).map_err(|fault| {
            let offset = fault.span().map_or(0, |span| span.start);
            let line = content.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            let cause = text::printable(fault.message());
            Error::bad_request(format!("{FILE}, line {line}: {cause}; fix that line"))
        })?;
        for file in project.copy.iter().flatten() {
            let is_inward = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if !Path::new(file).components().all(is_inward) || root.join(file).is_dir() {
                bail!(Error::bad_request(format!(
                    "`{file}` is not a file inside the project; fix `copy` in {FILE}"
                )));
            }
        }
        Ok(project)
    }

    /// Gives a worktree the ignored files that it needs, and tells which those were.
    pub async fn copy_ignored_files(&self, repo: &Repo, worktree: &Repo) -> Result<Vec<String>> {
        let mut copied = Vec::new();
        for file in self.copy.clone().unwrap_or_else(|| ENV_FILES.map(str::to_owned).into()) {
            let (from, to) = (repo.root().join(&file), worktree.root().join(&file));
            if !from.is_file() {
                continue;
            }
            if worktree.ignores(&file).await? {
                tokio::fs::create_dir_all(to.parent().unwrap_or(worktree.root())).await?;
                tokio::fs::copy(from, to).await.with_context(|| format!("cannot copy {file}"))?;
                copied.push(file);
            } else if self.copy.is_some() && !to.exists() {
                bail!(Error::bad_request(format!(
                    "`{file}` would be committed with the first task; add it to .gitignore and commit that, or take it out of `copy` in {FILE}"
                )));
            }
        }
        Ok(copied)
    }
}
