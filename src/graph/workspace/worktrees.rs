//! Making and removing a lane's worktree, so that a crash leaves it whole or marked as unfinished.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use crate::git::{Repo, debris};
use crate::graph::definition::Worktree;
use crate::graph::store::graphs::Record;
use crate::process::Environment;

/// Git reads the records of all worktrees as it adds one, and trips over one that is half made.
static ADDING: Mutex<()> = Mutex::const_new(());

/// While this file exists, the worktree holds no work, and may lack any of its files.
fn mark(worktree: &Worktree) -> PathBuf {
    worktree.path.with_added_extension("unfinished")
}

/// Adds the graph's worktree if it is not there, at its branch's tip or else the checkout's HEAD.
pub async fn make_worktree(graph: &Record, env: &Environment) -> Result<()> {
    clear_unfinished(graph).await?;
    let Some(worktree) = graph.worktree().filter(|it| !it.path.join(".git").is_file()) else {
        return Ok(());
    };
    let _alone = ADDING.lock().await;
    let checkout = Repo::discover(graph.workdir(), env).await?;
    let tip = match checkout.branch_tip(&worktree.branch).await? {
        Some(tip) => tip,
        None => checkout.head().await?,
    };
    // A folder that is there already is somebody's, and git refuses it.
    if !worktree.path.exists() {
        tokio::fs::create_dir_all(worktree.path.parent().unwrap_or(&worktree.path)).await?;
        tokio::fs::write(mark(worktree), "").await?;
    }
    checkout.add_worktree(&worktree.path, &tip).await?;
    for file in &worktree.withheld {
        let (from, to) = (checkout.root().join(file), worktree.path.join(file));
        if from.is_file() {
            tokio::fs::create_dir_all(to.parent().unwrap_or(&worktree.path)).await?;
            let copied = tokio::fs::copy(from, to).await;
            copied.with_context(|| format!("cannot copy {}", file.display()))?;
        }
    }
    unmark(worktree).await
}

/// For a worktree that holds no work.
pub(super) async fn remove(repo: &Repo, worktree: &Worktree) -> Result<()> {
    tokio::fs::write(mark(worktree), "").await?;
    let removed = repo.remove_worktree(&worktree.path).await;
    removed.and(unmark(worktree).await)
}

/// Removes the graph's worktree if it is marked as unfinished.
pub async fn clear_unfinished(graph: &Record) -> Result<()> {
    let Some(worktree) = graph.worktree().filter(|it| mark(it).exists()) else { return Ok(()) };
    let (checkout, path) = (graph.workdir().to_owned(), worktree.path.clone());
    let wiped = spawn_blocking(move || debris::wipe_worktree(&checkout, &path)).await?;
    wiped.with_context(|| format!("cannot remove the unfinished {}", worktree.path.display()))?;
    unmark(worktree).await
}

async fn unmark(worktree: &Worktree) -> Result<()> {
    if mark(worktree).exists() {
        tokio::fs::remove_file(mark(worktree)).await?;
    }
    Ok(())
}
