//! Where a run works: in a worktree of its own, or with `--in-place` in the person's checkout.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use canopy_protocol::Error;

use super::workspace::Workspace;
use crate::git::Repo;
use crate::graph::{Definition, Worktree};
use crate::project::{self, Project};
use crate::wording::listed;

pub enum Place {
    Worktree(Workspace),
    Checkout {
        base: String,
        /// Uncommitted task files and settings, which are no task's work.
        withheld: Vec<PathBuf>,
        notes: Vec<String>,
    },
}

impl Place {
    /// `unfinished` says that an earlier launch may have left a task's work in the checkout.
    pub async fn checkout(repo: &Repo, task_files: &[PathBuf], unfinished: bool) -> Result<Self> {
        let (base, changes) = repo.changes().await?;
        let is_input = |path: &PathBuf| {
            path == Path::new(project::FILE) || task_files.contains(&repo.root().join(path))
        };
        let (withheld, others): (Vec<_>, _) =
            changes.into_iter().map(|change| change.path).partition(is_input);
        let others: Vec<_> = others.iter().map(|path| path.display().to_string()).collect();
        let branch = repo.current_branch().await?.unwrap_or_else(|| "a detached HEAD".into());
        let mut notes = vec![format!(
            "Commits go to {branch} in your checkout, starting from {base:.7}; edit nothing there until the run ends."
        )];
        match (others.is_empty(), unfinished) {
            (true, _) => {}
            (false, true) => notes.push(format!(
                "Uncommitted changes count as the unfinished task's: {}.",
                listed(&others)
            )),
            (false, false) => bail!(Error::bad_request(format!(
                "the first commit would take in your uncommitted changes to {}; commit or stash them, or leave out --in-place",
                listed(&others)
            ))),
        }
        Ok(Self::Checkout { base, withheld, notes })
    }

    /// The commit that the work starts from.
    pub fn base(&self) -> &str {
        match self {
            Self::Worktree(workspace) => &workspace.base,
            Self::Checkout { base, .. } => base,
        }
    }

    pub async fn notes(&self, repo: &Repo, task_files: &[PathBuf]) -> Result<Vec<String>> {
        match self {
            Self::Worktree(workspace) => workspace.notes(repo, task_files).await,
            Self::Checkout { notes, .. } => Ok(notes.clone()),
        }
    }

    /// Gives the ignored files that were copied in. After a failure, here or later, call `undo`.
    pub async fn make(&self, repo: &Repo, project: &Project) -> Result<Vec<String>> {
        match self {
            Self::Worktree(workspace) => workspace.make(repo, project).await,
            Self::Checkout { .. } => Ok(Vec::new()),
        }
    }

    pub async fn undo(&self, repo: &Repo) {
        if let Self::Worktree(workspace) = self {
            workspace.undo(repo).await;
        }
    }

    /// Makes a graph work here.
    pub fn settle(&self, definition: &mut Definition, copied: &[String]) {
        match self {
            Self::Worktree(Workspace { path, branch, .. }) => {
                let withheld = copied.iter().map(|it| it.trim_start_matches("./").into()).collect();
                let (path, branch) = (path.clone(), branch.clone());
                definition.worktree = Some(Worktree {
                    path,
                    branch,
                    withheld,
                    subfolder: None,
                    preparation: Vec::new(),
                });
            }
            Self::Checkout { withheld, .. } => definition.withheld.clone_from(withheld),
        }
    }
}
