//! The JSON Schema of a graph file, for editors. The keys of configs come from their own types.

use canopy_protocol::documents::Preset;
use canopy_protocol::graph::{EnsembleKind, NodeKind, OnSpecFailure};
use canopy_protocol::trigger::{Hook, HookEvent, Trigger};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use super::writing::version::{EXTENDED, NEWEST_PLAIN};
use crate::graph::shape::config::{Agent, Check, Commit, Ensemble, Gate, Router};

pub fn graph_file() -> Value {
    let text = |about: &str| json!({"type": ["string", "null"], "description": about});
    let switch = |about: &str| json!({"type": ["boolean", "null"], "description": about});
    let hooks = HookEvent::ALL.iter().map(|it| (it.to_string(), list(reference("hook"))));
    let mut trigger = of::<Trigger>();
    trigger["properties"]["type"] = trigger["properties"]["kind"].clone();
    trigger["properties"]["queue_id"] = trigger["properties"]["queue"].clone();
    trigger["required"] = json!([]);
    let mut schema = object(
        &["nodes"],
        json!({
            "$schema": {"type": "string"},
            "format_version": {
                "enum": Vec::from_iter((1..=NEWEST_PLAIN).chain([EXTENDED])),
                "description": "Needed in JSON.",
            },
            "name": text("Needed in JSON. A TOML file's own name is the default."),
            "description": text("What the graph is for."),
            "agent": text("platform or platform/model, for each node and member that names none."),
            "on_spec_failure": of::<OnSpecFailure>(),
            "allow_dirty_start": switch("Only warns of changes that a failed spec left."),
            "require_spec_type": switch("Refuses a spec that has no type."),
            "infra_node": text("Each agent, check and gate that is added later gets an error edge to it."),
            "trigger": trigger,
            "enabled": switch("With false, the trigger does not fire."),
            "enable_at": text("An RFC 3339 time before which the trigger does not fire."),
            "expires_at": text("An RFC 3339 time after which the trigger does not fire."),
            "hooks": object(&[], hooks.collect()),
            "prompt_presets": list(of::<Preset>()),
            "nodes": {
                "description": "A list, or in TOML a table for each node under its name.",
                "type": ["array", "object"],
                "items": {"allOf": [reference("node"), {"required": ["name"]}]},
                "additionalProperties": reference("node"),
            },
            "edges": list(object(&["from_node", "to_node", "condition"], json!({
                "from_node": reference("end"),
                "to_node": reference("end"),
                "condition": reference("condition"),
            }))),
            "ensembles": list(ensemble()),
        }),
    );
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "Canopy graph".into();
    let label = object(&["route"], json!({"route": {"type": "string"}}));
    let words = json!({"enum": ["pass", "fail", "always", "error", "break"]});
    let ensemble = object(&["ensemble"], json!({"ensemble": {"type": "string"}}));
    let mut config = object(&[], config_keys().into());
    config["type"] = json!(["object", "null"]);
    schema["definitions"] = json!({
        "node": node(),
        "config": config,
        "hook": of::<Hook>(),
        "condition": {"anyOf": [words, {"type": "string", "pattern": "^route:"}, label]},
        "end": {"anyOf": [{"type": ["string", "null"]}, ensemble]},
    });
    schema
}

fn node() -> Value {
    let text = |about: &str| json!({"type": "string", "description": about});
    let kinds = NodeKind::ALL.iter().map(|it| it.as_str());
    let kinds: Vec<_> = kinds.chain(EnsembleKind::ALL.iter().map(|it| it.as_str())).collect();
    let own = json!({
        "name": {"type": "string"},
        "kind": {
            "enum": kinds,
            "description": "By default check with `command`, router with `routes`, gate with `value`, and agent with any other key.",
        },
        "position": {"type": "integer", "minimum": 0, "description": "By default its place in the file. In a cycle, the lowest is the entry."},
        "agent": text("platform or platform/model."),
        "prompt": text("Short for prompt_template."),
        "node": text("A built-in or installed node, whose config the other keys override."),
        "config": reference("config"),
        "config_overrides": reference("config"),
        "on_pass": text("The next node after a pass. With none, the spec is completed."),
        "on_fail": text("The next node after a fail. With none, the spec fails."),
        "on_error": text("The next node after a run with no verdict. With none, as on_fail."),
        "on_always": text("The next node after a pass or a fail."),
    });
    object(&[], beside_config(config_keys().keys(), own))
}

fn ensemble() -> Value {
    let source = json!({"from_node": reference("end"), "condition": reference("condition")});
    let own = json!({
        "name": {"type": "string"},
        "position": {"type": "integer", "minimum": 0},
        "entry_from_node": reference("end"),
        "entry_condition": reference("condition"),
        "extra_entry_sources": list(object(&["from_node", "condition"], source)),
        "on_pass_to": reference("end"),
        "on_fail_to": reference("end"),
    });
    object(&["name"], beside_config(keys([of::<Agent>(), of::<Ensemble>()]).keys(), own))
}

fn beside_config<'a>(keys: impl Iterator<Item = &'a String>, mut own: Value) -> Value {
    for key in keys {
        if own[key].is_null() {
            own[key] = reference(&format!("config/properties/{key}"));
        }
    }
    own
}

/// Of every kind of node. Which kind takes which is for `graph validate` to say.
fn config_keys() -> Map<String, Value> {
    let workers = [of::<Router>(), of::<Ensemble>(), of::<Agent>()];
    let mut keys = keys([of::<Commit>(), of::<Gate>(), of::<Check>()].into_iter().chain(workers));
    let (name, about) = (json!({"type": "string"}), json!({"type": ["string", "null"]}));
    let route = object(&["label"], json!({"label": name, "description": about, "to": name}));
    let member = keys["members"]["items"].take();
    keys["members"] = list(json!({"anyOf": [name, member]}));
    keys["routes"] = list(json!({"anyOf": [name, route]}));
    keys.insert("cli".into(), keys["platform"].clone());
    keys
}

fn keys(schemas: impl IntoIterator<Item = Value>) -> Map<String, Value> {
    schemas.into_iter().filter_map(|it| it["properties"].as_object().cloned()).flatten().collect()
}

fn of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07();
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let without_null_default = |schema: &mut Schema| {
        if schema.get("default").is_some_and(Value::is_null) {
            schema.remove("default");
        }
    };
    let settings = settings.with_transform(RecursiveTransform(without_null_default));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

fn object(required: &[&str], properties: Value) -> Value {
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn list(items: Value) -> Value {
    json!({"type": ["array", "null"], "items": items})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}
