//! The JSON form, in which an ensemble carries its own wiring wherever that can say it all.

use anyhow::Result;
use canopy_protocol::graph::{Condition, EdgeDocument, GraphDocument, NodeDocument, NodeKind};
use serde_json::{Value, json};

use super::version::{self, EXTENDED};
use super::{heading, tidy};
use crate::documents::reading::Bundle;

const DEFAULT_TIMEOUT_MINUTES: u32 = 30;

pub fn json(bundle: &Bundle) -> Result<Value> {
    let bundle = tidy(bundle);
    let (document, mut fields) = (&bundle.document, heading(&bundle)?);
    let (ensembles, nodes): (Vec<_>, Vec<_>) =
        document.nodes.iter().partition(|node| is_self_wired(document, node));
    let mut version = version::lowest(&bundle, &fields);
    if nodes.iter().any(|node| node.kind == NodeKind::Ensemble) {
        version = EXTENDED;
    } else if ensembles.iter().any(|ensemble| entries(document, ensemble).count() > 1) {
        version = version.max(4);
    }
    let is_listed = |name: &str| ensembles.iter().any(|ensemble| ensemble.name == name);
    let edges = (document.edges.iter())
        .filter(|edge| !is_listed(&edge.from_node) && !is_listed(&edge.to_node))
        .map(|EdgeDocument { from_node, to_node, condition, .. }| {
            json!({"from_node": from_node, "to_node": to_node, "condition": condition})
        });
    let nodes = nodes.iter().map(|NodeDocument { name, kind, position, config, .. }| {
        json!({"name": name, "kind": kind, "position": position, "config": config})
    });
    fields.insert("format_version".into(), version.into());
    fields.insert("nodes".into(), nodes.collect());
    fields.insert("edges".into(), edges.collect());
    if !ensembles.is_empty() {
        let end =
            |name: &str| if is_listed(name) { json!({"ensemble": name}) } else { json!(name) };
        let listed = ensembles.iter().map(|node| ensemble(document, node, version, end));
        fields.insert("ensembles".into(), listed.collect());
    }
    Ok(fields.into())
}

/// In an order that does not depend on positions, which versions up to 7 do not keep.
fn entries<'a>(
    document: &'a GraphDocument,
    node: &NodeDocument,
) -> impl Iterator<Item = &'a EdgeDocument> + use<'a> {
    let mut edges: Vec<_> = document.edges.iter().filter(|it| it.to_node == node.name).collect();
    edges.sort_by_key(|edge| (&edge.condition, &edge.from_node));
    edges.into_iter()
}

/// Such an ensemble has an entry, a pass exit and at most a fail exit, and is not the graph's entry.
fn is_self_wired(document: &GraphDocument, node: &NodeDocument) -> bool {
    let exits = || document.edges.iter().filter(|edge| edge.from_node == node.name);
    node.kind == NodeKind::Ensemble
        && document.nodes.first().is_some_and(|first| first.position < node.position)
        && entries(document, node).next().is_some()
        && exits().any(|edge| edge.condition == Condition::Pass)
        && exits().all(|edge| matches!(edge.condition, Condition::Pass | Condition::Fail))
}

fn ensemble(
    document: &GraphDocument,
    node: &NodeDocument,
    version: u64,
    end: impl Fn(&str) -> Value,
) -> Value {
    let mut fields = node.config.clone();
    if version == EXTENDED {
        fields.insert("position".into(), node.position.into());
    } else {
        let is_parallel = fields.get("kind").is_none_or(|kind| kind == "parallel");
        let members = fields.get("members").and_then(Value::as_array).map_or(1, Vec::len);
        fields.entry("min_pass").or_insert(json!(if is_parallel { members } else { 1 }));
        fields.entry("timeout_minutes").or_insert(DEFAULT_TIMEOUT_MINUTES.into());
    }
    let mut entries = entries(document, node);
    if let Some(first) = entries.next() {
        fields.insert("entry_from_node".into(), end(&first.from_node));
        fields.insert("entry_condition".into(), json!(first.condition));
    }
    let extra: Vec<_> = entries
        .map(|edge| json!({"from_node": end(&edge.from_node), "condition": edge.condition}))
        .collect();
    if !extra.is_empty() {
        fields.insert("extra_entry_sources".into(), extra.into());
    }
    for exit in document.edges.iter().filter(|edge| edge.from_node == node.name) {
        fields.insert(format!("on_{}_to", exit.condition), end(&exit.to_node));
    }
    fields.insert("name".into(), node.name.as_str().into());
    fields.into()
}
