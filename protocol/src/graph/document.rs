//! A graph's shape and standing orders, with nothing of its history.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Error;
use crate::trigger::{Hook, HookEvent, Trigger};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GraphDocument {
    pub name: String,
    pub description: Option<String>,
    pub nodes: Vec<NodeDocument>,
    pub edges: Vec<EdgeDocument>,
    /// Each agent, check and gate that is added gets an `error` edge to this node.
    pub infra_node: Option<String>,
    pub on_spec_failure: OnSpecFailure,
    pub allow_dirty_start: bool,
    pub require_spec_type: bool,
    pub trigger: Option<Trigger>,
    /// These three gate the trigger. A graph is enabled unless this is false.
    pub enabled: Option<bool>,
    pub enable_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub hooks: BTreeMap<HookEvent, Vec<Hook>>,
}

words! {
    #[derive(Default)]
    OnSpecFailure {
        #[default]
        Stop = "stop",
        /// Saves the spec's work under a ref, resets the worktree and goes on with the next.
        Park = "park",
    }
}

words! {
    #[derive(Default)]
    NodeKind {
        #[default]
        Agent = "agent",
        Check = "check",
        Gate = "gate",
        Router = "router",
        Commit = "commit",
        Ensemble = "ensemble",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeDocument {
    /// Given when the graph is stored.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub name: String,
    pub kind: NodeKind,
    pub position: u32,
    pub config: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EdgeDocument {
    /// Given when the graph is stored.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// Both ends are names.
    pub from_node: String,
    pub to_node: String,
    pub condition: Condition,
}

impl EdgeDocument {
    pub fn new(from: &str, condition: Condition, to: &str) -> Self {
        Self { id: String::new(), from_node: from.into(), to_node: to.into(), condition }
    }
}

/// The nodes and edges that a bound spec has in place of its graph's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Topology {
    pub nodes: Vec<NodeDocument>,
    pub edges: Vec<EdgeDocument>,
}

/// When an edge is followed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "Value")]
pub enum Condition {
    Pass,
    Fail,
    Always,
    /// There was no verdict.
    Error,
    Route(String),
}

impl Condition {
    /// The word, or a route's label.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Always => "always",
            Self::Error => "error",
            Self::Route(label) => label,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Route(label) => f.pad(&format!("route:{label}")),
            word => f.pad(word.as_str()),
        }
    }
}

impl std::str::FromStr for Condition {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        match (word, word.strip_prefix("route:")) {
            (_, Some(label)) => Ok(Self::Route(label.trim().into())),
            ("pass", _) => Ok(Self::Pass),
            ("fail", _) => Ok(Self::Fail),
            ("always", _) => Ok(Self::Always),
            ("error" | "break", _) => Ok(Self::Error),
            _ => Err(Error::bad_request(format!(
                "`{word}` is not a condition; use pass, fail, always, error or route:<label>"
            ))),
        }
    }
}

impl TryFrom<Value> for Condition {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        match (&value, &value["route"]) {
            (Value::String(word), _) => word.parse(),
            (Value::Object(keys), Value::String(label)) if keys.len() == 1 => {
                Ok(Self::Route(label.clone()))
            }
            _ => value.to_string().parse(),
        }
    }
}

words! {
    #[derive(Default)]
    EnsembleKind {
        #[default]
        Parallel = "parallel",
        Cascade = "cascade",
        RoundRobin = "round_robin",
    }
}

/// One agent of an ensemble or a crew. What it leaves out is its ensemble's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    #[serde(alias = "cli", skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_override: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_minutes: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub infra_retry_limit: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub infra_backoff_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub infra_crash_max_seconds: Option<u32>,
}

impl Member {
    /// `platform/model`, as a person names it.
    pub fn label(&self) -> String {
        let platform = self.platform.as_deref().unwrap_or("unbound");
        self.model.as_ref().map_or(platform.into(), |model| format!("{platform}/{model}"))
    }
}
