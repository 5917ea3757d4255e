//! Moving work onto another commit, in a worktree of Canopy's own with nothing uncommitted in it.

use anyhow::{Result, ensure};

use super::{Repo, entries, run, succeeded};

/// Hooks ran when the commits were first made, and a remembered resolution would pass unseen.
const PLAIN: [&str; 4] = ["-c", "core.hooksPath=/dev/null", "-c", "rerere.enabled=false"];

impl Repo {
    /// Makes `commit`, whose parent is `base`, again on `onto`, and gives the paths that conflict.
    /// If any do, HEAD is `onto` and the change lies over it, as after `lay_over`.
    pub async fn rebase(&self, base: &str, commit: &str, onto: &str) -> Result<Vec<String>> {
        self.stand_at(onto).await?;
        // Under `commit.cleanup=strip`, a subject such as `#12 Fix it` would be dropped.
        let pick = ["cherry-pick", "--keep-redundant-commits", "--cleanup=verbatim", commit];
        if self.plainly(&pick).await.is_ok() {
            return Ok(Vec::new());
        }
        self.stand_at(onto).await?;
        let conflicts = self.lay_over(base, commit).await?;
        ensure!(
            !conflicts.is_empty(),
            "git could not make {commit:.7} again on {onto:.7}; see that it can commit"
        );
        Ok(conflicts)
    }

    /// Puts one commit with all their messages in place of those since `base`, and gives it.
    pub async fn squash(&self, base: &str) -> Result<String> {
        let range = format!("{base}..HEAD");
        let log = [
            "log",
            "--reverse",
            "--first-parent",
            "--no-show-signature",
            "--format=%B",
            &range,
            "--",
        ];
        let message = self.git(log).await?;
        let signing = if self.signs_commits().await? { "--gpg-sign" } else { "--no-gpg-sign" };
        let one = ["commit-tree", signing, "-p", base, "-m", message.trim(), "HEAD^{tree}"];
        let commit = self.git(one).await?;
        self.reset_soft(&commit).await.map(|()| commit)
    }

    /// The tree that a commit of the index would have.
    pub async fn staged_tree(&self) -> Result<String> {
        self.git(["write-tree"]).await
    }

    pub async fn head_tree(&self) -> Result<String> {
        self.git(["rev-parse", "HEAD^{tree}"]).await
    }

    /// Stages over HEAD what `work` changes of `base`, and gives the paths that conflict.
    /// Those are left with markers, and git in no state that has to be ended.
    pub async fn lay_over(&self, base: &str, work: &str) -> Result<Vec<String>> {
        let whole = self.own_commit(&format!("{work}^{{tree}}"), &[base], "this task").await?;
        let Err(failure) = self.plainly(&["cherry-pick", "--no-commit", &whole]).await else {
            return Ok(Vec::new());
        };
        let unmerged = self.unmerged_paths().await?;
        if unmerged.is_empty() {
            return Err(failure);
        }
        self.git(["reset", "--quiet"]).await?;
        Ok(unmerged)
    }

    /// Removes the untracked files that `lay_over` would trip on, and gives all that `work` changes.
    pub async fn make_way_for(&self, base: &str, work: &str) -> Result<Vec<String>> {
        self.git(["read-tree", "--reset", "-u", work]).await?;
        self.git(["reset", "--quiet", "--hard"]).await?;
        let changed = self.git(["diff-tree", "-r", "-z", "--name-only", base, work]).await?;
        Ok(entries(&changed).map(str::to_owned).collect())
    }

    /// A submodule that stayed behind would look like an edit, and be committed back.
    pub async fn sync_submodules(&self) -> Result<()> {
        if self.root.join(".gitmodules").exists() {
            self.git(["submodule", "--quiet", "update", "--checkout", "--recursive"]).await?;
        }
        Ok(())
    }

    /// Those of `paths` that have a conflict marker in HEAD.
    pub async fn with_markers(&self, paths: &[String]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut grep = self.command(["--literal-pathspecs", "grep", "--no-color", "-lzE"]);
        let found = run(grep.args(["^(<{7}|>{7}) ", "HEAD", "--"]).args(paths)).await?;
        let listing =
            if found.status.code() == Some(1) { String::new() } else { succeeded(found)? };
        Ok(entries(&listing).filter_map(|it| it.strip_prefix("HEAD:")).map(String::from).collect())
    }

    pub async fn commit_staged(&self, message: &str) -> Result<()> {
        self.git(["commit", "--quiet", "--cleanup=whitespace", "--message", message])
            .await
            .map(drop)
    }

    /// Also ends a rebase that was cut short.
    pub async fn stand_at(&self, commit: &str) -> Result<()> {
        self.git(["cherry-pick", "--quit"]).await?;
        self.reset_tracked(commit).await?;
        self.sync_submodules().await
    }

    async fn plainly(&self, args: &[&str]) -> Result<String> {
        succeeded(run(self.command(PLAIN).args(args)).await?)
    }
}
