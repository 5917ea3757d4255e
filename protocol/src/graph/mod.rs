//! Graphs, the specs that go through them, and the runs of their nodes.
//! Wherever a request names a graph, its id, its name or a unique id prefix will do.

mod control;
mod document;
mod history;
mod lanes;
mod report;
mod spend;
mod verdict;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::control::*;
pub use self::document::*;
pub use self::history::*;
pub use self::lanes::*;
pub use self::report::*;
pub use self::spend::*;
pub use self::verdict::*;
use crate::Done;

words! {
    GraphStatus {
        Draft = "draft",
        Running = "running",
        Paused = "paused",
        Completed = "completed",
        Failed = "failed",
    }
}

words! {
    SpecStatus {
        Pending = "pending",
        Running = "running",
        Completed = "completed",
        Failed = "failed",
        Skipped = "skipped",
        Interrupted = "interrupted",
    }
}

words! {
    RunStatus {
        /// For a mutex, or for a place among the members that may run at once.
        Waiting = "waiting",
        Running = "running",
        Pass = "pass",
        Fail = "fail",
        /// It ended with no verdict.
        Error = "error",
        Interrupted = "interrupted",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphSummary {
    pub id: String,
    pub name: String,
    pub status: GraphStatus,
    pub workdir: String,
    /// The names of the spec and node in flight, in the first lane that has one.
    pub current_spec: Option<String>,
    pub current_node: Option<String>,
    pub done: u32,
    pub total: u32,
    pub blocked: bool,
    pub updated_at: Timestamp,
    /// How many specs it may have in flight.
    #[serde(default)]
    pub lanes: u32,
    /// How many specs are parked, and how many a person has taken over.
    #[serde(default)]
    pub parked: u32,
    #[serde(default)]
    pub taken_over: u32,
    /// How many of `done` were skipped.
    #[serde(default)]
    pub skipped: u32,
    /// One of its runs waits for an answer in the inbox.
    #[serde(default)]
    pub awaits_answer: bool,
    /// It is running, but no lane has an agent available.
    #[serde(default)]
    pub waiting: Option<Waiting>,
    #[serde(default)]
    pub pause_pending: bool,
    /// Some of its hooks have still to run.
    #[serde(default)]
    pub hooks_pending: bool,
    #[serde(default)]
    pub archived: bool,
    #[serde(default)]
    pub spend: Spend,
    /// When it is due to be run or continued by itself.
    #[serde(default)]
    pub autorun_at: Option<Timestamp>,
    /// It is a background agent, which only events tell of as a graph.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
}

impl GraphSummary {
    /// What a person counts as done, which a skipped spec is not.
    pub fn completed(&self) -> u32 {
        self.done.saturating_sub(self.skipped)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub reason: String,
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphState {
    pub status: GraphStatus,
    pub blocked: bool,
    /// Why the graph is blocked or has failed, with the next step.
    pub blocker: Option<String>,
    #[serde(default)]
    pub waiting: Option<Waiting>,
    #[serde(default)]
    pub pause_pending: bool,
    /// The node whose end a pending pause waits for.
    #[serde(default)]
    pub pause_waiting_for: Option<String>,
    #[serde(default)]
    pub autorun_at: Option<Timestamp>,
    /// What is due then is a new launch. Nothing else starts a completed graph.
    #[serde(default)]
    pub autorun_launches: bool,
    /// Of every run that it has had.
    #[serde(default)]
    pub spend: Spend,
    /// Since it was last started or continued. This is what counts against `budget`.
    #[serde(default)]
    pub launch_spend: Spend,
    #[serde(default)]
    pub budget: Budget,
    /// Where its commits go.
    pub branch: Option<String>,
    /// As many as it was launched with, and any other that has a spec.
    #[serde(default)]
    pub lanes: Vec<Lane>,
    /// This, `current_node`, `nodes` and `runs` are those of the first lane that has a spec.
    pub current_spec_id: Option<String>,
    pub current_node: Option<String>,
    /// By node name, `running`, `pass` or `fail` since the spec last went back. Any other node is
    /// absent; its lane tells more.
    pub nodes: BTreeMap<String, RunStatus>,
    /// In queue order.
    pub specs: Vec<SpecSummary>,
    /// The runs of the spec in flight, or else of the last one, oldest first. Before the first
    /// spec, the runs that prepare the worktree, whose nodes are not in the document.
    pub runs: Vec<RunSummary>,
    /// The latest hooks, oldest first, each with the last line of its output.
    #[serde(default)]
    pub hooks: Vec<crate::trigger::HookFiring>,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecSummary {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub status: SpecStatus,
    /// How many of its executions have failed. One that is running is not counted.
    pub attempts: u32,
    pub commit: Option<String>,
    /// Why it failed, and where its work is kept.
    pub blocker: Option<String>,
    /// It has failed and was set aside, so that the rest could go on.
    #[serde(default)]
    pub parked: bool,
    /// The sum over its runs in this graph.
    #[serde(default)]
    pub spend: Spend,
}

words! {
    /// Why a run ended without a plain verdict.
    Halt {
        /// Its agent met a usage limit, or was otherwise unavailable.
        Limit = "limit",
        /// Its agent asked for a person.
        Blocked = "blocked",
        Timeout = "timeout",
        /// It died, stalled or could not start.
        Crash = "crash",
        /// Its agent left without a report.
        Unreported = "unreported",
        Interrupted = "interrupted",
    }
}

/// One attempt at a node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: String,
    pub spec_id: Option<String>,
    #[serde(default)]
    pub lane: u32,
    pub node: String,
    /// Which member of the ensemble `node` ran, counted from 1. The ensemble's result has none.
    #[serde(default)]
    pub member: Option<u32>,
    /// Which visit to the node this is, counted from 1.
    pub iteration: u32,
    pub status: RunStatus,
    pub platform: Option<String>,
    pub model: Option<String>,
    /// The verdict's summary, or why there is none.
    pub summary: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Known once it has ended.
    #[serde(default)]
    pub spend: Spend,
    #[serde(default)]
    pub halt: Option<Halt>,
}

impl RunSummary {
    /// Its node's name, with the number of a member.
    pub fn name(&self) -> String {
        self.member.map_or(self.node.clone(), |member| format!("{} [{member}]", self.node))
    }

    /// `harness` or `harness/model`. A check has none.
    pub fn agent(&self) -> Option<String> {
        let platform = self.platform.as_ref()?;
        Some(self.model.as_ref().map_or(platform.clone(), |model| format!("{platform}/{model}")))
    }
}

/// A piece of a run's output. Its text is whatever the program wrote, escapes included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TranscriptEntry {
    /// What an agent said.
    Text {
        text: String,
    },
    /// A tool call, with its main argument on one line.
    Tool {
        name: String,
        detail: String,
        /// The harness's id of the call.
        #[serde(default)]
        call: String,
    },
    /// How the earlier call of this id ended, with the last few lines of its result.
    Outcome {
        call: String,
        failed: bool,
        text: String,
    },
    /// What a check or a plain harness printed. It may start and end within a line.
    Output {
        text: String,
    },
    Error {
        text: String,
    },
}

operation! {
    /// Lists the graphs, the most recently active first.
    "graph_list", Read, [Owner, Agent],
    ListGraphs {
        /// Only those of this folder.
        workdir: Option<String>,
        #[serde(default)]
        include_archived: bool,
    }
    -> Graphs, "graph_list"
}

operation! {
    /// Lists up to 50 graphs for a device: running, paused, failed, then those completed in the
    /// last 24 hours. Each `workdir` is the folder's name alone.
    "graphs", Read, [Owner, Device],
    ListActiveGraphs {}
    -> Graphs, "graphs"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graphs {
    pub graphs: Vec<GraphSummary>,
}

operation! {
    /// Gives a graph, then pushes `graph_state` each time that its state changes.
    /// A device may watch four at a time.
    "graph_watch", Read, [Owner, Device],
    WatchGraph { id: String }
    -> WatchedGraph, "graph"
}

/// A `Graph` whose `document` is the one that `graph_export` gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WatchedGraph {
    pub id: String,
    pub workdir: String,
    pub queue_id: String,
    pub document: serde_json::Value,
    /// With ids, and with each ensemble among the nodes, as the state has it.
    pub stored: GraphDocument,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spec_nodes: BTreeMap<String, Topology>,
    pub state: GraphState,
}

impl WatchedGraph {
    pub fn new(graph: Graph, exported: serde_json::Value) -> Self {
        let Graph { id, workdir, queue_id, document: stored, spec_nodes, state } = graph;
        Self { id, workdir, queue_id, document: exported, stored, spec_nodes, state }
    }

    pub fn into_stored(self) -> Graph {
        let Self { id, workdir, queue_id, stored: document, spec_nodes, state, .. } = self;
        Graph { id, workdir, queue_id, document, spec_nodes, state }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub id: String,
    #[serde(default)]
    pub workdir: String,
    /// The queue that it drains, or last drained.
    #[serde(default)]
    pub queue_id: String,
    pub document: GraphDocument,
    /// By the id of a bound spec.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spec_nodes: BTreeMap<String, Topology>,
    pub state: GraphState,
}

operation! {
    /// Ends the pushes that `graph_watch` started.
    "graph_unwatch", Read, [Owner, Device],
    UnwatchGraph { id: String }
    -> Done, "ok"
}

operation! {
    /// Pushes a run's output so far as `run_output`, then the rest as it is written.
    "run_watch", Read, [Owner],
    WatchRun { run_id: String }
    -> Done, "ok"
}

operation! {
    /// Ends the pushes that `run_watch` started.
    "run_unwatch", Read, [Owner],
    UnwatchRun { run_id: String }
    -> Done, "ok"
}

operation! {
    /// Gives a graph's document and state.
    "graph_get", Read, [Owner, Agent],
    GetGraph { graph_id: String }
    -> Graph, "graph"
}
