//! Uncommitted changes path by path, for a caller that commits some of them and not others.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, input, raw_output, run, succeeded, text};

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    /// The index differs from HEAD.
    pub staged: bool,
    /// The file differs from the index.
    pub unstaged: bool,
    /// It is a submodule with uncommitted changes of its own.
    pub holds_edits: bool,
}

impl Repo {
    /// HEAD, which is empty before the first commit, and each file that differs from it.
    pub async fn changes(&self) -> Result<(String, Vec<Change>)> {
        // The user's wish not to be shown something must not keep it from being saved.
        let mut status = self.command(["-c", "diff.ignoreSubmodules=none"]);
        status.args(["-c", "status.showUntrackedFiles=normal", "status", "--porcelain=v2", "-z"]);
        status.args(["--untracked-files=all", "--branch", "--no-ahead-behind", "--no-renames"]);
        let listing = raw_output(&mut status).await?;
        let entries = || listing.split(|&byte| byte == 0);
        let head = entries().find_map(|entry| entry.strip_prefix(b"# branch.oid "));
        let head = head.filter(|head| *head != b"(initial)").map(text).unwrap_or_default();
        Ok((head, entries().filter_map(change).collect()))
    }

    /// A worktree's submodules are clones of its own, so their unpushed commits go when it is removed.
    /// So do their edits, which `changes` lacks if `.gitmodules` says to ignore them.
    pub async fn has_work_in_submodules(&self) -> Result<bool> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(false);
        }
        let list_work =
            "git rev-list -1 HEAD --not --remotes --tags && git status --porcelain -uno";
        Ok(!self
            .git(["submodule", "--quiet", "foreach", "--recursive", list_work])
            .await?
            .is_empty())
    }

    /// Makes the index hold these paths as they are on disk.
    pub async fn stage(&self, paths: &[&Path]) -> Result<()> {
        let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.with_paths(&add, paths).await
    }

    /// Makes the index hold these paths as they are in HEAD.
    pub async fn unstage(&self, paths: &[&Path]) -> Result<()> {
        let reset = ["--literal-pathspecs", "reset", "--quiet"];
        let from_stdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];
        self.with_paths(&[&reset[..], &from_stdin].concat(), paths).await
    }

    /// Keeps HEAD and the index as one more commit under `reference`. It needs no identity.
    pub async fn save_index(&self, reference: &str, message: &str) -> Result<()> {
        let tree = self.staged_tree().await?;
        let saved = self.own_commit(&tree, &["HEAD"], message).await?;
        self.set_ref(reference, &saved).await
    }

    /// Detaches HEAD at `commit` and drops what is staged or edited. Untracked files stay.
    pub async fn reset_tracked(&self, commit: &str) -> Result<()> {
        self.reset_soft(commit).await?;
        self.git(["reset", "--quiet", "--hard"]).await.map(drop)
    }

    /// The newest five commits that `tip` has and `base` lacks, a line each.
    pub async fn recent_commits(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let range = format!("{base}..{tip}");
        let log =
            self.git(["rev-list", "-5", "--oneline", "--end-of-options", &range, "--"]).await?;
        Ok(log.lines().map(str::to_owned).collect())
    }

    /// A place in this checkout's own git folder, which is removed with its worktree.
    pub async fn private_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(self.git(["rev-parse", "--git-path", name]).await?))
    }

    /// For work on an index that the checkout's own must not see.
    pub(super) async fn copy_index(&self, copy: &Path) -> Result<()> {
        let (own, copy) = (self.private_path("index").await?, copy.to_owned());
        let copied = tokio::task::spawn_blocking(move || {
            // A repository in which nothing was ever staged has none.
            if !own.exists() {
                return Ok(());
            }
            let (mut own, mut copy) = (File::open(own)?, File::create(copy)?);
            std::io::copy(&mut own, &mut copy)?;
            // Git goes by the index's time to doubt a file edited in the second of its staging.
            copy.set_modified(own.metadata()?.modified()?)
        });
        Ok(copied.await??)
    }

    async fn with_paths(&self, args: &[&str], paths: &[&Path]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let list: Vec<_> =
            paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).collect();
        let input = input(&list.concat())?;
        succeeded(run(self.command(args).stdin(input)).await?).map(drop)
    }
}

fn change(entry: &[u8]) -> Option<Change> {
    let (fields_before_path, staged, unstaged) = match entry {
        [b'?', ..] => (1, false, true),
        [b'1', b' ', index, file, ..] => (8, *index != b'.', *file != b'.'),
        [b'u', ..] => (10, true, true),
        _ => return None,
    };
    let path = entry.splitn(fields_before_path + 1, |&byte| byte == b' ').last()?;
    // A repository inside this one is listed as a folder.
    let path = OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)).into();
    let holds_edits = matches!(entry, [b'1', _, _, _, _, b'S', _, edited, new, ..] if [edited, new] != [&b'.'; 2]);
    Some(Change { path, staged, unstaged, holds_edits })
}
