//! What differs between a commit and another, or the files on disk. Nothing is written to the
//! repository, and no setting of the user's changes the result.

mod blame;
mod listing;
mod patch;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::io::{BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use canopy_protocol::review::{Content, FileChange, FileDiff, MAX_DIFF_BYTES, MAX_FILES};
use tokio::process::Command;

use super::{Repo, input, raw_output, run, succeeded};
pub use listing::Paths;

const SETTINGS: [&str; 7] = [
    "core.quotePath=true",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    // Git takes a larger file for binary, and so does not compare its lines.
    "core.bigFileThreshold=64m",
    // Leaves out a file that was only touched.
    "diff.autoRefreshIndex=true",
    "diff.suppressBlankEmpty=false",
];

const FORMAT: [&str; 18] = [
    "--raw",
    "--numstat",
    "--patch",
    "-z",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=histogram",
    "--find-renames",
    "-l1000",
    "--submodule=short",
    "--ignore-submodules=none",
    "-O/dev/null",
];

/// What a commit is compared with.
#[derive(Debug, Clone)]
pub enum NewSide {
    Commit(String),
    /// The tracked files as they are on disk, and these others.
    Disk {
        untracked: Vec<PathBuf>,
    },
}

#[derive(Debug, Default)]
pub struct Comparison {
    pub files: Vec<FileDiff>,
    /// Of each of `files`, as git knows them.
    pub paths: Vec<Paths>,
    pub unlisted: usize,
}

impl Repo {
    /// If the lines of all files do not fit in one answer, it has those around the file `from`.
    pub async fn compare(
        &self,
        base: &str,
        new: &NewSide,
        from: Option<&str>,
    ) -> Result<Comparison> {
        self.compare_within(base, new, from, MAX_DIFF_BYTES).await
    }

    async fn compare_within(
        &self,
        base: &str,
        new: &NewSide,
        from: Option<&str>,
        room: usize,
    ) -> Result<Comparison> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let mut diff = self.on_index(&index, "diff");
        diff.args(FORMAT).arg("--end-of-options").arg(base);
        let (mut repositories, mut unlisted) = (Vec::new(), 0);
        match new {
            NewSide::Commit(commit) => drop(diff.arg(commit)),
            NewSide::Disk { untracked } => {
                unlisted = untracked.len().saturating_sub(MAX_FILES);
                let (paths, files): (_, Vec<_>);
                paths = untracked.iter().take(MAX_FILES).map(|path| path.as_os_str().as_bytes());
                (repositories, files) = paths.partition(|path| path.ends_with(b"/"));
                self.index_with(&index, &files).await?;
            }
        }
        diff.arg("--");
        let from = from.map(str::to_owned);
        let read = move || read(diff.into_std(), from.as_deref(), room);
        let mut comparison = tokio::task::spawn_blocking(read).await??;
        comparison.unlisted += unlisted;
        for path in repositories {
            comparison.paths.push(Paths { old: path.into(), new: path.into() });
            comparison.files.push(FileDiff {
                path: listing::spelled(path),
                change: FileChange::Added,
                content: Content::Repository,
                ..FileDiff::default()
            });
        }
        Ok(comparison)
    }

    /// Those that are not ignored. A repository inside this one is one path, which ends in `/`.
    pub async fn untracked_files(&self) -> Result<Vec<PathBuf>> {
        let list =
            ["-c", "core.fsmonitor=false", "ls-files", "--others", "--exclude-standard", "-z"];
        let listing = raw_output(&mut self.command(list)).await?;
        let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// The last commit that two have in common, or with none, the empty tree.
    pub async fn fork_point(&self, one: &str, other: &str) -> Result<String> {
        match self.ask(["merge-base", "--end-of-options", one, other]).await? {
            Some(commit) => Ok(commit),
            None => self.empty_tree().await,
        }
    }

    pub async fn empty_tree(&self) -> Result<String> {
        self.git(["hash-object", "-t", "tree", "--stdin"]).await
    }

    /// Makes an index that also names `untracked`, so that git reads those from disk.
    async fn index_with(&self, copy: &Path, untracked: &[&[u8]]) -> Result<()> {
        self.copy_index(copy).await?;
        if untracked.is_empty() {
            return Ok(());
        }
        let entry = format!("100644 {}\t", self.git(["hash-object", "--stdin"]).await?);
        let entries: Vec<_> =
            untracked.iter().flat_map(|it| [entry.as_bytes(), it, b"\0"]).collect();
        let input = input(&entries.concat())?;
        let mut add = self.on_index(copy, "update-index");
        succeeded(run(add.args(["-z", "--index-info"]).stdin(input)).await?).map(drop)
    }

    fn on_index(&self, index: &Path, subcommand: &str) -> Command {
        let mut command = self.command(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.arg(subcommand).env("GIT_INDEX_FILE", index).env_remove("GIT_DIFF_OPTS");
        command
    }
}

/// Reads git's answer as it comes, so that a diff of any size takes little memory.
fn read(mut diff: std::process::Command, from: Option<&str>, room: usize) -> Result<Comparison> {
    let mut complaints = tempfile::tempfile()?;
    diff.stdout(Stdio::piped()).stderr(complaints.try_clone()?);
    let mut git = diff.spawn().context("cannot run git")?;
    let mut output = BufReader::new(git.stdout.take().context("git has no output")?);
    let parsed = listing::read(&mut output).and_then(|mut comparison| {
        let is_whole = patch::read(&mut output, &mut comparison, from, room)?;
        Ok((comparison, is_whole))
    });
    // With nobody reading, git ends at its next write.
    drop(output);
    let (status, mut stderr) = (git.wait()?, Vec::new());
    if !matches!(parsed, Ok((_, false))) && status.code().is_some() {
        complaints.rewind()?;
        complaints.read_to_end(&mut stderr)?;
        succeeded(Output { status, stdout: Vec::new(), stderr })?;
    }
    let (comparison, is_whole) = parsed?;
    anyhow::ensure!(status.success() || !is_whole, "git was ended while it compared; try again");
    Ok(comparison)
}
