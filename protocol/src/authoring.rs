//! Building and editing graphs piece by piece.
//!
//! What is added goes to the graph `graph_id`, or to the bound spec `spec_id`, whose nodes then
//! replace its graph's. What is edited is named by its id, or by its name; `graph_id` or `spec_id`
//! says where to look for a name that several graphs use.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::graph::{EnsembleKind, Member, NodeKind, OnSpecFailure, Severity};
use crate::trigger::{Hook, HookEvent, Trigger};

/// Keys as they were given, since a null clears what an absent key leaves alone.
pub type Keys = Map<String, Value>;

/// Flattened into a request, it refuses a key that the request lacks, so no misspelling is lost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct NoOtherKeys {}

impl<'de> Deserialize<'de> for NoOtherKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Keys::deserialize(deserializer)?.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => Err(serde::de::Error::custom(format!("unknown field `{key}`"))),
            None => Ok(Self {}),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edited {
    /// Of what was made, changed or removed.
    pub id: String,
    pub name: String,
    pub graph_id: String,
    /// The traps that this edit brought in. It was stored all the same.
    pub warnings: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphSettings {
    pub description: Option<String>,
    pub on_spec_failure: Option<OnSpecFailure>,
    pub allow_dirty_start: Option<bool>,
    pub require_spec_type: Option<bool>,
    /// New agents, checks and gates get an `error` edge to this node.
    #[serde(alias = "infra_node")]
    pub infra_node_id: Option<String>,
    pub trigger: Option<Trigger>,
    /// Lists under on_spec_completed, on_completed, on_failed, on_blocked. Replaces all hooks.
    #[schemars(with = "Option<BTreeMap<String, Vec<Hook>>>")]
    pub hooks: Option<BTreeMap<HookEvent, Vec<Hook>>>,
    pub enabled: Option<bool>,
    #[schemars(with = "Option<String>")]
    pub enable_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

operation! {
    /// Makes an empty graph that works in the folder `workdir`.
    "graph_create", Medium, [Owner, Agent],
    CreateGraph {
        name: String,
        workdir: String,
        #[serde(flatten)]
        #[schemars(with = "GraphSettings")]
        settings: Keys,
    }
    -> Edited, "edited"
}

operation! {
    /// Changes the given settings of a graph. Null clears one.
    "graph_update", Medium, [Owner, Agent],
    UpdateGraph {
        graph_id: String,
        name: Option<String>,
        workdir: Option<String>,
        #[serde(flatten)]
        #[schemars(with = "GraphSettings")]
        settings: Keys,
    }
    -> Edited, "edited"
}

operation! {
    /// Hides a stopped graph and silences its trigger.
    "graph_archive", Medium, [Owner, Agent],
    ArchiveGraph { graph_id: String }
    -> Edited, "edited"
}

operation! {
    /// Brings an archived graph back.
    "graph_restore", Medium, [Owner, Agent],
    RestoreGraph { graph_id: String }
    -> Edited, "edited"
}

operation! {
    /// Makes a spec that is bound to a graph, last unless `position` is given.
    "graph_add_spec", Low, [Owner, Agent, Device],
    AddSpec {
        #[serde(alias = "id")]
        graph_id: String,
        name: String,
        #[serde(default)]
        description: String,
        position: Option<u32>,
        spec_type: Option<String>,
        spec_scope: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Changes or moves a bound spec.
    "graph_update_spec", Low, [Owner, Agent],
    UpdateBoundSpec {
        spec_id: String,
        graph_id: Option<String>,
        name: Option<String>,
        description: Option<String>,
        position: Option<u32>,
        spec_type: Option<String>,
        spec_scope: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Unbinds a spec, which stays in the backlog.
    "graph_remove_spec", Medium, [Owner, Agent],
    RemoveSpec { spec_id: String, graph_id: Option<String> }
    -> Edited, "edited"
}

operation! {
    /// Adds a node to a graph, or to a bound spec, whose nodes then replace the graph's.
    "graph_add_node", Medium, [Owner, Agent],
    AddNode {
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        kind: Option<NodeKind>,
        /// agent: platform or crew, model, prompt_template, timeout_minutes, commit_rights,
        /// read_only, browser. check: command, timeout_seconds. gate: value. router: platform,
        /// routes, fallback. commit: nothing.
        config: Option<Keys>,
        /// In a cycle, the lowest is the entry.
        position: Option<u32>,
        /// A node document to start from.
        node: Option<String>,
        config_overrides: Option<Keys>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Changes a node. `config` is merged in, and null removes a key.
    "graph_update_node", Medium, [Owner, Agent],
    UpdateNode {
        node_id: String,
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        kind: Option<NodeKind>,
        config: Option<Keys>,
        config_replace: Option<bool>,
        position: Option<u32>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Deletes a node and its edges.
    "graph_delete_node", Medium, [Owner, Agent],
    DeleteNode { node_id: String, graph_id: Option<String>, spec_id: Option<String> }
    -> Edited, "edited"
}

operation! {
    /// Copies a node without its edges, beside itself or into `graph_id` or `spec_id`.
    "graph_copy_node", Medium, [Owner, Agent],
    CopyNode {
        #[serde(alias = "source_node_id")]
        node_id: String,
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        position: Option<u32>,
        #[serde(alias = "config")]
        config_overrides: Option<Keys>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Joins two nodes or ensembles. A result with no edge ends the spec.
    "graph_add_edge", Medium, [Owner, Agent],
    AddEdge {
        graph_id: Option<String>,
        spec_id: Option<String>,
        from_node: String,
        to_node: String,
        /// pass, fail, always, error or route:<label>
        #[schemars(with = "Option<String>")]
        condition: Option<Value>,
        route: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Changes an edge's ends or condition.
    "graph_update_edge", Medium, [Owner, Agent],
    UpdateEdge {
        edge_id: String,
        graph_id: Option<String>,
        spec_id: Option<String>,
        from_node: Option<String>,
        to_node: Option<String>,
        #[schemars(with = "Option<String>")]
        condition: Option<Value>,
        route: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

operation! {
    /// Deletes an edge, named by its id or by its ends and condition.
    "graph_delete_edge", Medium, [Owner, Agent],
    DeleteEdge {
        edge_id: Option<String>,
        graph_id: Option<String>,
        spec_id: Option<String>,
        from_node: Option<String>,
        to_node: Option<String>,
        #[schemars(with = "Option<String>")]
        condition: Option<Value>,
        route: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> Edited, "edited"
}

/// What callers are shown of an ensemble's wiring and config. Any key of an agent will do too.
#[derive(JsonSchema)]
pub struct EnsembleSettings {
    pub kind: Option<EnsembleKind>,
    pub prompt_template: Option<String>,
    pub members: Option<Vec<Member>>,
    /// In place of members. Null unbinds.
    pub crew: Option<String>,
    /// Its entry edge. Without one, it is the graph's entry.
    pub from_node: Option<String>,
    /// As an edge's.
    pub condition: Option<String>,
    pub on_pass_to: Option<String>,
    pub on_fail_to: Option<String>,
    /// All by default.
    pub min_pass: Option<u32>,
    /// Fails on a finding this grave, in place of counting votes.
    pub block_on: Option<Severity>,
    pub timeout_minutes: Option<f64>,
    pub straggler_timeout_minutes: Option<f64>,
    pub quorum_grace_minutes: Option<f64>,
    pub commit_rights: Option<bool>,
    pub read_only: Option<bool>,
    pub browser: Option<bool>,
    pub mutex: Option<Vec<String>>,
    pub infra_retry_limit: Option<u32>,
    pub infra_backoff_seconds: Option<u32>,
    pub infra_crash_max_seconds: Option<u32>,
}

operation! {
    /// Adds several agents that act as one node, with its edges. Also takes an agent's keys.
    "graph_add_ensemble", Medium, [Owner, Agent],
    AddEnsemble {
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        position: Option<u32>,
        /// A node document to start from.
        node: Option<String>,
        config_overrides: Option<Keys>,
        #[serde(flatten)]
        #[schemars(with = "EnsembleSettings")]
        settings: Keys,
    }
    -> Edited, "edited"
}

operation! {
    /// Changes the given settings of an ensemble. Null clears one.
    "graph_update_ensemble", Medium, [Owner, Agent],
    UpdateEnsemble {
        ensemble_id: String,
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        position: Option<u32>,
        add_entry_from: Option<String>,
        #[schemars(with = "Option<String>")]
        add_entry_condition: Option<Value>,
        remove_entry_from: Option<String>,
        #[serde(flatten)]
        #[schemars(with = "EnsembleSettings")]
        settings: Keys,
    }
    -> Edited, "edited"
}

operation! {
    /// Deletes an ensemble and its edges.
    "graph_delete_ensemble", Medium, [Owner, Agent],
    DeleteEnsemble { ensemble_id: String, graph_id: Option<String>, spec_id: Option<String> }
    -> Edited, "edited"
}

operation! {
    /// Copies an ensemble, with only the edges that are given.
    "graph_copy_ensemble", Medium, [Owner, Agent],
    CopyEnsemble {
        #[serde(alias = "source_ensemble_id")]
        ensemble_id: String,
        graph_id: Option<String>,
        spec_id: Option<String>,
        name: Option<String>,
        position: Option<u32>,
        #[serde(flatten)]
        #[schemars(with = "EnsembleSettings")]
        settings: Keys,
    }
    -> Edited, "edited"
}

operation! {
    /// Lists what would stop or mislead a run, in one graph or in all.
    "graph_audit_node_configs", Read, [Owner, Agent],
    AuditGraphs { graph_id: Option<String> }
    -> Audit, "graph_audit"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// How many nodes were looked at.
    pub nodes: usize,
    pub problems: Vec<Flaw>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flaw {
    pub graph_id: String,
    pub graph: String,
    /// The bound spec whose own nodes have it.
    pub spec_id: Option<String>,
    /// The node that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The graph cannot run through it. Otherwise it is a warning.
    pub blocking: bool,
    pub message: String,
}
