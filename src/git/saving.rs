//! Keeping all that a worktree holds under a ref before it goes, and bringing that back.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, as_canopy, run, succeeded};

impl Repo {
    /// How many commits these have that no branch but `except`, no tag and no remote has.
    pub async fn count_unique_commits(&self, tips: &[&str], except: Option<&str>) -> Result<u32> {
        if tips.is_empty() {
            return Ok(0);
        }
        let mut count = self.command(["rev-list", "--count"]);
        count.args(tips).arg("--not").args(except.map(|branch| format!("--exclude={branch}")));
        count.args(["--branches", "--tags", "--remotes", "--"]);
        Ok(succeeded(run(&mut count).await?)?.parse()?)
    }

    /// Makes a commit of the files as they are on disk, but for the ignored ones and `left_out`.
    /// As in a stash, its parents are HEAD and the index. Neither of those changes.
    pub async fn commit_of_files(&self, left_out: &[PathBuf], message: &str) -> Result<String> {
        let (head, folder) = (self.head().await?, tempfile::tempdir()?);
        let (mut scratch, index) = (self.clone(), folder.path().join("index"));
        self.copy_index(&index).await?;
        scratch.env.insert("GIT_INDEX_FILE".into(), index.display().to_string());
        // An index in mid-conflict makes no tree, and its sides are in commits already.
        let staged = match scratch.git(["write-tree"]).await {
            Ok(tree) => Some(self.own_commit(&tree, &[&head], "Save what was staged").await?),
            Err(_) => None,
        };
        // A sparse checkout would refuse a new file outside its folders.
        scratch.git(["-c", "core.sparseCheckout=false", "add", "--all"]).await?;
        scratch.unstage(&left_out.iter().map(PathBuf::as_path).collect::<Vec<_>>()).await?;
        let parents: Vec<_> = [&*head].into_iter().chain(staged.as_deref()).collect();
        self.own_commit(&scratch.git(["write-tree"]).await?, &parents, message).await
    }

    /// Points `reference` at the files of the first commit, with all the commits as its history.
    pub async fn keep(&self, reference: &str, commits: &[&str], message: &str) -> Result<()> {
        let Some(first) = commits.first() else { return Ok(()) };
        let kept = self.own_commit(&format!("{first}^{{tree}}"), commits, message).await?;
        self.set_ref(reference, &kept).await
    }

    /// Makes the files those of `commit`, as edits that are not staged.
    pub async fn bring_back_files(&self, commit: &str) -> Result<()> {
        self.git(["read-tree", "--reset", "-u", commit]).await?;
        self.git(["reset", "--quiet"]).await.map(drop)
    }

    /// Commits these paths as they are on disk, with whatever is staged, as the user would.
    pub async fn commit_paths(&self, paths: &[&Path], message: &str) -> Result<()> {
        self.stage(paths).await?;
        self.commit_staged(message).await
    }

    /// A commit that needs no identity, key or hook.
    pub(super) async fn own_commit(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        let mut commit = self.command(["commit-tree", "--no-gpg-sign", "-m", message]);
        commit.args(parents.iter().flat_map(|parent| ["-p", parent])).arg(tree);
        succeeded(run(as_canopy(&mut commit)).await?)
    }
}
