//! Merges a run's branch into the person's checkout, wholly or not at all.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::run::Landed;

use crate::git::{Merge, Repo};
use crate::wording::listed;

pub async fn land(repo: &Repo, branch: &str) -> Result<Landed> {
    let Some(tip) = repo.branch_tip(branch).await? else {
        bail!(Error::not_found(format!(
            "there is no branch {branch}, so there is nothing to land"
        )));
    };
    let Some(into) = repo.current_branch().await? else {
        bail!(Error::bad_request(format!(
            "{} has no branch checked out; switch to the one that should get {branch}",
            repo.root().display()
        )));
    };
    let commits = repo.count_commits("HEAD", &tip).await?;
    if commits > 0 {
        merge(repo, branch, &into).await?;
    }
    Ok(Landed { branch: branch.into(), into, commits })
}

async fn merge(repo: &Repo, branch: &str, into: &str) -> Result<()> {
    // Untracked files are no obstacle: git itself refuses to overwrite one, and names it.
    let edited = repo.edited_paths().await?;
    if !edited.is_empty() {
        bail!(Error::bad_request(format!(
            "the checkout has uncommitted changes in {}; commit or stash them, then land again",
            listed(&edited)
        )));
    }
    if let Merge::Conflict(paths) = repo.merge(branch).await? {
        bail!(Error::bad_request(format!(
            "{branch} conflicts with {into} in {}, so nothing was merged; resolve it with `git merge {branch}`",
            listed(&paths)
        )));
    }
    Ok(())
}
