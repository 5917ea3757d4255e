//! Setting, listing and deleting refs of Canopy's own.

use anyhow::Result;
use jiff::Timestamp;

use super::Repo;

/// Where work is kept that had to leave a worktree.
pub const SAVED_REFS: &str = "refs/canopy/saved";

#[derive(Debug, Clone)]
pub struct DatedRef {
    pub name: String,
    pub commit: String,
    pub committed_at: Timestamp,
}

impl Repo {
    pub async fn set_ref(&self, reference: &str, commit: &str) -> Result<()> {
        self.git(["update-ref", "--", reference, commit]).await.map(drop)
    }

    /// Those that point at a commit.
    pub async fn refs_under(&self, folder: &str) -> Result<Vec<DatedRef>> {
        let format = "--format=%(refname) %(objectname) %(committerdate:unix)";
        let read = |line: &str| {
            let [name, commit, date] = Vec::from_iter(line.split(' '))[..] else { return None };
            let committed_at = Timestamp::from_second(date.parse().ok()?).ok()?;
            Some(DatedRef { name: name.into(), commit: commit.into(), committed_at })
        };
        Ok(self
            .git(["for-each-ref", format, "--", folder])
            .await?
            .lines()
            .filter_map(read)
            .collect())
    }

    /// Only if it has not moved.
    pub async fn delete_ref(&self, DatedRef { name, commit, .. }: &DatedRef) -> Result<()> {
        self.git(["update-ref", "-d", "--", name, commit]).await.map(drop)
    }
}
