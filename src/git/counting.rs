//! How much a checkout differs from where it started.

use std::path::Path;

use anyhow::Result;
use canopy_protocol::session::Changes;

use super::{Repo, entries};

/// Past these, a new file counts as a file but its lines are not counted.
const MOST_NEW_FILES_READ: usize = 500;
const LARGEST_FILE_READ: u64 = 1 << 20;

impl Repo {
    /// Commits, edits and new files together, since the last commit shared with `base`.
    pub async fn count_changes(&self, base: &str) -> Result<Changes> {
        // `git diff` would lock the index to refresh it, and fail the agent's own git meanwhile.
        let fork = self.fork_point(base, "HEAD").await?;
        let diff = ["diff-index", "--numstat", "--find-renames", &fork, "--"];
        let mut changes = Changes::default();
        for line in self.git(diff).await?.lines() {
            // A binary file has dashes for its numbers.
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            changes.files += 1;
            changes.added += counts.next().unwrap_or(0);
            changes.removed += counts.next().unwrap_or(0);
        }
        let new = self.git(["ls-files", "--others", "--exclude-standard", "-z"]).await?;
        changes.files += entries(&new).count() as u32;
        let root = self.root.clone();
        let lines = tokio::task::spawn_blocking(move || {
            entries(&new).take(MOST_NEW_FILES_READ).filter_map(|path| lines(&root.join(path))).sum()
        });
        changes.added = changes.added.saturating_add(lines.await?);
        Ok(changes)
    }
}

fn lines(path: &Path) -> Option<u32> {
    path.symlink_metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= LARGEST_FILE_READ)?;
    Some(std::fs::read_to_string(path).ok()?.lines().count() as u32)
}
