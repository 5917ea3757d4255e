//! Who works at each node and hook, and keeping those that are bound in step with their crew.

use anyhow::{Context, Result};
use canopy_protocol::crew::{Assignment, Crew};
use canopy_protocol::graph::{EnsembleKind, LogKind, Member, NodeKind};
use serde_json::Value;

use super::{Bench, config, lookup};
use crate::graph::graphs::{self, Record};
use crate::graph::log::{self, Line};

/// In the order of the nodes' positions, then the hooks.
pub fn assignments(graph: &Record, crews: &[Crew]) -> Vec<Assignment> {
    let assign = |name: String, kind: &str, bound: Option<&str>, own: Vec<Member>| {
        let crew = crews.iter().find(|crew| Some(crew.name.as_str()) == bound);
        Assignment {
            graph_id: graph.id.clone(),
            graph: graph.name().into(),
            spec_id: None,
            name,
            kind: kind.into(),
            crew: bound.map(str::to_owned),
            crew_version: crew.map(|crew| crew.version),
            members: bound.map_or(own, |_| crew.map(|it| it.members.clone()).unwrap_or_default()),
        }
    };
    let mut all = Vec::new();
    for owner in lookup::owners(graph) {
        let mut nodes = Vec::from_iter(owner.nodes);
        nodes.sort_by_key(|node| node.position);
        for node in nodes {
            let kind = match (node.kind, node.config.get("kind").and_then(Value::as_str)) {
                (NodeKind::Ensemble, kind) => kind.unwrap_or(EnsembleKind::default().as_str()),
                (kind, _) => kind.as_str(),
            };
            let (crew, own) = (config::crew_of(node), config::agents_of(node));
            if crew.is_some() || !own.is_empty() {
                let spec_id = owner.spec_id.cloned();
                all.push(Assignment { spec_id, ..assign(node.name.clone(), kind, crew, own) });
            }
        }
    }
    for (event, hooks) in &graph.definition.document.hooks {
        let of_agents =
            (1..).zip(hooks).filter(|(_, it)| it.platform.is_some() || it.crew.is_some());
        all.extend(of_agents.map(|(number, hook)| {
            let (platform, model) = (hook.platform.clone(), hook.model.clone());
            let own = Member { platform, model, effort: hook.effort.clone(), ..Member::default() };
            assign(format!("{event} #{number}"), "hook", hook.crew.as_deref(), vec![own])
        }));
    }
    all
}

/// Points what was bound to `old_name` at the crew as it is now. Gives the graphs that changed.
pub fn follow(bench: &Bench, old_name: &str, crew: &Crew) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for graph in graphs::all(bench.db)? {
        let mut definition = graph.definition.clone();
        let of_specs = definition.overrides.values_mut().flat_map(|own| &mut own.nodes);
        let nodes = definition.document.nodes.iter_mut().chain(of_specs);
        let place = || format!("the crew is bound in the graph `{}`", graph.name());
        let message = format!("the crew `{}` is at version {}", crew.name, crew.version);
        for node in nodes.filter(|node| config::crew_of(node) == Some(old_name)) {
            node.config.insert("crew".into(), crew.name.clone().into());
            let members = serde_json::to_value(&crew.members)?;
            if node.kind == NodeKind::Ensemble && node.config.get("members") != Some(&members) {
                node.config.insert("members".into(), members);
                config::check_fit(bench, node).with_context(place)?;
                let line =
                    Line::new(LogKind::EnsembleChanged, format!("`{}`: {message}", node.name));
                log::append(bench.db, &graph.id, Line { node: Some(node.name.clone()), ..line })?;
            }
        }
        for hook in definition.document.hooks.values_mut().flatten() {
            if hook.crew.as_deref() == Some(old_name) {
                hook.crew = Some(crew.name.clone());
            }
        }
        if definition != graph.definition {
            graphs::redefine(bench.db, &graph.id, &definition).with_context(place)?;
            if old_name != crew.name {
                let message = format!("the crew `{old_name}` is now `{}`", crew.name);
                log::append(bench.db, &graph.id, Line::new(LogKind::ConfigChanged, message))?;
            }
            changed.push(graph.id);
        }
    }
    Ok(changed)
}
