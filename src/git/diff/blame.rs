//! Which commit made a change that a diff shows.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use canopy_protocol::review::DiffLine;

use super::{NewSide, Paths};
use crate::git::{Repo, run, succeeded};

impl Repo {
    /// The commit since `base` that added or removed the line, or with no line, that last touched
    /// the file. There is none for a change that is not committed.
    pub async fn author_of(
        &self,
        base: &str,
        new: &NewSide,
        paths: &Paths,
        line: Option<&DiffLine>,
    ) -> Result<Option<String>> {
        let tip = match new {
            NewSide::Commit(commit) => commit.clone(),
            NewSide::Disk { untracked } if untracked.iter().any(|it| it == os(&paths.new)) => {
                return Ok(None);
            }
            NewSide::Disk { .. } => self.head().await?,
        };
        let range = format!("{base}..{tip}");
        match line.map(|line| (line.old, line.new)) {
            Some((_, Some(number))) => {
                let at = matches!(new, NewSide::Commit(_)).then_some(&*tip);
                let commit = self.blame(at.as_slice(), &paths.new, number).await?;
                Ok(Some(commit).filter(|commit| commit.contains(|digit| digit != '0')))
            }
            Some((Some(number), None)) if base != tip => {
                let last_with_it = self.blame(&["--reverse", &range], &paths.old, number).await?;
                let after = format!("{last_with_it}..{tip}");
                let later =
                    self.git(["rev-list", "--ancestry-path", "--topo-order", &after, "--"]).await?;
                Ok(later.lines().last().map(str::to_owned))
            }
            _ => {
                let mut last =
                    self.command(["--literal-pathspecs", "rev-list", "-1", &range, "--"]);
                let commit = succeeded(run(last.arg(os(&paths.new))).await?)?;
                Ok(Some(commit).filter(|commit| !commit.is_empty()))
            }
        }
    }

    /// The commits that `tip` has and `base` lacks.
    pub async fn commits_between(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let range = format!("{base}..{tip}");
        let commits = self.git(["rev-list", "--end-of-options", &range, "--"]).await?;
        Ok(commits.lines().map(str::to_owned).collect())
    }

    pub async fn trailer_of(&self, commit: &str, key: &str) -> Result<Option<String>> {
        let (text, start) = (self.git(["cat-file", "commit", commit]).await?, format!("{key}: "));
        Ok(text.lines().rev().find_map(|line| line.strip_prefix(&start)).map(str::to_owned))
    }

    async fn blame(&self, revisions: &[&str], path: &[u8], line: u32) -> Result<String> {
        let mut blame =
            self.command(["blame", "--porcelain", "--no-textconv", "--no-ignore-revs-file"]);
        blame.arg(format!("-L{line},{line}")).args(revisions).arg("--").arg(os(path));
        let answer = succeeded(run(&mut blame).await?)?;
        Ok(answer.split(' ').next().unwrap_or_default().into())
    }
}

fn os(path: &[u8]) -> &OsStr {
    OsStr::from_bytes(path)
}
