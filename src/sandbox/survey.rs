//! What git says that a sandbox holds, and the status that follows from it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};

use super::store::{Entry, Record};
use crate::git::{Change, Repo};
use crate::process::Environment;
use crate::project::BRANCH_PREFIX;

const MAX_PATHS: usize = 100;

pub struct Survey {
    pub entry: Entry,
    /// The user's checkout.
    pub repo: Repo,
    /// Those whose worktree git knows of.
    pub lanes: Vec<Lane>,
    /// The branch's commit.
    pub tip: Option<String>,
    /// The branch that it lands on, and the revision that stands for that.
    lands_on: Option<String>,
    pub target: String,
    /// How many commits landing would bring.
    pub commits: u32,
    /// The most commits that its branch or a lane has, and the branch that it lands on lacks.
    pub unlanded: u32,
    pub unique: u32,
}

pub struct Lane {
    pub number: u32,
    pub path: PathBuf,
    /// Git remembers a worktree, and its commit, when the folder has been deleted by hand.
    pub has_folder: bool,
    pub head: String,
    /// It has commits that the branch lacks.
    pub is_ahead: bool,
    pub changes: Vec<Change>,
}

impl Survey {
    pub async fn of(entry: Entry, env: &Environment) -> Result<Self> {
        let record = &entry.record;
        let repo = Repo::discover(&record.workdir, env).await?;
        let tip = repo.branch_tip(&record.worktree.branch).await?;
        let lanes = lanes_of(record, &repo, tip.as_deref()).await?;
        let (lands_on, base) = match record.base.as_ref().and_then(|base| base.branch.clone()) {
            Some(branch) => (Some(branch.clone()), repo.branch_tip(&branch).await?),
            None => (repo.current_branch().await?, None),
        };
        let (target, (commits, unlanded, unique)) = (base.unwrap_or("HEAD".into()), <_>::default());
        let mut survey =
            Self { entry, repo, lanes, tip, lands_on, target, commits, unlanded, unique };
        (survey.commits, survey.unlanded, survey.unique) = survey.count().await?;
        Ok(survey)
    }

    async fn count(&self) -> Result<(u32, u32, u32)> {
        let (mut commits, mut unlanded) = (0, 0);
        for tip in self.tips() {
            let lacking = self.repo.count_commits(&self.target, tip).await?;
            unlanded = unlanded.max(lacking);
            if Some(tip) == self.commit_to_land() {
                commits = lacking;
            }
        }
        let leaving = self.owns_branch().then(|| self.branch());
        Ok((commits, unlanded, self.repo.count_unique_commits(&self.tips(), leaving).await?))
    }

    /// The one lane whose commits go with the branch's. Those of a spec that is under way are not
    /// for landing, and neither are those of one that failed while others went on.
    pub fn lane_to_land(&self) -> Option<&Lane> {
        let is_unfinished = match self.lanes.len() {
            _ if self.entry.record.session.is_some() => false,
            1 => self.entry.is_active(),
            _ => self.entry.is_wanted(),
        };
        let mut ahead = self.lanes.iter().filter(|lane| lane.is_ahead && !is_unfinished);
        ahead.next().filter(|_| ahead.next().is_none())
    }

    pub fn commit_to_land(&self) -> Option<&str> {
        self.lane_to_land().map(|lane| &*lane.head).or(self.tip.as_deref())
    }

