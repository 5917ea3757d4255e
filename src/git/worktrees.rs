//! Adding, listing and removing worktrees.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{Repo, run, succeeded};

impl Repo {
    /// Adds a worktree with no branch checked out, so that every branch stays free for plain git.
    pub async fn add_worktree(&self, path: &Path, commit: &str) -> Result<Self> {
        let mut add = self.worktree_add(path)?;
        succeeded(run(add.args(["--force", "--detach", "--"]).arg(path).arg(commit)).await?)?;
        Ok(self.other_checkout(path))
    }

    /// Adds a worktree on `branch`, which starts at `base` if it is new.
    pub async fn add_branch_worktree(&self, path: &Path, branch: &str, base: &str) -> Result<Self> {
        let is_new = self.branch_tip(branch).await?.is_none();
        let mut add = self.worktree_add(path)?;
        match is_new {
            true => add.args(["--no-track", "-b", branch, "--"]).arg(path).arg(base),
            false => add.arg("--").arg(path).arg(branch),
        };
        succeeded(run(&mut add).await?)?;
        Ok(self.other_checkout(path))
    }

    /// Git would make the folders above the worktree as open as the umask lets it.
    fn worktree_add(&self, path: &Path) -> Result<Command> {
        crate::home::create_private_folder(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot make a folder for {}", path.display()))?;
        Ok(self.command(["worktree", "add", "--quiet"]))
    }

    /// Gives `false` if git will not: the worktree has edits, new files or submodules.
    pub async fn remove_clean_worktree(&self, path: &Path) -> Result<bool> {
        let mut remove =
            self.command(["-c", "status.showUntrackedFiles=normal", "worktree", "remove", "--"]);
        Ok(run(remove.arg(path)).await?.status.success())
    }

    /// One of this repository's worktrees.
    pub fn other_checkout(&self, path: &Path) -> Self {
        Self { root: path.to_owned(), env: self.env.clone() }
    }

    /// Removes a worktree with all that is in it: save its work first.
    pub async fn remove_worktree(&self, path: &Path) -> Result<()> {
        let mut remove = self.command(["worktree", "remove", "--force", "--"]);
        succeeded(run(remove.arg(path)).await?).map(drop)
    }

    /// The HEAD that git has on record for each worktree, even one whose folder is gone.
    pub async fn recorded_heads(&self) -> Result<HashMap<PathBuf, String>> {
        // `-z` would take git 2.36. Paths are not quoted here, so only a line break could part one.
        let listing = self.git(["worktree", "list", "--porcelain"]).await?;
        let head = |record: &str| {
            let (path, rest) = record.strip_prefix("worktree ")?.split_once("\nHEAD ")?;
            Some((path.into(), rest.lines().next()?.into()))
        };
        Ok(listing.split("\n\n").filter_map(head).collect())
    }
}
