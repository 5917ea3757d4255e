//! Uncommitted changes path by path, for a caller that commits some of them and not others.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, run, succeeded, text};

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
        let mut status = self.command(["status", "--porcelain=v2", "-z", "--untracked-files=all"]);
        let mut output =
            run(status.args(["--branch", "--no-ahead-behind", "--no-renames"])).await?;
        let listing = std::mem::take(&mut output.stdout);
        succeeded(output)?;
        let entries = || listing.split(|&byte| byte == 0);
        let head = entries().find_map(|entry| entry.strip_prefix(b"# branch.oid "));
        let head = head.filter(|head| *head != b"(initial)").map(text).unwrap_or_default();
        Ok((head, entries().filter_map(change).collect()))
    }

    /// A worktree's submodules are clones of its own, so such commits go when it is removed.
    pub async fn has_unpushed_submodules(&self) -> Result<bool> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(false);
        }
        let unpushed = "git rev-list -1 HEAD --not --remotes --tags";
        Ok(!self
            .git(["submodule", "--quiet", "foreach", "--recursive", unpushed])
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
        let tree = self.git(["write-tree"]).await?;
        let saved = self.own_commit(&tree, &["HEAD"], message).await?;
        self.git(["update-ref", "--", reference, &saved]).await.map(drop)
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

    async fn with_paths(&self, args: &[&str], paths: &[&Path]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let list: Vec<_> =
            paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).collect();
        let mut input = tempfile::tempfile()?;
        input.write_all(&list.concat())?;
        input.rewind()?;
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
