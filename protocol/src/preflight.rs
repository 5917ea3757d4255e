//! Finding out beforehand which models there are, whether they answer, and what would stop a run.

use serde::{Deserialize, Serialize};

operation! {
    /// Validates a graph, tries each of its agents with a one-line prompt, and warns of dead ends
    /// and a dirty tree.
    "graph_preflight", Medium, [Owner, Agent],
    PreflightGraph {
        graph_id: String,
        /// For each agent: 5 to 120, and 30 by default.
        timeout_seconds: Option<u32>,
    }
    -> Preflight, "graph_preflight"
}

operation! {
    /// Lists the models that a harness offers. Any other may be named too.
    "model_list", Read, [Owner],
    ListModels { platform: String }
    -> Models, "model_list"
}

operation! {
    /// Tries a harness and model with a one-line prompt, whatever the roster says of them.
    "model_probe", Medium, [Owner],
    ProbeModel {
        platform: String,
        model: Option<String>,
        /// 5 to 120, and 30 by default.
        timeout_seconds: Option<u32>,
    }
    -> Probe, "model_probe"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    pub platform: String,
    pub models: Vec<String>,
    /// Why the harness itself listed none, when it was asked.
    pub fault: Option<String>,
}

/// `platform/model`, as a person names it.
pub fn agent_label(platform: &str, model: Option<&str>) -> String {
    model.map_or(platform.into(), |model| format!("{platform}/{model}"))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preflight {
    /// There is no problem, and no probe failed.
    pub ok: bool,
    /// What would stop a run.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    pub probes: Vec<Probe>,
}

/// One platform and model, tried once however many use it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub platform: String,
    pub model: Option<String>,
    /// Nodes by name, and hooks by event and number.
    pub used_by: Vec<String>,
    pub outcome: ProbeOutcome,
    /// Its answer, or why there is none.
    pub detail: String,
    pub seconds: f64,
}

impl Probe {
    pub fn label(&self) -> String {
        agent_label(&self.platform, self.model.as_deref())
    }
}

words! {
    ProbeOutcome {
        Ok = "ok",
        /// The roster has it so, and it was not tried.
        Unavailable = "unavailable",
        Limit = "limit",
        Login = "login",
        Network = "network",
        TimedOut = "timed_out",
        Failed = "failed",
    }
}
