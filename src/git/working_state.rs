//! What a checkout holds beyond its commits: which paths are changed, and which ignored.

use anyhow::Result;

use super::{Repo, entries, run, succeeded};

impl Repo {
    /// Edited, staged and untracked paths. A wholly untracked folder is one path.
    pub async fn dirty_paths(&self) -> Result<Vec<String>> {
        self.status(&["--untracked-files=normal"]).await
    }

    /// Tracked paths with uncommitted changes. A merge never enters a submodule, and leaves one
    /// behind when it moves its commit, so those do not count.
    pub async fn edited_paths(&self) -> Result<Vec<String>> {
        self.status(&["--untracked-files=no", "--ignore-submodules=all"]).await
    }

    pub(super) async fn unmerged_paths(&self) -> Result<Vec<String>> {
        let listing = self.git(["diff-files", "--name-only", "--diff-filter=U", "-z"]).await?;
        Ok(entries(&listing).map(str::to_owned).collect())
    }

    async fn status(&self, flags: &[&str]) -> Result<Vec<String>> {
        let mut status = self.command(["status", "--porcelain", "--no-renames", "-z"]);
        let listing = succeeded(run(status.args(flags)).await?)?;
        Ok(entries(&listing).filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
    }

    /// Whether git would leave this path out of a commit.
    pub async fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.ask(["check-ignore", "--quiet", "--", &format!("./{path}")]).await?.is_some())
    }

    /// Detaches HEAD at `commit`, which turns the commits made since into staged edits.
    pub async fn reset_soft(&self, commit: &str) -> Result<()> {
        self.git(["update-ref", "--no-deref", "-m", "canopy", "--", "HEAD", commit]).await.map(drop)
    }
}
