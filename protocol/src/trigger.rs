//! What starts a graph by itself, and what follows its events.

use serde::{Deserialize, Serialize};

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
}
