//! What starts a graph by itself, and what follows its events.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::graph::{Continuation, RunGraph};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    #[serde(alias = "type")]
    pub kind: TriggerKind,
    /// For `cron`: five fields, in local time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// For `watch`: a file or folder, which need not exist yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<WatchEvent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debounce_seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recursive: bool,
    /// The queue to drain, by name or id. The graph's own by default.
    #[serde(alias = "queue_id", skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    /// Read only to be refused by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub trigger_prompt: Option<Value>,
}

words! {
    TriggerKind { Manual = "manual", Cron = "cron", Watch = "watch" }
}

words! {
    WatchEvent { Create = "create", Modify = "modify", Delete = "delete", Move = "move", All = "all" }
}

words! {
    HookEvent {
        SpecCompleted = "on_spec_completed",
        Completed = "on_completed",
        Failed = "on_failed",
        Blocked = "on_blocked",
    }
}

/// Its keys say which of four things it does: run an agent, run a command, prompt a live session
/// or launch a graph.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    #[serde(alias = "cli", skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crew: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_minutes: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_session_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_graph_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idea: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workdir_override: Option<String>,
    /// Read only to be refused by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub spec_ids: Option<Value>,
}

words! {
    HookMode { Agent = "agent", Command = "command", Interactive = "interactive", Graph = "graph" }
}

impl Hook {
    pub fn mode(&self) -> HookMode {
        if self.command.is_some() {
            HookMode::Command
        } else if self.target_session_id.is_some() || self.target_session_name.is_some() {
            HookMode::Interactive
        } else if self.target_graph_id.is_some() || self.queue_id.is_some() || self.idea.is_some() {
            HookMode::Graph
        } else {
            HookMode::Agent
        }
    }
}

/// What became of one hook: the payload of a `hook_fired` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookFiring {
    pub event: HookEvent,
    pub mode: HookMode,
    pub ok: bool,
    pub error: Option<String>,
    /// The end of what it printed, or what it did.
    pub output: String,
    pub config: Hook,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
}

operation! {
    /// Has a failed graph go on, or a draft start, at a later time. With neither `at` nor
    /// `quota_reset_message`, cancels that.
    "graph_schedule_autorun", High, [Owner, Agent],
    ScheduleAutorun {
        /// A node's own graph by default.
        graph_id: Option<String>,
        /// An RFC 3339 time.
        at: Option<String>,
        /// An agent's usage-limit message, word for word. The time is read from it.
        quota_reset_message: Option<String>,
    }
    -> Scheduled, "graph_scheduled"
}

operation! {
    /// Has a paused graph go on at a later time. With no `at`, cancels that.
    "graph_schedule_continue", Medium, [Owner, Agent],
    ScheduleContinue {
        graph_id: Option<String>,
        /// An RFC 3339 time.
        at: Option<String>,
        action: Option<Continuation>,
    }
    -> Scheduled, "graph_scheduled"
}

operation! {
    /// Makes this launch the graph's autorun. It is dropped if the graph is running or paused then.
    "graph_schedule_run", High, [Owner],
    ScheduleRun {
        /// An RFC 3339 time.
        at: String,
        run: RunGraph,
    }
    -> Scheduled, "graph_scheduled"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scheduled {
    pub graph_id: String,
    /// Null after a cancellation.
    pub at: Option<Timestamp>,
    /// False when there was nothing to cancel.
    pub changed: bool,
    /// What will happen, in a sentence.
    pub message: String,
}
