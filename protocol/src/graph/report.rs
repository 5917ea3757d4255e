//! What a graph has done, for the morning after.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Budget, GraphStatus, Spend, Waiting};

operation! {
    /// Tells what a graph has landed, what is parked and why, which limits it met, and what it cost.
    "graph_report", Read, [Owner, Agent],
    ReportOnGraph { graph_id: String }
    -> GraphReport, "graph_report"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphReport {
    pub markdown: String,
    pub report: Report,
}

/// Its texts are redacted, but are otherwise as people and agents wrote them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub graph_id: String,
    pub name: String,
    pub status: GraphStatus,
    #[serde(default)]
    pub blocked: bool,
    pub blocker: Option<String>,
    pub waiting: Option<Waiting>,
    pub branch: Option<String>,
    /// It is not looked into while the graph runs.
    #[serde(default)]
    pub fate: Option<Fate>,
    /// How often it has been started or continued.
    #[serde(default)]
    pub launches: u32,
    /// How long it has been running, without the time that it stood still.
    pub wall_seconds: f64,
    /// Of every run that the graph has had, whatever became of its spec.
    pub spend: Spend,
    /// Of the latest launch.
    #[serde(default)]
    pub budget: Budget,
    /// What counts against the budget.
    #[serde(default)]
    pub launch_spend: Spend,
    /// These four are in queue order, and hold each spec once.
    #[serde(default)]
    pub landed: Vec<ReportedSpec>,
    #[serde(default)]
    pub parked: Vec<ReportedSpec>,
    #[serde(default)]
    pub skipped: Vec<ReportedSpec>,
    #[serde(default)]
    pub remaining: Vec<ReportedSpec>,
    /// Those of the last three that had landed before they were taken up again.
    #[serde(default)]
    pub reopened: Vec<ReportedSpec>,
    /// The earliest first.
    #[serde(default)]
    pub limits: Vec<LimitMet>,
    /// The busiest first.
    #[serde(default)]
    pub agents: Vec<AgentSpend>,
}

/// What has become of a graph's branch. `restore` is the command that brings it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fate {
    /// `unmerged` is how many commits landing would bring.
    Kept {
        unmerged: u32,
    },
    Discarded {
        restore: String,
    },
    /// It was deleted outside Canopy, with commits that are on no other branch.
    Deleted {
        restore: String,
    },
}

impl Fate {
    pub fn is_gone(&self) -> bool {
        !matches!(self, Self::Kept { .. })
    }
}

impl Report {
    pub fn is_gone(&self) -> bool {
        self.fate.as_ref().is_some_and(Fate::is_gone)
    }

    pub fn total(&self) -> usize {
        self.landed.len() + self.parked.len() + self.skipped.len() + self.remaining.len()
    }

    pub fn agent_seconds(&self) -> f64 {
        self.agents.iter().fold(0.0, |sum, agent| sum + agent.spend.seconds)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportedSpec {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub commit: Option<String>,
    /// What it landed before `commit`, oldest first.
    pub earlier_commits: Vec<String>,
    pub spend: Spend,
    /// Why it is parked, was skipped, or has not started.
    pub why: Option<String>,
    /// The git ref that holds a parked spec's work.
    pub work: Option<String>,
    /// The command that tries a parked spec again.
    pub retry: Option<String>,
    /// How often its work conflicted with what had landed meanwhile.
    pub conflicts: u32,
    /// The files of those conflicts.
    pub conflicted_files: Vec<String>,
    /// How often a check that it had passed failed on top of what had landed meanwhile.
    pub failed_rechecks: u32,
    /// What its reviewers last found, each with its node's name.
    pub findings: Vec<String>,
    /// Those that are still on the shelf, the earliest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<Screenshot>,
}

/// What a node saw in the browser.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Screenshot {
    /// On the shelf.
    pub file_id: String,
    pub node: String,
    pub caption: Option<String>,
    pub path: String,
}

impl Screenshot {
    /// Its node, and its caption if it has one.
    pub fn title(&self) -> String {
        self.caption.as_ref().map_or(self.node.clone(), |it| format!("{}: {it}", self.node))
    }

    pub fn latest(all: &[Self], most: usize) -> &[Self] {
        &all[all.len().saturating_sub(most)..]
    }
}

/// All the times that one agent could not work for one kind of reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LimitMet {
    /// `harness` or `harness/model`.
    pub agent: String,
    /// What its harness said last.
    pub reason: String,
    /// How many runs it stopped.
    pub runs: u32,
    pub first_at: Timestamp,
    /// When it was last due back.
    pub until: Option<Timestamp>,
    /// The agents that took those runs up in its place.
    #[serde(default)]
    pub taken_up_by: Vec<String>,
    /// The longest that a spec waited for the same agent to come back, if one did.
    pub waited_seconds: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentSpend {
    /// `harness` or `harness/model`.
    pub agent: String,
    pub runs: u32,
    pub spend: Spend,
}
