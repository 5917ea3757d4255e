//! The lowest `format_version` that holds a graph.

use canopy_protocol::graph::{Condition, NodeDocument, NodeKind};
use serde_json::{Map, Value};

use crate::documents::reading::Bundle;
use crate::graph::template::Template;

/// The last version that other engines read too.
pub const NEWEST_PLAIN: u64 = 7;
/// With Canopy's additions.
pub const EXTENDED: u64 = 100;

const ENSEMBLE_KEYS: &[&str] = &[
    "kind",
    "commit_rights",
    "read_only",
    "prompt_template",
    "min_pass",
    "timeout_minutes",
    "straggler_timeout_minutes",
    "quorum_grace_minutes",
    "crew",
    "members",
    "mutex",
];
const MEMBER_KEYS: &[&str] = &["platform", "model", "prompt_override", "timeout_minutes"];

/// `heading` is the file's keys beside its nodes and edges. How its ensembles are wired may call
/// for a higher version still.
pub(super) fn lowest(bundle: &Bundle, heading: &Map<String, Value>) -> u64 {
    let of_key = |key: &String| match key.as_str() {
        "name" | "description" => 1,
        "infra_node" => 3,
        "hooks" => 5,
        "prompt_presets" => 6,
        "enabled" | "enable_at" | "expires_at" => 7,
        _ => EXTENDED,
    };
    let document = &bundle.document;
    let has_error_edge = document.edges.iter().any(|edge| edge.condition == Condition::Error);
    let needs = heading.keys().map(of_key).chain(document.nodes.iter().map(of_node));
    let extended = heading.values().any(is_extended).then_some(EXTENDED);
    needs.chain(has_error_edge.then_some(3)).chain(extended).max().unwrap_or(1)
}

fn of_node(node: &NodeDocument) -> u64 {
    let config = &node.config;
    let members = config.get("members").and_then(Value::as_array).into_iter().flatten();
    let member_keys: Vec<_> = members.filter_map(Value::as_object).flat_map(Map::keys).collect();
    let is_plain = match node.kind {
        NodeKind::Commit => false,
        NodeKind::Router => !config.contains_key("effort"),
        NodeKind::Ensemble => {
            config.contains_key("prompt_template")
                // Those versions must give a number, which "all of the crew" is not.
                && (config.contains_key("min_pass") || !config.contains_key("crew"))
                && config.keys().all(|key| ENSEMBLE_KEYS.contains(&key.as_str()))
                && member_keys.iter().all(|key| MEMBER_KEYS.contains(&key.as_str()))
        }
        _ => !config.contains_key("browser"),
    };
    if !is_plain || config.values().any(is_extended) {
        return EXTENDED;
    }
    let of_key = |key: &String| match key.as_str() {
        "platform" | "model" => 2,
        "crew" => 5,
        "mutex" if config["mutex"].as_array().is_some_and(|names| !names.is_empty()) => 6,
        _ => 1,
    };
    config.keys().chain(member_keys).map(of_key).max().unwrap_or(1)
}

/// Whether it holds a fraction of a unit of time, or a marker of Canopy's own.
fn is_extended(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64(),
        Value::String(text) => Template::parse(text).markers().any(|it| it.starts_with("trigger_")),
        Value::Array(items) => items.iter().any(is_extended),
        Value::Object(fields) => fields.values().any(is_extended),
        _ => false,
    }
}
