//! Lanes: the worktrees in which a graph has several specs in flight at once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{RunStatus, RunSummary, Waiting};

pub const MAX_LANES: u32 = 16;

words! {
    #[derive(Default)]
    Stage {
        #[default]
        Idle = "idle",
        /// Its worktree is being set up, and has no spec yet.
        Preparing = "preparing",
        Working = "working",
        /// Its spec has passed, and waits for its turn at the branch or is checked on the new tip.
        Landing = "landing",
        /// A person has its spec, until they hand it back.
        TakenOver = "taken_over",
        /// Its spec was paused, was blocked or has failed, and its work is still in the folder.
        Stopped = "stopped",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lane {
    /// Counted from 1.
    pub number: u32,
    pub stage: Stage,
    pub spec_id: Option<String>,
    pub node: Option<String>,
    /// By node name, how each has done since the spec last went back. One not reached is absent.
    pub nodes: BTreeMap<String, RunStatus>,
    pub waiting: Option<Waiting>,
    /// One of its runs waits for an answer in the inbox.
    #[serde(default)]
    pub awaits_answer: bool,
    /// The session in which a person has taken it over.
    pub session_id: Option<String>,
    /// The runs of its spec or its preparation, or else of the last one that it had, oldest first.
    pub runs: Vec<RunSummary>,
}
