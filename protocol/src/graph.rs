//! Graphs, the specs that go through them, and the runs of their nodes.
//! Wherever a request names a graph, its id, its name or a unique id prefix will do.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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
        Running = "running",
        Pass = "pass",
        Fail = "fail",
        /// It ended with no verdict.
        Error = "error",
        Interrupted = "interrupted",
    }
}

words! {
    NodeKind { Agent = "agent", Check = "check", Commit = "commit" }
}

words! {
    Condition { Pass = "pass", Fail = "fail", Always = "always", Error = "error" }
}

/// A graph's shape, with nothing of its history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphDocument {
    pub format_version: u32,
    pub name: String,
    pub description: Option<String>,
    pub nodes: Vec<NodeDocument>,
    pub edges: Vec<EdgeDocument>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NodeDocument {
    pub name: String,
    pub kind: NodeKind,
    pub position: u32,
    /// An agent has `platform` and perhaps `model`; a check has `command`.
    pub config: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EdgeDocument {
    pub from_node: String,
    pub to_node: String,
    pub condition: Condition,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphSummary {
    pub id: String,
    pub name: String,
    pub status: GraphStatus,
    pub workdir: String,
    /// The names of the spec and node in flight.
    pub current_spec: Option<String>,
    pub current_node: Option<String>,
    pub done: u32,
    pub total: u32,
    pub blocked: bool,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphState {
    pub status: GraphStatus,
    pub blocked: bool,
    /// Why the graph is blocked or has failed, with the next step.
    pub blocker: Option<String>,
    /// Where its commits go.
    pub branch: Option<String>,
    pub current_spec_id: Option<String>,
    pub current_node: Option<String>,
    /// By node name, how each has done since the spec last went back. One not reached is absent.
    pub nodes: BTreeMap<String, RunStatus>,
    /// In queue order.
    pub specs: Vec<SpecSummary>,
    /// The runs of the spec in flight, or else of the last one, oldest first. Before the first
    /// spec, the runs that prepare the worktree, whose nodes are not in the document.
    pub runs: Vec<RunSummary>,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecSummary {
    pub id: String,
    pub code: Option<String>,
    pub name: String,
    pub status: SpecStatus,
    pub attempts: u32,
    pub commit: Option<String>,
    /// Why it failed, and where its work is kept.
    pub blocker: Option<String>,
}

/// One attempt at a node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: String,
    pub spec_id: Option<String>,
    pub node: String,
    /// Which visit to the node this is, counted from 1.
    pub iteration: u32,
    pub status: RunStatus,
    pub platform: Option<String>,
    pub model: Option<String>,
    /// The verdict's summary, or why there is none.
    pub summary: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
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
    }
    -> Graphs, "graph_list"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graphs {
    pub graphs: Vec<GraphSummary>,
}

operation! {
    /// Gives a graph, then pushes `graph_state` each time that its state changes.
    "graph_watch", Read, [Owner, Device],
    WatchGraph { id: String }
    -> Graph, "graph"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub id: String,
    pub document: GraphDocument,
    pub state: GraphState,
}

operation! {
    /// Ends the pushes that `graph_watch` started.
    "graph_unwatch", Read, [Owner, Device],
    UnwatchGraph { id: String }
    -> Done, "ok"
}

operation! {
    /// Pushes the end of a run's output so far as `run_output`, then the rest as it is written.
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

words! {
    #[derive(Default)]
    Control {
        /// Takes effect when the node in flight ends.
        #[default]
        Pause = "pause",
        Continue = "continue",
    }
}

operation! {
    /// Pauses a graph, or lets it go on where it stopped.
    "graph_control", Medium, [Owner, Device],
    ControlGraph {
        id: String,
        action: Control,
        /// With `pause`: ends the node in flight now.
        #[serde(default)]
        interrupt: bool,
    }
    -> Done, "ok"
}
