//! The TOML form, as short as a person would write it.

use anyhow::Result;
use canopy_protocol::graph::{Condition, EnsembleKind, GraphDocument, NodeDocument, NodeKind};
use serde_json::{Map, Value, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::version::EXTENDED;
use super::{heading, ordered, tidy};
use crate::documents::reading::{Bundle, implied_kind};

pub fn toml(bundle: &Bundle) -> Result<String> {
    let bundle = tidy(bundle);
    let (document, mut fields) = (&bundle.document, heading(&bundle)?);
    fields.insert("format_version".into(), EXTENDED.into());
    fields.insert("nodes".into(), json!({}));
    let mut file = DocumentMut::from(table(&fields));
    for (node, place) in document.nodes.iter().zip(1..) {
        let mut own = table(&short_form(document, node, place));
        own.set_implicit(false);
        file["nodes"][&node.name] = own.into();
    }
    Ok(file.to_string())
}

fn short_form(document: &GraphDocument, node: &NodeDocument, place: u32) -> Map<String, Value> {
    let mut fields = node.config.clone();
    if node.kind == NodeKind::Ensemble {
        fields.entry("kind").or_insert(json!(EnsembleKind::default()));
    } else if Some(node.kind) != implied_kind(&fields) {
        fields.insert("kind".into(), json!(node.kind));
    }
    if node.position != place {
        fields.insert("position".into(), node.position.into());
    }
    if let Some(prompt) = fields.remove("prompt_template") {
        fields.insert("prompt".into(), prompt);
    }
    if let Some(agent) = take_agent(&mut fields) {
        fields.insert("agent".into(), agent);
    }
    for member in fields.get_mut("members").and_then(Value::as_array_mut).into_iter().flatten() {
        let mut rest = member.as_object().cloned().unwrap_or_default();
        if let Some(agent) = take_agent(&mut rest).filter(|_| rest.is_empty()) {
            *member = agent;
        }
    }
    for edge in document.edges.iter().filter(|edge| edge.from_node == node.name) {
        let Condition::Route(label) = &edge.condition else {
            fields.insert(format!("on_{}", edge.condition), json!(edge.to_node));
            continue;
        };
        for route in fields.get_mut("routes").and_then(Value::as_array_mut).into_iter().flatten() {
            if route == label {
                *route = json!({"label": label});
            }
            if route["label"] == *label {
                route["to"] = json!(edge.to_node);
            }
        }
    }
    fields
}

/// Takes out the platform and model, if `platform/model` reads back as them.
fn take_agent(fields: &mut Map<String, Value>) -> Option<Value> {
    let text = |key: &str| fields.get(key).and_then(Value::as_str).map(str::to_owned);
    let (platform, model) = (text("platform")?, text("model"));
    let label = [Some(platform.clone()), model.clone()].into_iter().flatten();
    let label = label.collect::<Vec<_>>().join("/");
    let read = crate::documents::binding::member(&label).ok()?;
    ((read.platform, read.model) == (Some(platform), model)).then(|| {
        fields.retain(|key, _| key != "platform" && key != "model");
        label.into()
    })
}

fn table(fields: &Map<String, Value>) -> Table {
    let mut table =
        Table::from_iter(ordered(fields).into_iter().map(|it| (it.0, item(it.0, it.1))));
    // Only what has keys of its own gets a header.
    table.set_implicit(true);
    table
}

fn item(key: &str, value: &Value) -> Item {
    let is_long = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
    match value {
        Value::Object(fields) => table(fields).into(),
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_object) => {
            let objects = items.iter().filter_map(Value::as_object);
            let fits_a_line = !objects.clone().flat_map(Map::values).any(is_long);
            if fits_a_line && ["routes", "members"].contains(&key) {
                return one_to_a_line(items).into();
            }
            Item::ArrayOfTables(objects.map(table).collect())
        }
        other => inline(other).into(),
    }
}

fn one_to_a_line(items: &[Value]) -> Array {
    let mut array = Array::new();
    items.iter().for_each(|it| array.push_formatted(inline(it).decorated("\n    ", "")));
    array.set_trailing_comma(true);
    array.set_trailing("\n");
    array
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Object(fields) => {
            ordered(fields).into_iter().map(|it| (it.0, inline(it.1))).collect()
        }
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Bool(switch) => (*switch).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        text => text.as_str().unwrap_or_default().into(),
    }
}
