//! Starting, stopping and redirecting a graph.

use serde::{Deserialize, Serialize};

use super::{GraphStatus, TypedBudget};
use crate::Done;

/// How the graph stands once the request has been taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Controlled {
    pub graph_id: String,
    pub status: GraphStatus,
    pub pause_pending: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

operation! {
    /// Launches a graph on a queue, an idea, or else its own specs. Finished specs are passed over.
    "graph_run", High, [Owner, Agent],
    RunGraph {
        graph_id: String,
        queue_id: Option<String>,
        /// Free text to run as the only spec.
        idea: Option<String>,
        /// Where to work, in place of the graph's own folder.
        workdir: Option<String>,
        /// Works in a new worktree, on a branch of its own.
        #[serde(default)]
        sandbox: bool,
        /// Starts at this node, and reuses the outputs of those before it.
        start_node_id: Option<String>,
        #[serde(flatten)]
        budget: TypedBudget,
        /// How many specs to run at once, each in a worktree. More than one implies `sandbox`.
        lanes: Option<u32>,
    }
    -> Controlled, "ok"
}

operation! {
    /// Pauses a graph when its running node ends.
    "graph_pause", Medium, [Owner, Agent],
    PauseGraph {
        graph_id: String,
        /// Ends that node now.
        #[serde(default)]
        interrupt: bool,
    }
    -> Controlled, "ok"
}

words! {
    Continuation {
        RetryCurrentNode = "retry_current_node",
        SkipNextSpec = "skip_next_spec",
        RunFromNode = "run_from_node",
    }
}

operation! {
    /// Lets a stopped graph go on: with no action, at the first node without a verdict.
    "graph_continue", Medium, [Owner, Agent],
    ContinueGraph {
        graph_id: String,
        action: Option<Continuation>,
        #[serde(flatten)]
        budget: TypedBudget,
        /// With `run_from_node`: the node or ensemble to start at.
        node_id: Option<String>,
        /// The spec that the action is for, if not the current one. The graph may then be running.
        spec_id: Option<String>,
    }
    -> Controlled, "ok"
}

operation! {
    /// Sends a spec back to its implementer, with the work done so far, and lets the graph go on.
    "graph_retry_spec", Medium, [Owner],
    RetrySpec {
        graph_id: String,
        spec_id: String,
        /// What the implementer is told.
        hint: Option<String>,
    }
    -> Controlled, "ok"
}

operation! {
    /// Makes a stopped graph a draft again, and its unfinished specs pending. No file is touched.
    "graph_reset", Medium, [Owner, Agent],
    ResetGraph {
        graph_id: String,
        /// Exactly these specs, finished or not. Their attempts start again from zero.
        #[serde(default)]
        specs: Vec<String>,
        #[serde(default)]
        clear_notes: bool,
    }
    -> Controlled, "ok"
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

/// A blocker's last line may give the command that goes on, for which a view has a key or a button.
pub fn without_commands(blocker: &str) -> &str {
    let parts = blocker.rsplit_once('\n');
    parts
        .filter(|(_, last)| last.contains("`canopy graph continue "))
        .map_or(blocker, |(why, _)| why)
}
