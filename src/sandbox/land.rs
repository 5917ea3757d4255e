//! Merges a sandbox's commits into the person's checkout, wholly or not at all.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::run::Landed;
use canopy_protocol::sandbox::SandboxStatus;
use canopy_protocol::session::SessionStatus;

use super::survey::Survey;
use crate::git::{Merge, Repo};
use crate::graph::only_work;
use crate::wording::{listed, sentence};

/// Also gives what `Record::landing` is from now on, if anything was landed.
pub async fn land(survey: &Survey) -> Result<(Landed, Option<(String, String)>)> {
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
    let mut range = None;
    match tip_to_land(survey).await? {
        Some(tip) if survey.commits > 0 => {
            range = Some((repo.fork_point("HEAD", tip).await?, tip.to_owned()));
            merge(repo, branch, &into).await?;
        }
        None if survey.entry.record.ending.is_none() => bail!(Error::not_found(format!(
            "there is no branch {branch}, so there is nothing to land"
        ))),
        _ => {}
    }
    Ok((Landed { branch: branch.into(), into, commits: survey.commits }, range))
}

/// The branch, once it has the commits that were made in the worktree since its last spec.
async fn tip_to_land(survey: &Survey) -> Result<Option<&str>> {
    let (repo, branch, tip) = (&survey.repo, survey.branch(), survey.tip.as_deref());
    let Some(lane) = survey.lane_to_land() else { return Ok(tip) };
    if let Some(tip) = tip
        && repo.count_commits(&lane.head, tip).await? > 0
    {
        bail!(Error::bad_request(format!(
            "{branch} and its worktree each have commits that the other lacks; run `git rebase {branch}` in {}",
            lane.path.display()
        )));
    }
    refuse_if_checked_out(repo, branch).await?;
    repo.move_branch(branch, tip, &lane.head).await.map(|()| Some(&*lane.head))
}

/// Commits what is uncommitted in the one worktree that has any.
pub async fn commit(survey: &Survey, message: &str) -> Result<()> {
    let (entry, message) = (&survey.entry, message.trim());
    ensure!(!message.is_empty(), Error::bad_request("the commit needs a message"));
    let is_working = entry.tenant.as_ref().is_some_and(|it| it.status == SessionStatus::Working);
    if is_working || entry.record.session.is_none() && entry.is_wanted() {
        let name = &entry.name;
        bail!(Error::busy(format!("`{name}` has not finished that work; let it finish first")));
    }
    let edited: Vec<_> = survey.lanes.iter().filter(|lane| !lane.changes.is_empty()).collect();
    // The same command is given again after a landing that was refused.
    if edited.is_empty() && survey.commits > 0 {
        return Ok(());
    }
    let [lane] = edited[..] else {
        bail!(Error::bad_request(match edited.len() {
            0 => format!("{} has nothing to commit or to land", survey.branch()),
            _ => "several lanes have uncommitted work; commit it with git in each".into(),
        }));
    };
    let worktree = survey.repo.other_checkout(&lane.path);
    let paths = lane.changes.iter().map(|change| change.path.clone()).collect();
    let paths = only_work(&worktree, paths).await?;
    worktree.commit_paths(&Vec::from_iter(paths.iter().map(PathBuf::as_path)), message).await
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
    bail!(Error::bad_request(match repo.merge(branch).await? {
        Merge::Done => return Ok(()),
        Merge::Conflict(paths) => format!(
            "{branch} conflicts with {into} in {}, so nothing was merged; resolve it with `git merge {branch}`",
            listed(&paths)
        ),
        Merge::Refused(why) => format!(
            "{} Nothing was merged; mend that and land again, or take in {branch} with git",
            sentence(&why)
        ),
    }))
}
