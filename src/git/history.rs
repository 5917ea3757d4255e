//! Commits, branches and merges.

use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;

use super::{Repo, entries, run, succeeded};

/// A signer that takes longer is waiting for a passphrase or a touch.
const SIGNING_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, PartialEq)]
pub enum Merge {
    Done,
    /// These paths conflict. The checkout is as it was before.
    Conflict(Vec<String>),
    /// By git, one of its settings or a hook, in these words.
    Refused(String),
}

impl Repo {
    pub async fn head(&self) -> Result<String> {
        self.resolve("HEAD").await?.ok_or_else(|| {
            let root = self.root.display();
            Error::bad_request(format!("{root} has no commits yet; make a first commit")).into()
        })
    }

    /// The commit that a revision names, if there is one.
    pub async fn resolve(&self, revision: &str) -> Result<Option<String>> {
        if let Some(head) =
            (revision == "HEAD").then(|| super::locate::plain_head(&self.root)).flatten()
        {
            return Ok(Some(head));
        }
        let commit = format!("{revision}^{{commit}}");
        self.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).await
    }

    /// `None` on a detached HEAD.
    pub async fn current_branch(&self) -> Result<Option<String>> {
        let reference = self.ask(["symbolic-ref", "--quiet", "HEAD"]).await?;
        Ok(reference.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    pub async fn is_branch_name(&self, name: &str) -> Result<bool> {
        let well_formed = self.ask(["check-ref-format", &branch_ref(name)]).await?.is_some();
        Ok(well_formed && !name.starts_with('-') && name != "HEAD")
    }

    /// Git keeps no branch `a/b` beside a branch `a`.
    pub async fn check_room_for(&self, branch: &str) -> Result<()> {
        let top = branch_ref(branch.split('/').next().unwrap_or(branch));
        let relatives = self.git(["for-each-ref", "--format=%(refname:lstrip=2)", &top]).await?;
        let is_under = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
        };
        match relatives.lines().find(|other| is_under(other, branch) || is_under(branch, other)) {
            Some(other) => bail!(Error::bad_request(format!(
                "the branch `{other}` leaves git no room for {branch}; name the branch otherwise, or rename `{other}`"
            ))),
            None => Ok(()),
        }
    }

    pub async fn branch_tip(&self, branch: &str) -> Result<Option<String>> {
        self.resolve(&branch_ref(branch)).await
    }

    /// The checkout that has this branch checked out, if any.
    pub async fn checkout_of(&self, branch: &str) -> Result<Option<String>> {
        let format = "--format=%(worktreepath)";
        let paths = self.git(["for-each-ref", format, &branch_ref(branch)]).await?;
        Ok(Some(paths).filter(|path| !path.trim().is_empty()))
    }

    /// Moves a branch only if it is still at `from`. With `None`, it must not exist yet.
    pub async fn move_branch(&self, branch: &str, from: Option<&str>, to: &str) -> Result<()> {
        let from = from.unwrap_or_default();
        self.git(["update-ref", "-m", "canopy", "--", &branch_ref(branch), to, from])
            .await
            .map(drop)
    }

    /// Deletes a branch only if it is still at `tip`.
    pub async fn delete_branch(&self, branch: &str, tip: &str) -> Result<()> {
        self.git(["update-ref", "-d", "--", &branch_ref(branch), tip]).await.map(drop)
    }

    pub async fn top_level_files(&self, commit: &str) -> Result<Vec<String>> {
        let listing =
            self.git(["ls-tree", "--name-only", "-z", "--end-of-options", commit]).await?;
        Ok(entries(&listing).map(str::to_owned).collect())
    }

    pub async fn file_at(&self, commit: &str, path: &str) -> Result<String> {
        self.git(["cat-file", "-p", "--end-of-options", &format!("{commit}:{path}")]).await
    }

    /// How many commits `tip` has that `base` lacks.
    pub async fn count_commits(&self, base: &str, tip: &str) -> Result<u32> {
        let range = format!("{base}..{tip}");
        Ok(self.git(["rev-list", "--count", "--end-of-options", &range, "--"]).await?.parse()?)
    }

    /// The newest commit in a range such as `base..HEAD` that has the trailer `key: value`.
    pub async fn find_by_trailer(
        &self,
        range: &str,
        key: &str,
        value: &str,
    ) -> Result<Option<String>> {
        let line = format!("--grep={key}: {value}");
        let search = ["rev-list", "-1", "--fixed-strings", &line, "--end-of-options", range, "--"];
        Ok(Some(self.git(search).await?).filter(|commit| !commit.is_empty()))
    }

    pub(super) async fn signs_commits(&self) -> Result<bool> {
        Ok(self.ask(["config", "--type=bool", "commit.gpgsign"]).await?.as_deref() == Some("true"))
    }

    /// The commits that the refs matching `pattern` have and HEAD lacks.
    pub async fn commits_only_under(&self, pattern: &str) -> Result<Vec<String>> {
        let listing =
            self.git(["rev-list", &format!("--glob={pattern}"), "--not", "HEAD", "--"]).await?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// Finds out now whether a commit can be made later, when nobody is there to help.
    pub async fn check_can_commit(&self) -> Result<()> {
        for identity in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if self.git(["var", identity]).await.is_err() {
                bail!(Error::bad_request(
                    "git does not know who you are; set user.name and user.email with `git config`"
                ));
            }
        }
        if self.signs_commits().await? {
            let signed = self.git(["commit-tree", "-S", "-m", "Signing test", "HEAD^{tree}"]);
            if !matches!(tokio::time::timeout(SIGNING_TIMEOUT, signed).await, Ok(Ok(_))) {
                bail!(Error::bad_request(
                    "git cannot sign a commit without asking; unlock your signing key, or turn off commit.gpgsign"
                ));
            }
        }
        Ok(())
    }

    /// Merges a branch into a checkout that has no uncommitted edits, wholly or not at all.
    pub async fn merge(&self, branch: &str) -> Result<Merge> {
        if self.resolve("MERGE_HEAD").await?.is_some() {
            bail!(Error::busy(
                "a merge is in progress here; finish it, or run `git merge --abort`"
            ));
        }
        let (message, reference) = (format!("Merge branch '{branch}'"), branch_ref(branch));
        // `branch.<name>.mergeOptions` could have it succeed with nothing committed.
        let mut merge = self.command(["merge", "--no-squash", "--commit", "--no-edit"]);
        merge.args(["--no-overwrite-ignore", "-m", &message, &reference]);
        let Err(failure) = succeeded(run(&mut merge).await?) else { return Ok(Merge::Done) };
        let unmerged = self.unmerged_paths().await;
        if self.resolve("MERGE_HEAD").await?.is_some() {
            self.git(["merge", "--abort"]).await?;
        }
        let paths = unmerged?;
        Ok(if paths.is_empty() {
            Merge::Refused(failure.to_string())
        } else {
            Merge::Conflict(paths)
        })
    }
}

fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
