//! Merging changes into a node's config, with the rules that need crews and settings.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::authoring::Keys;
use canopy_protocol::graph::{GraphDocument, Member, NodeDocument, NodeKind};
use serde_json::Value;

use super::{Bench, refuse};
use crate::graph::shape::{self, Node};
use crate::roster::crews;

/// A shallow merge in which null removes a key.
pub fn overlay(kind: NodeKind, config: &mut Keys, mut changes: Keys) {
    for keys in [&mut changes, config] {
        if !keys.contains_key("platform") {
            let alias = keys.remove("cli");
            keys.extend(alias.map(|platform| ("platform".into(), platform)));
        }
    }
    // Choosing one of two ways to say a thing gives up the other.
    let given_up = |key: &String| match (key.as_str(), kind) {
        ("crew", _) => &["platform", "model", "members"][..],
        ("platform", NodeKind::Agent) => &["crew"],
        ("prompt_preset", _) => &["prompt_template"],
        ("prompt_template", _) => &["prompt_preset"],
        _ => &[],
    };
    let chosen = changes.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key);
    chosen.flat_map(given_up).for_each(|key| drop(config.remove(*key)));
    config.extend(changes);
    config.retain(|_, value| !value.is_null());
}

/// As `overlay`, for a node that is about to be stored.
pub fn merge(bench: &Bench, node: &mut NodeDocument, changes: Keys) -> Result<()> {
    let crew = changes.get("crew").and_then(Value::as_str);
    if let Some(name) = crew.filter(|name| crew_of(node) != Some(name)) {
        crews::get(bench.db, name)?;
    }
    let listed = changes.get("members").and_then(Value::as_array).is_some_and(|it| !it.is_empty());
    // A cap that was lowered since must not stand in the way of other edits.
    let restaffed = ["members", "kind", "crew", "platform", "cli", "approvals"]
        .iter()
        .any(|key| changes.contains_key(*key));
    let keeps_quorum = crew_of(node).is_some() && !changes.contains_key("min_pass");
    overlay(node.kind, &mut node.config, changes);
    if keeps_quorum && crew_of(node).is_none() {
        lower_quorum(node);
    }
    if node.kind == NodeKind::Ensemble {
        follow_crew(bench, node, listed)?;
    }
    if restaffed { check_fit(bench, node) } else { Ok(()) }
}

/// Stores the members of a bound ensemble's crew in it, so that unbinding keeps them.
fn follow_crew(bench: &Bench, node: &mut NodeDocument, listed: bool) -> Result<()> {
    let Some(name) = crew_of(node) else { return Ok(()) };
    let crew = crews::find(bench.db, name)?;
    if listed && crew.as_ref().is_none_or(|crew| crew.members != members_of(node)) {
        return refuse(format!(
            "`{}` takes its members from the crew `{name}`; change them with crew_update, or give \
             crew: null beside them",
            node.name
        ));
    }
    if let Some(crew) = crew {
        node.config.insert("members".into(), serde_json::to_value(crew.members)?);
    }
    Ok(())
}

/// A crew may have shrunk below `min_pass`, which the engine lowers only while it is bound.
fn lower_quorum(node: &mut NodeDocument) {
    let count = members_of(node).len() as u64;
    if let Some(quorum) = node.config.get_mut("min_pass").filter(|it| it.as_u64() > Some(count)) {
        *quorum = count.into();
    }
}

pub fn check_fit(bench: &Bench, node: &NodeDocument) -> Result<()> {
    let alone = GraphDocument { nodes: vec![node.clone()], ..GraphDocument::default() };
    shape::beyond_settings(&alone, &bench.settings)
        .pop()
        .map_or(Ok(()), |it| bail!(Error::from(it)))
}

pub fn crew_of(node: &NodeDocument) -> Option<&str> {
    node.config.get("crew")?.as_str()
}

fn members_of(node: &NodeDocument) -> Vec<Member> {
    let members = node.config.get("members").cloned();
    members.and_then(|members| serde_json::from_value(members).ok()).unwrap_or_default()
}

/// The agents that the node itself names: an ensemble's members, or else the one that runs it.
pub fn agents_of(node: &NodeDocument) -> Vec<Member> {
    let text = |key: &str| node.config.get(key).and_then(Value::as_str).map(str::to_owned);
    let filled = |member: Member| Member {
        platform: member.platform.or_else(|| text("platform")).or_else(|| text("cli")),
        model: member.model.or_else(|| text("model")),
        effort: member.effort.or_else(|| text("effort")),
        ..member
    };
    match node.kind {
        NodeKind::Ensemble => members_of(node).into_iter().map(filled).collect(),
        _ if Node::parse(node, |_| true).is_ok_and(|node| node.needs_harness()) => {
            vec![filled(Member::default())]
        }
        _ => Vec::new(),
    }
}

/// The keys whose values differ.
pub fn differences(before: &Keys, after: &Keys) -> Vec<String> {
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    keys.into_iter().filter(|key| before.get(*key) != after.get(*key)).cloned().collect()
}
