//! Finding out before a run what would stop it.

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
    /// `platform/model`, as a person names it.
    pub fn label(&self) -> String {
        let Self { platform, model, .. } = self;
        model.as_ref().map_or(platform.clone(), |model| format!("{platform}/{model}"))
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
