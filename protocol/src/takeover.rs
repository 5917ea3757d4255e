//! A person stepping into a node's conversation, and letting the graph go on afterwards.

use serde::{Deserialize, Serialize};

use crate::graph::Controlled;

/// The answer to a report from a session that has taken a node over.
pub const NO_REPORT_WHILE_TAKEN_OVER: &str = "a person has taken this node over, so no report \
    counts; tell them how the work stands, and they give the verdict with `canopy graph hand-back`";

operation! {
    /// Opens the conversation of a running, failed or parked node in the agent's own interface.
    "graph_take_over", High, [Owner],
    TakeOver {
        graph_id: String,
        /// By default, the only spec in flight or parked.
        spec_id: Option<String>,
        /// By default, the spec's last run of an agent.
        run_id: Option<String>,
        /// Starts a new conversation, for when the old one cannot be opened.
        #[serde(default)]
        fresh: bool,
    }
    -> TakenOver, "taken_over"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TakenOver {
    pub session_id: String,
    pub spec_id: String,
    pub node: String,
    /// What the person should know, a sentence each.
    pub notes: Vec<String>,
}

/// The spec that a session was opened to take over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldSpec {
    pub graph_id: String,
    pub spec_id: String,
}

words! {
    #[derive(Default)]
    Handback {
        /// The node has passed, and the spec takes its pass edge.
        Pass = "pass",
        Fail = "fail",
        /// The agent runs the node again, in the same conversation.
        #[default]
        Retry = "retry",
    }
}

operation! {
    /// Ends a take-over, and lets the graph go on.
    "graph_hand_back", High, [Owner],
    HandBack {
        graph_id: String,
        /// By default, the only one that is taken over.
        spec_id: Option<String>,
        answer: Handback,
        /// What the next agent is told.
        note: Option<String>,
    }
    -> Controlled, "ok"
}
