//! What a checkout holds beyond its commits: reading it, saving it and resetting it.

use anyhow::Result;

use super::{OWN_EMAIL, OWN_NAME, Repo, entries, run, succeeded};

impl Repo {
    /// Edited, staged and untracked paths. A wholly untracked folder is one path.
    pub async fn dirty_paths(&self) -> Result<Vec<String>> {
        self.status("--untracked-files=normal").await
    }

    /// Tracked paths with uncommitted changes.
    pub async fn edited_paths(&self) -> Result<Vec<String>> {
        self.status("--untracked-files=no").await
    }

    async fn status(&self, untracked: &str) -> Result<Vec<String>> {
        let listing = self.git(["status", "--porcelain", "--no-renames", "-z", untracked]).await?;
        Ok(entries(&listing).filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
    }

    /// Whether git would leave this path out of a commit.
    pub async fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.ask(["check-ignore", "--quiet", "--", &format!("./{path}")]).await?.is_some())
    }

    /// The id of the tree that committing everything would give. The index is left alone.
    pub async fn working_tree(&self) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        // A copy of the real index spares hashing every file. It keeps its time of change,
        // by which git knows the entries that it cannot trust.
        let real = self.root.join(self.git(["rev-parse", "--git-path", "index"]).await?);
        if let Ok(metadata) = tokio::fs::metadata(&real).await {
            tokio::fs::copy(&real, &index).await?;
            std::fs::File::open(&index)?.set_modified(metadata.modified()?)?;
        }
        succeeded(run(self.command(["add", "--all"]).env("GIT_INDEX_FILE", &index)).await?)?;
        succeeded(run(self.command(["write-tree"]).env("GIT_INDEX_FILE", &index)).await?)
    }

    /// The id of a commit's tree, to compare with `working_tree`.
    pub async fn tree_of(&self, commit: &str) -> Result<String> {
        self.git(["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{tree}}")]).await
    }

    /// Keeps commits, edits and untracked files as one more commit under `reference`, which is a
    /// full name such as `refs/canopy/…`. It needs no identity and changes nothing else.
    pub async fn save_work(&self, reference: &str, message: &str) -> Result<String> {
        let tree = self.working_tree().await?;
        let mut commit =
            self.command(["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", message, &tree]);
        for role in ["AUTHOR", "COMMITTER"] {
            commit.env(format!("GIT_{role}_NAME"), OWN_NAME);
            commit.env(format!("GIT_{role}_EMAIL"), OWN_EMAIL);
        }
        let saved = succeeded(run(&mut commit).await?)?;
        self.git(["update-ref", "--create-reflog", "--", reference, &saved]).await?;
        Ok(saved)
    }

    /// Drops every edit and untracked file, and keeps ignored ones: save the work first.
    /// HEAD ends up detached, so that no branch moves, whatever an agent checked out.
    pub async fn reset_hard(&self, commit: &str) -> Result<()> {
        self.reset_soft(commit).await?;
        self.git(["reset", "--quiet", "--hard"]).await?;
        self.git(["clean", "--quiet", "--force", "-d"]).await.map(drop)
    }

    /// Detaches HEAD at `commit`, which turns the commits made since into staged edits.
    pub async fn reset_soft(&self, commit: &str) -> Result<()> {
        self.git(["update-ref", "--no-deref", "-m", "canopy", "--", "HEAD", commit]).await.map(drop)
    }
}
