//! Merges a sandbox's commits into the person's checkout, wholly or not at all.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::run::Landed;
use canopy_protocol::sandbox::SandboxStatus;

use super::survey::Survey;
use crate::git::{Merge, Repo};
use crate::wording::listed;

pub async fn land(survey: &Survey) -> Result<Landed> {
    let (repo, branch, id) = (&survey.repo, survey.branch(), &survey.entry.record.id);
    let root = repo.root().display();
    if survey.status() == SandboxStatus::Discarded && survey.tip.is_none() {
        bail!(Error::bad_request(format!(
            "{branch} was discarded; bring it back with `canopy sandbox restore {id}`"
        )));
    }
    let Some(into) = repo.current_branch().await? else {
        let wanted =
            survey.base_branch().map_or("the one that".into(), |base| format!("{base}, which"));
        bail!(Error::bad_request(format!(
            "{root} has no branch checked out; switch to {wanted} should get {branch}"
        )));
    };
    if let Some(base) = survey.base_branch().filter(|base| *base != into)
        && survey.unlanded > 0
    {
        bail!(Error::bad_request(format!(
            "{branch} was made from {base}, but {root} is on {into}; switch to {base}, or run `git merge {branch}` yourself"
        )));
    }
    let commits = match tip_to_land(survey).await? {
        Some(tip) if survey.unlanded > 0 => repo.count_commits("HEAD", &tip).await?,
        None if survey.entry.record.ending.is_none() => bail!(Error::not_found(format!(
            "there is no branch {branch}, so there is nothing to land"
        ))),
        _ => 0,
    };
    if commits > 0 {
        merge(repo, branch, &into).await?;
    }
    Ok(Landed { branch: branch.into(), into, commits })
}

/// The branch, once it has the commits that were made in the worktree since its last spec. Those
/// of a spec that is still under way are not for landing.
async fn tip_to_land(survey: &Survey) -> Result<Option<String>> {
    let (repo, branch, tip) = (&survey.repo, survey.branch(), survey.tip.as_deref());
    let Some(head) = survey.head.as_deref().filter(|_| !survey.entry.is_active()) else {
        return Ok(survey.tip.clone());
    };
    if let Some(tip) = tip {
        if repo.count_commits(tip, head).await? == 0 {
            return Ok(survey.tip.clone());
        }
        if repo.count_commits(head, tip).await? > 0 {
            let path = survey.entry.record.worktree.path.display();
            bail!(Error::bad_request(format!(
                "{branch} and its worktree each have commits that the other lacks; run `git rebase {branch}` in {path}"
            )));
        }
    }
    refuse_if_checked_out(repo, branch).await?;
    repo.move_branch(branch, tip, head).await.map(|()| Some(head.into()))
}

pub async fn refuse_if_checked_out(repo: &Repo, branch: &str) -> Result<()> {
    match repo.checkout_of(branch).await? {
        Some(checkout) => bail!(Error::busy(format!(
            "{branch} is checked out in {checkout}; switch away from it there"
        ))),
        None => Ok(()),
    }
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