    pub async fn newest(&self) -> Result<Vec<String>> {
        match self.commit_to_land() {
            Some(tip) => self.repo.recent_commits(&self.target, tip).await,
            None => Ok(Vec::new()),
        }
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

    /// The commits from which all of its others can be reached.
    pub fn tips(&self) -> Vec<&str> {
        let ahead = self.lanes.iter().filter(|lane| lane.is_ahead).map(|lane| &*lane.head);
        ahead.chain(self.tip.as_deref()).collect()
    }

    pub fn folders(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().filter(|lane| lane.has_folder)
    }

    pub fn edited_lane(&self) -> Option<&Lane> {
        self.lanes.iter().find(|lane| !lane.changes.is_empty())
    }

    pub fn uncommitted(&self) -> Vec<String> {
        let changes =
            self.lanes.iter().flat_map(|lane| lane.changes.iter().map(|it| (lane.number, it)));
        let named = changes.map(|(number, change)| match number {
            1 => change.path.display().to_string(),
            _ => format!("{} (lane {number})", change.path.display()),
        });
        named.collect()
    }

    fn has_work(&self) -> bool {
        self.unlanded > 0 || self.edited_lane().is_some()
    }

    /// Whether it holds no work that is not landed, and nothing will go on in it.
    pub fn is_spent(&self) -> bool {
        !self.has_work() && !self.entry.is_wanted()
    }

    /// What a spent one has come to.
    pub fn outcome(&self) -> SandboxStatus {
        let Record { base, landing, .. } = &self.entry.record;
        let has_moved = match base.as_ref().map(|base| base.commit.as_deref()) {
            Some(None) => false,
            start => self.tips().iter().any(|tip| Some(*tip) != start.flatten()),
        };
        if has_moved || landing.is_some() { SandboxStatus::Merged } else { SandboxStatus::Cleaned }
    }

    pub fn status(&self) -> SandboxStatus {
        let Entry { record, graph_status, .. } = &self.entry;
        let (has_folder, has_work) = (self.folders().next().is_some(), self.has_work());
        let has_moved = record.saved.as_ref().is_some_and(|saved| saved.tip != self.tip);
        let is_back =
            has_folder || self.tip.is_some() && (has_moved || self.owns_branch() && has_work);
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
        let worktrees: Vec<_> = self.folders().map(|it| it.path.display().to_string()).collect();
        Sandbox {
            status: self.status(),
            path: worktrees.first().cloned(),
            worktrees,
            lands_on: self.lands_on.clone(),
            commits: self.commits,
            unique_commits: self.unique,
            uncommitted: self.uncommitted().into_iter().take(MAX_PATHS).collect(),
            ..as_recorded(&self.entry)
        }
    }
}

/// Git is asked which there are, since a graph forgets its lanes when it moves to another sandbox.
async fn lanes_of(record: &Record, repo: &Repo, tip: Option<&str>) -> Result<Vec<Lane>> {
    let (mut heads, mut lanes) = (repo.recorded_heads().await?, Vec::new());
    for (number, path) in record.folders() {
        let has_folder = path.exists();
        let (head, mut changes) = match heads.remove(&path) {
            _ if path.join(".git").is_file() => repo.other_checkout(&path).changes().await?,
            _ if has_folder => bail!(Error::bad_request(format!(
                "{} is no longer a git worktree; take what you need from it, then delete it",
                path.display()
            ))),
            Some(head) => (head, Vec::new()),
            None => continue,
        };
        if head.is_empty() {
            bail!(Error::bad_request(format!(
                "{} is on a branch with no commit; commit there, or switch back",
                path.display()
            )));
        }
        changes.retain(|change| !record.worktree.withheld.contains(&change.path));
        let is_ahead = match tip {
            Some(tip) => tip != head && repo.count_commits(tip, &head).await? > 0,
            None => true,
        };
        lanes.push(Lane { number, path, has_folder, head, is_ahead, changes });
    }
    Ok(lanes)
}

/// Never fails, so that one lost repository spoils no listing. Doubt reads as `kept`.
pub async fn view(entry: Entry, env: &Environment) -> Sandbox {
    let recorded = as_recorded(&entry);
    let folders = entry.record.folders().filter(|(_, folder)| folder.exists());
    let worktrees: Vec<_> = folders.map(|(_, folder)| folder.display().to_string()).collect();
    // Only its graph or its session brings back the branch of a sandbox that has ended.
    let Entry { record, graph_status, .. } = &entry;
    let is_over = record.ending.is_some() && record.base.is_some() && worktrees.is_empty();
    if is_over && graph_status.is_none() && record.session.is_none() {
        return recorded;
    }
    match Survey::of(entry, env).await {
        Ok(survey) => survey.view(),
        Err(_) if is_over => recorded,
        Err(cause) => {
            let (path, problem) = (worktrees.first().cloned(), Some(format!("{cause:#}")));
            Sandbox { path, worktrees, problem, ..recorded }
        }
    }
}

fn as_recorded(entry: &Entry) -> Sandbox {
    let record = entry.record.clone();
    Sandbox {
        id: record.id,
        status: record.ending.unwrap_or(SandboxStatus::Kept),
        graph_id: record.session.is_none().then_some(record.graph_id),
        session_id: record.session.map(|own| own.id),
        name: entry.name.clone(),
        workdir: record.workdir.display().to_string(),
        path: None,
        worktrees: Vec::new(),
        branch: record.worktree.branch,
        base_branch: record.base.and_then(|base| base.branch),
        lands_on: None,
        commits: 0,
        newest: Vec::new(),
        unique_commits: 0,
        uncommitted: Vec::new(),
        saved_as: record.saved.and_then(|saved| saved.reference),
        problem: None,
        created_at: record.created_at,
    }
}
