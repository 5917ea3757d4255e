//! Between which two states the work of a sandbox lies, for whoever shows it.

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};

use super::Sandboxes;
use super::store::Saved;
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

/// What landing a sandbox would bring.
pub struct Stakes {
    pub sandbox: Sandbox,
    pub repo: Repo,
    /// From where it left the branch that it lands on, to its tip.
    pub range: Option<(String, String)>,
}

impl Sandboxes {
    pub async fn stakes(&self, wanted: &str, env: &Environment) -> Result<Stakes> {
        let survey = self.survey(wanted, env).await?;
        let range = match survey.commit_to_land() {
            Some(tip) => Some((survey.repo.fork_point(&survey.target, tip).await?, tip.into())),
            None => None,
        };
        let sandbox = Sandbox { newest: survey.newest().await?, ..survey.view() };
        Ok(Stakes { sandbox, repo: survey.repo, range })
    }

    pub async fn extent(&self, wanted: &str, env: &Environment) -> Result<Extent> {
        Extent::of(&self.survey(wanted, env).await?).await
    }

    /// The id of the sandbox that a graph worked in last, and whether that is discarded.
    pub async fn latest_of(&self, graph_id: &str) -> Result<Option<(String, bool)>> {
        let mut records = self.entries().await?.into_iter().map(|entry| entry.record);
        Ok(records.find(|record| record.graph_id == graph_id).map(|record| {
            let is_discarded =
                record.ending == Some(SandboxStatus::Discarded) && !record.has_folder();
            (record.id, is_discarded)
        }))
    }
}

// A lane's work is shown only if that hides none of the branch's, which a lane may lag behind.
impl Extent {
    async fn of(survey: &Survey) -> Result<Self> {
        let (record, repo) = (&survey.entry.record, survey.repo.clone());
        let target = repo.resolve(&survey.target).await?.unwrap_or_default();
        let mut extent = Self {
            sandbox: survey.view(),
            repo,
            base: String::new(),
            commit: Some(survey.commit_to_land().unwrap_or(&target).into()),
            withheld: record.worktree.withheld.clone(),
            other_lanes: Vec::new(),
        };
        match (extent.sandbox.status, &record.saved) {
            (SandboxStatus::Merged, _) if let Some((base, tip)) = landed(survey) => {
                return Ok(Self { base, commit: Some(tip), ..extent });
            }
            (SandboxStatus::Discarded, Some(saved)) => extent.take_saved(saved).await?,
            _ => extent.take_lanes(survey).await?,
        }
        let newest = extent.commit.as_deref().unwrap_or("HEAD");
        Ok(Self { base: extent.repo.fork_point(&target, newest).await?, ..extent })
    }

    async fn take_lanes(&mut self, survey: &Survey) -> Result<()> {
        let busy = survey.folders().filter(|lane| lane.is_ahead || !lane.changes.is_empty());
        let busy: Vec<_> = busy.collect();
        if let [lane] = busy[..]
            && (survey.entry.record.session.is_some()
                || !survey.entry.is_active()
                    && self.holds(&lane.head, survey.tip.as_deref()).await?)
        {
            (self.repo, self.commit) = (self.repo.other_checkout(&lane.path), None);
        } else {
            self.other_lanes = busy.iter().map(|lane| lane.number).collect();
        }
        Ok(())
    }

    async fn take_saved(&mut self, saved: &Saved) -> Result<()> {
        let mut busy = Vec::new();
        for lane in &saved.lanes {
            let tip = saved.tip.as_deref().unwrap_or("HEAD");
            if lane.files.is_some() || !self.holds(tip, Some(&lane.head)).await? {
                busy.push(lane);
            }
        }
        if let [lane] = busy[..]
            && (self.sandbox.session_id.is_some()
                || self.holds(&lane.head, saved.tip.as_deref()).await?)
        {
            self.commit = Some(lane.files.as_ref().unwrap_or(&lane.head).clone());
        } else {
            self.commit = saved.tip.clone().or(self.commit.take());
            self.other_lanes = busy.iter().map(|lane| lane.number).collect();
        }
        Ok(())
    }

    async fn holds(&self, head: &str, other: Option<&str>) -> Result<bool> {
        Ok(self.repo.count_commits(head, other.unwrap_or(head)).await? == 0)
    }
}

/// Its last landing, or if that was done with git, all since it was made.
fn landed(survey: &Survey) -> Option<(String, String)> {
    let record = &survey.entry.record;
    let tip = survey.tip.clone().or_else(|| record.saved.as_ref()?.tip.clone());
    let start = record.base.as_ref().and_then(|base| base.commit.clone());
    record.landing.clone().or(start.zip(tip))
}
