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
    /// The names of nodes and the events of hooks.
    pub used_by: Vec<String>,
    pub outcome: ProbeOutcome,
    /// Its answer, or why there is none.
    pub detail: String,
    pub seconds: f64,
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
