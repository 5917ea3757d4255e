//! The main job: a backlog goes in, and a branch of commits comes out.

use serde::{Deserialize, Serialize};

use crate::graph::TypedBudget;

operation! {
    /// Makes specs, a queue and a graph from tasks, and starts it. A refusal leaves nothing made.
    "run", High, [Owner],
    RunBacklog {
        /// The folder that the paths start from, inside the repository.
        workdir: String,
        /// Each is a Markdown file, a folder of them, or the text of a task.
        tasks: Vec<String>,
        /// `harness` or `harness/model`; several, with commas between, form a cascade. By default,
        /// one that is installed.
        agent: Option<String>,
        /// Several take turns.
        reviewer: Option<String>,
        /// A shell command. By default, the project's usual test command.
        check: Option<String>,
        check_timeout_minutes: Option<u32>,
        /// Goes on although the check fails before any work is done.
        #[serde(default)]
        allow_red_base: bool,
        /// The built-in graph to use.
        template: Option<String>,
        name: Option<String>,
        /// How many tasks to run at once, each in a worktree.
        lanes: Option<u32>,
        branch: Option<String>,
        #[serde(flatten)]
        budget: TypedBudget,
        /// Works and commits in the checkout itself.
        #[serde(default)]
        in_place: bool,
        /// Turns the harnesses' approval prompts off.
        #[serde(default)]
        yolo: bool,
    }
    -> RunStarted, "run_started"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunStarted {
    pub graph_id: String,
    pub name: String,
    /// What was picked and granted, a sentence each, for the person to read.
    pub notes: Vec<String>,
    /// It is not if every task was done before.
    #[serde(default)]
    pub launched: bool,
    /// Its commits go to the checkout's own branch, so there is nothing to land.
    #[serde(default)]
    pub in_place: bool,
}

operation! {
    /// Runs a small backlog in a scratch repository, with a stand-in for the agents.
    "demo", Low, [Owner],
    RunDemo {}
    -> RunStarted, "run_started"
}

operation! {
    /// Merges a run's branch into the branch that its repository has checked out.
    "land", High, [Owner],
    Land { graph: String }
    -> Landed, "landed"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landed {
    pub branch: String,
    pub into: String,
    pub commits: u32,
}
