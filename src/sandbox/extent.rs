//! Between which two states the work of a sandbox lies, for whoever shows it.

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};

use super::Sandboxes;
use super::survey::Survey;
use crate::git::Repo;
use crate::process::Environment;

pub struct Extent {
    pub sandbox: Sandbox,
    pub repo: Repo,
    pub base: String,
    /// With none, the work is the files in `repo`.
    pub commit: Option<String>,
    pub withheld: Vec<PathBuf>,
    /// The lanes that hold work which is not in it.
    pub other_lanes: Vec<u32>,
}

impl Sandboxes {
    pub async fn extent(&self, wanted: &str, env: &Environment) -> Result<Extent> {
        extent_of(&self.survey(wanted, env).await?).await
    }

    /// The id of the sandbox that a graph worked in last, unless it works in place.
    pub async fn latest_of(&self, graph_id: &str) -> Result<Option<String>> {
        let mut records = self.entries().await?.into_iter().map(|entry| entry.record);
        Ok(records.find(|record| record.graph_id == graph_id).map(|record| record.id))
    }
}

async fn extent_of(survey: &Survey) -> Result<Extent> {
    let (sandbox, record) = (survey.view(), &survey.entry.record);
    let mut repo = survey.repo.clone();
    let saved = record.saved.as_ref().filter(|_| sandbox.status == SandboxStatus::Discarded);
    let (mut head, mut commit) = (survey.commit_to_land(), survey.commit_to_land());
    let busy = survey.folders().filter(|lane| lane.is_ahead || !lane.changes.is_empty());
    let mut other_lanes: Vec<_> = busy.map(|lane| lane.number).collect();

    // A lane's work is shown if that hides none of the branch's, which a lane may lag behind.
    if let Some(saved) = saved {
        (head, commit) = (saved.tip.as_deref(), saved.tip.as_deref());
        let busy = saved.lanes.iter().filter(|it| it.files.is_some() || Some(&*it.head) != head);
        for lane in busy.collect::<Vec<_>>() {
            let tip = saved.tip.as_deref();
            if commit == tip && holds(&repo, &lane.head, tip).await? {
                (head, commit) = (Some(&*lane.head), lane.files.as_deref().or(Some(&*lane.head)));
            } else if lane.files.is_some()
                || !holds(&repo, tip.unwrap_or("HEAD"), Some(&*lane.head)).await?
            {
                other_lanes.push(lane.number);
            }
        }
    } else if let [number] = other_lanes[..]
        && (record.session.is_some() || !survey.entry.is_active())
        && let Some(lane) = survey.lanes.iter().find(|lane| lane.number == number)
        && (record.session.is_some() || holds(&repo, &lane.head, survey.tip.as_deref()).await?)
    {
        (repo, head, commit) = (repo.other_checkout(&lane.path), Some(&*lane.head), None);
        other_lanes.clear();
    }

    let (withheld, is_on_disk) =
        (record.worktree.withheld.clone(), head.is_some() && commit.is_none());
    let target = survey.repo.resolve(&survey.target).await?.unwrap_or_default();
    let mut base = repo.fork_point(&target, head.unwrap_or(&target)).await?;
    let mut commit = (!is_on_disk).then(|| commit.unwrap_or(&target).to_owned());
    if sandbox.status == SandboxStatus::Merged {
        let start = record.base.as_ref().and_then(|base| base.commit.clone());
        let tip = survey.tip.clone().or_else(|| record.saved.as_ref()?.tip.clone());
        if let Some((start, tip)) = start.zip(tip).or(record.landing.clone()) {
            (base, commit) = (start, Some(tip));
        }
    }
    Ok(Extent { sandbox, repo, base, commit, withheld, other_lanes })
}

async fn holds(repo: &Repo, head: &str, other: Option<&str>) -> Result<bool> {
    Ok(repo.count_commits(head, other.unwrap_or(head)).await? == 0)
}
