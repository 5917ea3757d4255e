//! What git says that a sandbox holds, and the status that follows from it.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};

use super::store::Entry;
use crate::git::{Change, Repo};
use crate::process::Environment;
use crate::project::BRANCH_PREFIX;

const MAX_PATHS: usize = 100;

pub struct Survey {
    pub entry: Entry,
    /// The user's checkout.
    pub repo: Repo,
    /// While its folder exists.
    pub worktree: Option<Repo>,
    /// The worktree's commit. Git remembers it when the folder has been deleted by hand.
    pub head: Option<String>,
    /// The branch's commit.
    pub tip: Option<String>,
    pub changes: Vec<Change>,
    /// How many of its commits the branch that it lands on lacks.
    pub unlanded: u32,
    pub unique: u32,
}

impl Survey {
    pub async fn of(entry: Entry, env: &Environment) -> Result<Self> {
        let record = &entry.record;
        let (repo, path) = (Repo::discover(&record.workdir, env).await?, &record.worktree.path);
        let (worktree, head, mut changes) = if path.join(".git").is_file() {
            let worktree = repo.other_checkout(path);
            let (head, changes) = worktree.changes().await?;
            (Some(worktree), Some(head).filter(|head| !head.is_empty()), changes)
        } else if path.exists() {
            bail!(Error::bad_request(format!(
                "{} is no longer a git worktree; take what you need from it, then delete it",
                path.display()
            )));
        } else {
            (None, repo.recorded_head(path).await?, Vec::new())
        };
        changes.retain(|change| !record.worktree.withheld.contains(&change.path));
        let tip = repo.branch_tip(&record.worktree.branch).await?;
        let mut survey = Self { entry, repo, worktree, head, tip, changes, unlanded: 0, unique: 0 };
        (survey.unlanded, survey.unique) = survey.count().await?;
        Ok(survey)
    }

    async fn count(&self) -> Result<(u32, u32)> {
        let base = match self.base_branch() {
            Some(branch) => self.repo.branch_tip(branch).await?,
            None => None,
        };
        let mut unlanded = 0;
        for tip in self.tips() {
            let lacking = self.repo.count_commits(base.as_deref().unwrap_or("HEAD"), tip).await?;
            unlanded = unlanded.max(lacking);
        }
        let leaving = self.owns_branch().then(|| self.branch());
        Ok((unlanded, self.repo.count_unique_commits(&self.tips(), leaving).await?))
    }

    pub fn branch(&self) -> &str {
        &self.entry.record.worktree.branch
    }

    /// A branch that a person named for a run is theirs, and is never deleted.
    pub fn owns_branch(&self) -> bool {
        self.branch().starts_with(BRANCH_PREFIX)
    }

    pub fn base_branch(&self) -> Option<&str> {
        self.entry.record.base.as_ref()?.branch.as_deref()
    }

    pub fn tips(&self) -> Vec<&str> {
        let mut tips: Vec<_> = self.head.iter().chain(&self.tip).map(String::as_str).collect();
        tips.dedup();
        tips
    }

    pub fn uncommitted(&self) -> Vec<String> {
        self.changes.iter().map(|change| change.path.display().to_string()).collect()
    }

    /// Whether it holds no work that is not landed, and no graph will go on in it.
    pub fn is_spent(&self) -> bool {
        self.unlanded == 0 && self.changes.is_empty() && !self.entry.is_wanted()
    }

    /// What a spent one has come to.
    pub fn outcome(&self) -> SandboxStatus {
        let start = self.entry.record.base.as_ref().map(|base| base.commit.as_str());
        match self.tips().iter().any(|tip| Some(*tip) != start) {
            true => SandboxStatus::Merged,
            false => SandboxStatus::Cleaned,
        }
    }

    pub fn status(&self) -> SandboxStatus {
        let Entry { record, graph_status, .. } = &self.entry;
        let (has_folder, has_work) =
            (self.worktree.is_some(), self.unlanded > 0 || !self.changes.is_empty());
        let is_back = has_folder || self.tip.is_some() && self.owns_branch() && has_work;
        match record.ending {
            Some(ending) if !is_back => ending,
            _ if self.entry.is_active() && has_folder => SandboxStatus::Active,
            _ if has_work => SandboxStatus::Kept,
            _ if !has_folder => self.outcome(),
            _ if *graph_status == Some(GraphStatus::Completed) && record.saved.is_none() => {
                SandboxStatus::CleanupFailed
            }
            _ if record.base.is_some() && self.outcome() == SandboxStatus::Merged => {
                SandboxStatus::Merged
            }
            _ => SandboxStatus::Kept,
        }
    }

    pub fn view(&self) -> Sandbox {
        Sandbox {
            status: self.status(),
            path: self.worktree.as_ref().map(|it| it.root().display().to_string()),
            commits: self.unlanded,
            unique_commits: self.unique,
            uncommitted: self.uncommitted().into_iter().take(MAX_PATHS).collect(),
            ..as_recorded(&self.entry)
        }
    }
}

/// Never fails, so that one lost repository spoils no listing. Doubt reads as `kept`.
pub async fn view(entry: Entry, env: &Environment) -> Sandbox {
    let recorded = as_recorded(&entry);
    // Unlike a run's, a sandbox's branch does not come back by itself.
    if entry.record.ending.is_some() && entry.record.base.is_some() {
        return recorded;
    }
    let path = &entry.record.worktree.path;
    let path = path.exists().then(|| path.display().to_string());
    match Survey::of(entry, env).await {
        Ok(survey) => survey.view(),
        Err(cause) => Sandbox { path, problem: Some(format!("{cause:#}")), ..recorded },
    }
}

fn as_recorded(entry: &Entry) -> Sandbox {
    let record = entry.record.clone();
    Sandbox {
        id: record.id,
        status: record.ending.unwrap_or(SandboxStatus::Kept),
        graph_id: record.graph_id,
        graph: entry.graph_name.clone(),
        workdir: record.workdir.display().to_string(),
        path: None,
        branch: record.worktree.branch,
        base_branch: record.base.and_then(|base| base.branch),
        commits: 0,
        unique_commits: 0,
        uncommitted: Vec::new(),
        saved_as: record.saved.and_then(|saved| saved.reference),
        problem: None,
        created_at: record.created_at,
    }
}
