//! Where a run works: its branch, and a worktree that stands at the branch's tip.

use std::path::PathBuf;

use anyhow::{Result, bail};
use canopy_protocol::Error;

use crate::git::Repo;
use crate::project::{self, BRANCH_PREFIX, Project};
use crate::wording::{counted, listed};

/// A workspace as it is planned. Nothing exists until `make`.
pub struct Workspace {
    pub branch: String,
    /// Where the branch is now, if it exists.
    tip: Option<String>,
    /// The commit that the work starts from.
    pub base: String,
    pub path: PathBuf,
    /// An earlier launch left its worktree at `path`.
    reused: bool,
    /// A paused task's work is in it, so its commit must stay what it is.
    mid_task: bool,
}

impl Workspace {
    pub async fn plan(repo: &Repo, branch: String, path: PathBuf, mid_task: bool) -> Result<Self> {
        if !repo.is_branch_name(&branch).await? {
            bail!(Error::bad_request(format!("`{branch}` cannot name a branch; pick another")));
        }
        repo.check_room_for(&branch).await?;
        if let Some(checkout) = repo.checkout_of(&branch).await? {
            bail!(Error::bad_request(format!(
                "{branch} is checked out in {checkout}, which a run never touches; switch away from it, or use another --branch"
            )));
        }
        let (head, tip) = (repo.head().await?, repo.branch_tip(&branch).await?);
        // A branch of Canopy's that has been landed, or never got a commit, catches up with HEAD.
        let base = match &tip {
            Some(tip) if mid_task || !branch.starts_with(BRANCH_PREFIX) => tip.clone(),
            Some(tip) if repo.count_commits(&head, tip).await? > 0 => tip.clone(),
            _ => head,
        };
        Ok(Self { branch, tip, base, reused: path.exists(), path, mid_task })
    }

    /// Says where the work starts, and what of the person's checkout it therefore lacks.
    pub async fn notes(&self, repo: &Repo, task_files: &[PathBuf]) -> Result<Vec<String>> {
        let Self { branch, base, .. } = self;
        let mut notes = vec![format!("Commits go to {branch}, starting from {base:.7}.")];
        let behind = repo.count_commits(base, "HEAD").await? as usize;
        if behind > 0 {
            let commits = counted(behind, "commit");
            notes.push(format!("{branch} lacks {commits} of your checkout's until it is landed."));
        }
        let mut left_out = repo.dirty_paths().await?;
        left_out.retain(|path| {
            let (is_setting, path) = (project::FILE.starts_with(path), repo.root().join(path));
            !is_setting && !task_files.iter().any(|file| file.starts_with(&path))
        });
        if !left_out.is_empty() {
            notes.push(format!("Uncommitted changes are left out: {}.", listed(&left_out)));
        }
        Ok(notes)
    }

    /// Makes the worktree and the branch, and gives the files that were copied in.
    /// After a failure, here or later, call `undo`.
    pub async fn make(&self, repo: &Repo, project: &Project) -> Result<Vec<String>> {
        let worktree = match self.reused {
            true => self.catch_up(repo.other_checkout(&self.path)).await?,
            false => repo.add_worktree(&self.path, &self.base).await?,
        };
        let copied = project.copy_ignored_files(repo, &worktree).await?;
        repo.move_branch(&self.branch, self.tip.as_deref(), &self.base).await?;
        Ok(copied)
    }

    /// A worktree with work in it is left to the engine, which saves that before it resets.
    async fn catch_up(&self, worktree: Repo) -> Result<Repo> {
        let has_work = self.mid_task
            || !worktree.dirty_paths().await?.is_empty()
            || worktree.count_commits(&self.base, "HEAD").await? > 0;
        if !has_work {
            worktree.reset_tracked(&self.base).await?;
        }
        Ok(worktree)
    }

    /// Takes back as much as `make` got done.
    pub async fn undo(&self, repo: &Repo) {
        if !self.reused {
            let _ = repo.remove_worktree(&self.path).await;
        }
        let _ = match &self.tip {
            Some(tip) => repo.move_branch(&self.branch, Some(&self.base), tip).await,
            None => repo.delete_branch(&self.branch, &self.base).await,
        };
    }
}
