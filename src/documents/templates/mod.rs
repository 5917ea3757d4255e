//! The built-in graphs. Each is a graph file whose nodes have a `role`, which says who works there.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use canopy_protocol::documents::LibraryNode;
use canopy_protocol::editing::Template;
use canopy_protocol::graph::{
    Condition, EnsembleKind, GraphDocument, Member, NodeDocument, NodeKind,
};
use serde::Serialize;
use serde_json::json;

use super::file::File;
use super::{binding, library, reading};
use crate::graph::shape::{self, Fault};

pub const DEFAULT: &str = TEMPLATES[0].0;
pub const DEFAULT_CHECK_MINUTES: u32 = 30;
pub const NO_CHECK: &str = "found no test command for this project; name one with --check, or pass \
                            `--check true` to rely on the review alone";

const TEMPLATES: [(&str, &str); 9] = [
    ("gated-implement", include_str!("gated-implement.toml")),
    ("cross-platform-check", include_str!("cross-platform-check.toml")),
    ("resilience-branch", include_str!("resilience-branch.toml")),
    ("draft-ensemble", include_str!("draft-ensemble.toml")),
    ("router-by-complexity", include_str!("router-by-complexity.toml")),
    ("free-tier-cascade", include_str!("free-tier-cascade.toml")),
    ("specialist-panel", include_str!("specialist-panel.toml")),
    ("event-intake", include_str!("event-intake.toml")),
    ("adversarial-pair", include_str!("adversarial-pair.toml")),
];

/// The nodes that most templates share.
const PARTS: [(&str, &str); 2] = [
    ("implement", include_str!("parts/implement.toml")),
    ("review", include_str!("parts/review.toml")),
];

/// Who works, and what judges the work.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    /// The cheapest first. Several form a cascade, and with none the graph is left unbound.
    pub agents: Vec<Member>,
    /// Several take turns. With none, the agents review.
    pub reviewers: Vec<Member>,
    pub check: String,
    pub check_timeout: Duration,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub name: &'static str,
    pub description: String,
}

pub fn all() -> Result<Vec<Summary>> {
    let summary = |(name, text)| {
        Ok(Summary { name, description: read(name, text)?.description.unwrap_or_default() })
    };
    TEMPLATES.into_iter().map(summary).collect()
}

/// Each template, with as much of its graph as a diagram shows.
pub fn outlined() -> Result<Vec<Template>> {
    let outline = |(name, text): (&str, &str)| {
        let GraphDocument { mut nodes, edges, description, trigger, .. } = read(name, text)?;
        for node in &mut nodes {
            node.config.retain(|key, _| key == "kind" || key == "members");
            binding::members(&mut node.config).for_each(|member| member.clear());
        }
        Ok(Template {
            name: name.into(),
            description: description.unwrap_or_default(),
            takes_tasks: trigger.is_none(),
            outline: GraphDocument { nodes, edges, ..GraphDocument::default() },
        })
    };
    TEMPLATES.into_iter().map(outline).collect()
}

pub fn exists(name: &str) -> bool {
    TEMPLATES.iter().any(|template| template.0 == name)
}

/// The whole name of a template, given that or a start that only it has.
pub fn resolve(wanted: &str) -> Result<&'static str> {
    find(wanted).map(|template| template.0)
}

fn find(wanted: &str) -> Result<(&'static str, &'static str)> {
    let matching: Vec<_> = TEMPLATES.into_iter().filter(|it| it.0.starts_with(wanted)).collect();
    let [only] = matching[..] else {
        let names = TEMPLATES.map(|it| it.0).join(", ");
        bail!(Error::not_found(format!("there is no template `{wanted}`; use one of {names}")));
    };
    Ok(only)
}

/// The graph of a template, named after it.
pub fn fill(template: &str, choices: &Choices) -> Result<GraphDocument> {
    let (name, text) = find(template)?;
    let mut document = read(name, text)?;
    let Choices { agents, reviewers, check, check_timeout } = choices;
    let reviewers = if reviewers.is_empty() { agents } else { reviewers };
    let last = agents.len().saturating_sub(1);
    for node in &mut document.nodes {
        let Some(role) = node.config.remove("role") else { continue };
        match role.as_str().unwrap_or_default() {
            "agents" => staff(node, agents, EnsembleKind::Cascade),
            "first agent" => staff(node, &agents[..agents.len().min(1)], EnsembleKind::Cascade),
            "later agents" => staff(node, &agents[last.min(1)..], EnsembleKind::Cascade),
            "last agent" => staff(node, &agents[last..], EnsembleKind::Cascade),
            // In a cascade, one reviewer's fail would only hand the change to the next.
            "reviewers" => staff(node, reviewers, EnsembleKind::RoundRobin),
            "check" => {
                // Braces in the person's command are theirs, not markers.
                node.config.insert("command".into(), check.replace("{{", r"\{{").into());
                node.config.insert("timeout_seconds".into(), check_timeout.as_secs().into());
            }
            other => bail!("the template `{name}` has the unknown role `{other}`"),
        }
    }
    Ok(document)
}

/// The traps of any graph. One that is wired as a template has its dead ends by design: they park
/// the spec.
pub fn traps(document: &GraphDocument) -> Vec<Fault> {
    static BUILT_IN: LazyLock<Vec<GraphDocument>> =
        LazyLock::new(|| TEMPLATES.iter().filter_map(|it| read(it.0, it.1).ok()).collect());
    let mut traps = shape::traps(document);
    if BUILT_IN.iter().any(|template| wiring(template) == wiring(document)) {
        traps.retain(|trap| !shape::is_dead_end(trap));
    }
    traps
}

fn wiring(document: &GraphDocument) -> BTreeSet<(&String, &Condition, &String)> {
    document.edges.iter().map(|edge| (&edge.from_node, &edge.condition, &edge.to_node)).collect()
}

fn read(name: &str, text: &str) -> Result<GraphDocument> {
    let broken = |cause: String| anyhow::anyhow!("the template `{name}` is broken: {cause}");
    let file =
        File::parse(text.as_bytes(), Path::new(name)).map_err(|it| broken(it.to_string()))?;
    let reading = reading::read(&file.fields, &part);
    match reading.faults.into_iter().next() {
        Some(fault) => Err(broken(file.problem(fault).to_string())),
        None => Ok(reading.bundle.document),
    }
}

fn part(name: &str) -> Result<LibraryNode> {
    match PARTS.iter().find(|part| part.0 == name) {
        Some((_, text)) => Ok(toml_edit::de::from_str(text)?),
        None => library::built_in(name)?.with_context(|| format!("there is no part `{name}`")),
    }
}

/// An ensemble's members are dealt out in turn. A lone node with several becomes one of `kind`.
fn staff(node: &mut NodeDocument, workers: &[Member], kind: EnsembleKind) {
    match workers {
        _ if node.kind == NodeKind::Ensemble => {
            let pairs = binding::members(&mut node.config).zip(workers.iter().cycle());
            pairs.for_each(|(member, worker)| binding::assign(member, worker));
        }
        [] => {}
        [only] => binding::assign(&mut node.config, only),
        several => {
            node.kind = NodeKind::Ensemble;
            node.config.insert("kind".into(), json!(kind));
            node.config.insert("members".into(), json!(several));
        }
    }
}
