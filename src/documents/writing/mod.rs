//! A graph as a file: JSON that other tools read, TOML for a person, or a mermaid diagram.

mod json;
mod mermaid;
mod toml;
pub mod version;

use anyhow::Result;
use canopy_protocol::trigger::TriggerKind;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

pub use self::json::json;
pub use self::mermaid::mermaid;
pub use self::toml::toml;
use super::reading::Bundle;
use super::{binding, file};

/// The order in which a person reads keys. Those that it lacks take the place of `*`.
const ORDER: &[&str] = &[
    "$schema",
    "format_version",
    "name",
    "label",
    "kind",
    "description",
    "position",
    "agent",
    "platform",
    "model",
    "from_node",
    "condition",
    "to_node",
    "command",
    "*",
    "entry_from_node",
    "entry_condition",
    "extra_entry_sources",
    "on_pass",
    "on_pass_to",
    "on_fail",
    "on_fail_to",
    "on_error",
    "on_always",
    "prompt",
    "prompt_template",
    "resume_prompt",
    "members",
    "config",
    "trigger",
    "nodes",
    "edges",
    "ensembles",
    "hooks",
    "prompt_presets",
];

/// Indented JSON, with a line feed at its end.
pub fn pretty(value: &Value) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Ordered(value))? + "\n")
}

fn ordered(fields: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let rank = |key: &str| ORDER.iter().position(|known| *known == key);
    let mut entries = Vec::from_iter(fields);
    entries.sort_by_key(|(key, _)| rank(key).or(rank("*")));
    entries
}

struct Ordered<'a>(&'a Value);

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(fields) => {
                serializer.collect_map(ordered(fields).into_iter().map(|it| (it.0, Ordered(it.1))))
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Ordered)),
            plain => plain.serialize(serializer),
        }
    }
}

/// The same graph in one spelling and one order, however it was built.
fn tidy(bundle: &Bundle) -> Bundle {
    let mut bundle = bundle.clone();
    let document = &mut bundle.document;
    document.nodes.sort_by_key(|node| node.position);
    document.nodes.iter_mut().for_each(|node| tidy_fields(&mut node.config));
    let nodes = &document.nodes;
    document.edges.sort_by_cached_key(|edge| {
        (nodes.iter().position(|node| node.name == edge.from_node), edge.condition.clone())
    });
    document.edges.dedup_by(|a, b| a.from_node == b.from_node && a.condition == b.condition);
    document.trigger.take_if(|trigger| trigger.kind == TriggerKind::Manual);
    document.hooks.retain(|_, hooks| !hooks.is_empty());
    bundle
}

fn tidy_fields(fields: &mut Map<String, Value>) {
    fields.retain(|_, value| !value.is_null() && file::normalise(value));
    let rename = |keys: &mut Map<_, _>| {
        keys.remove("cli").and_then(|platform| keys.insert("platform".into(), platform));
    };
    rename(fields);
    binding::members(fields).for_each(rename);
}

/// What a file says beside its nodes and edges, without the keys that have their default.
fn heading(bundle: &Bundle) -> Result<Map<String, Value>> {
    let mut fields = canopy_protocol::frame::fields_of(&bundle.document)?;
    let plain = canopy_protocol::frame::fields_of(&Bundle::default().document)?;
    fields.retain(|key, value| plain.get(key) != Some(value) && key != "nodes" && key != "edges");
    if !bundle.presets.is_empty() {
        fields.insert("prompt_presets".into(), serde_json::to_value(&bundle.presets)?);
    }
    tidy_fields(&mut fields);
    Ok(fields)
}
