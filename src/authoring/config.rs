//! Merging changes into a node's config, with the rules that need crews and settings.

use std::collections::BTreeSet;

use anyhow::Result;
use canopy_protocol::authoring::Keys;
use canopy_protocol::graph::{EnsembleKind, Member, NodeDocument, NodeKind};
use serde_json::Value;

use super::{Bench, refuse};
use crate::graph::shape::Node;
use crate::roster::crews;

const FEWEST_MEMBERS: usize = 2;

/// A shallow merge in which null removes a key.
pub fn merge(bench: &Bench, node: &mut NodeDocument, mut changes: Keys) -> Result<()> {
    for keys in [&mut changes, &mut node.config] {
        if !keys.contains_key("platform") {
            let alias = keys.remove("cli");
            keys.extend(alias.map(|platform| ("platform".into(), platform)));
        }
    }
    let given = |key: &str| changes.get(key).filter(|value| !value.is_null());
    let crew = given("crew").filter(|crew| node.config.get("crew") != Some(crew));
    if let Some(name) = crew.and_then(Value::as_str) {
        crews::get(bench.db, name)?;
    }
    // Choosing one of two ways to say a thing gives up the other.
    let gives_up: &[(&str, &[&str])] = match node.kind {
        NodeKind::Agent => &[("crew", &["platform", "model"]), ("platform", &["crew"])],
        NodeKind::Ensemble => &[("crew", &["platform", "model"])],
        _ => &[],
    };
    for (chosen, others) in gives_up.iter().chain(&[("prompt_preset", &["prompt_template"][..])]) {
        node.config.retain(|key, _| given(chosen).is_none() || !others.contains(&key.as_str()));
    }
    node.config.extend(changes.clone());
    node.config.retain(|_, value| !value.is_null());
    if node.kind != NodeKind::Ensemble {
        return Ok(());
    }
    let listed = given("members").and_then(Value::as_array).is_some_and(|it| !it.is_empty());
    follow_crew(bench, node, listed)?;
    // A cap that was lowered since must not stand in the way of other edits.
    let resized = ["members", "kind", "crew"].iter().any(|key| changes.contains_key(*key));
    if resized || !node.config.contains_key("members") { check_size(bench, node) } else { Ok(()) }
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

pub fn check_size(bench: &Bench, node: &NodeDocument) -> Result<()> {
    let kind = node.config.get("kind").cloned().map(serde_json::from_value::<EnsembleKind>);
    // Saving refuses a kind that is none.
    let Ok(kind) = kind.transpose().map(Option::unwrap_or_default) else { return Ok(()) };
    let (most, setting) = match kind {
        EnsembleKind::Parallel => (bench.settings.max_members_parallel, "parallel"),
        _ => (bench.settings.max_members_sequential, "sequential"),
    };
    let count = node.config.get("members").and_then(Value::as_array).map_or(0, Vec::len);
    let name = &node.name;
    if count > most {
        return refuse(format!(
            "`{name}` would have {count} members, and a {kind} ensemble takes {FEWEST_MEMBERS} to \
             {most}; give it fewer, or raise the setting graphs.ensemble_max_members_{setting}"
        ));
    }
    if count < FEWEST_MEMBERS && crew_of(node).is_none() {
        return refuse(format!(
            "`{name}` needs {FEWEST_MEMBERS} to {most} members, not {count}; give it a list of \
             members or a crew, or use an agent node"
        ));
    }
    Ok(())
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
