//! What would stop or mislead a run of a graph that was sound enough to be stored.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::authoring::{Audit, AuditGraphs, Flaw};
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::{GraphDocument, Member, NodeDocument, NodeKind};
use serde_json::Value;

use super::{Authoring, Bench, bindings, config, lookup, references};
use crate::dispatch::Call;
use crate::documents::templates;
use crate::graph::graphs::Record;
use crate::graph::presets;
use crate::graph::shape;
use crate::graph::template::Template;
use crate::harness::Harnesses;
use crate::home::Home;
use crate::process::Environment;
use crate::roster::crews;

/// The traps that an edit's reply names, when the edit brought them in.
pub fn warnings(bench: &Bench, document: &GraphDocument) -> Vec<String> {
    let mut warnings = shape::warnings(document);
    for node in document.nodes.iter().filter(|node| config::crew_of(node).is_none()) {
        let agents = config::agents_of(node);
        warnings.extend(unbound(&node.name, &agents));
        warnings.extend(unusable(&node.name, &agents, &bench.harnesses));
    }
    warnings.extend(references::dangling(bench.db, document));
    warnings
}

fn unbound(name: &str, agents: &[Member]) -> Option<String> {
    let lacks = agents.iter().any(|agent| agent.platform.is_none());
    lacks.then(|| format!("`{name}` has an agent with no platform; give it a platform or a crew"))
}

pub fn unusable(name: &str, agents: &[Member], harnesses: &Harnesses) -> Vec<String> {
    let refusals = choices(agents).into_iter().filter_map(|(platform, model)| {
        harnesses.headless(platform, model).err().map(|why| format!("`{name}`: {why}"))
    });
    BTreeSet::from_iter(refusals).into_iter().collect()
}

/// Each platform and model, once.
fn choices(agents: &[Member]) -> BTreeSet<(&str, Option<&str>)> {
    agents.iter().filter_map(|it| Some((it.platform.as_deref()?, it.model.as_deref()))).collect()
}

impl Authoring {
    pub async fn audit(self: Arc<Self>, call: Call, request: AuditGraphs) -> Result<Audit> {
        let stored = self.at_bench(&call, move |bench| {
            let mut graphs = lookup::graph_or_all(bench.db, request.graph_id.as_deref())?;
            graphs.retain(|graph| request.graph_id.is_some() || !graph.archived);
            let with_dangling = |graph: Record| {
                let dangling = references::dangling(bench.db, &graph.definition.document);
                (graph, dangling)
            };
            let graphs = Vec::from_iter(graphs.into_iter().map(with_dangling));
            Ok((graphs, crews::all(bench.db)?, bench.harnesses.clone()))
        });
        let (graphs, crews, harnesses) = stored.await?;
        let auditor = Auditor {
            home: self.services.home.clone(),
            env: self.services.launch_environment(call.environment(), None),
            crews,
            harnesses,
        };
        let audit = move || Audit {
            nodes: graphs
                .iter()
                .flat_map(|it| lookup::owners(&it.0))
                .map(|owner| owner.nodes.len())
                .sum(),
            problems: graphs.into_iter().flat_map(|it| auditor.flaws(&it.0, it.1)).collect(),
        };
        Ok(tokio::task::spawn_blocking(audit).await?)
    }
}

/// The node that a fault's path is in, or that its edge leaves.
fn node_at<'a>(document: &'a GraphDocument, path: &str) -> Option<&'a String> {
    let (list, rest) = path.split_once('[')?;
    let index: usize = rest.split_once(']')?.0.parse().ok()?;
    match list {
        "nodes" => Some(&document.nodes.get(index)?.name),
        "edges" => Some(&document.edges.get(index)?.from_node),
        _ => None,
    }
}

struct Auditor {
    home: Home,
    env: Environment,
    crews: Vec<Crew>,
    harnesses: Harnesses,
}

impl Auditor {
    fn flaws(&self, graph: &Record, dangling: Vec<String>) -> Vec<Flaw> {
        let (definition, mut flaws) = (&graph.definition, Vec::new());
        let mut note = |spec_id: Option<&String>, node: Option<&String>, blocking, message| {
            let (graph_id, graph, spec_id) =
                (graph.id.clone(), graph.name().into(), spec_id.cloned());
            flaws.push(Flaw { graph_id, graph, spec_id, node: node.cloned(), blocking, message });
        };
        dangling.into_iter().for_each(|message| note(None, None, false, message));
        if !definition.workdir.is_dir() {
            let folder = definition.workdir.display();
            note(None, None, true, format!("the workdir {folder} is gone; give the graph another"));
        }
        for owner in lookup::owners(graph) {
            let own = owner.spec_id.and_then(|spec_id| definition.document_for(spec_id));
            let document = own.as_ref().unwrap_or(&definition.document);
            // A graph needs no nodes of its own when its specs bring theirs.
            if document.nodes.is_empty() && !definition.overrides.is_empty() {
                continue;
            }
            let (unsound, unready) = shape::faults(document);
            for fault in unsound.into_iter().chain(unready) {
                note(
                    owner.spec_id,
                    node_at(document, &fault.path),
                    true,
                    Error::from(fault).message,
                );
            }
            for trap in templates::traps(document) {
                note(owner.spec_id, node_at(document, &trap.path), false, trap.message);
            }
            for node in owner.nodes {
                if let Some((blocking, message)) = self.prompt(node, document) {
                    note(owner.spec_id, Some(&node.name), blocking, message);
                }
            }
        }
        for post in bindings::assignments(graph, &self.crews) {
            let (name, spec_id) = (&post.name, post.spec_id.as_ref());
            let nodes = definition.nodes_for(spec_id.map_or("", |id| id));
            let node = Some(name).filter(|_| nodes.iter().any(|node| node.name == *name));
            if let (Some(crew), None) = (&post.crew, post.crew_version) {
                let message = format!("`{name}` is bound to the missing crew `{crew}`; create it");
                note(spec_id, node, true, message);
            }
            unbound(name, &post.members).into_iter().for_each(|it| note(spec_id, node, true, it));
            let choices = choices(&post.members);
            let refusals = choices.iter().filter_map(|(platform, model)| {
                let profile = self.harnesses.headless(platform, *model);
                profile.and_then(|it| it.program(&self.env, graph.folder())).err()
            });
            let mut refusals = Vec::from_iter(refusals.map(|why| format!("`{name}`: {why}")));
            let nobody_left = refusals.len() == choices.len();
            refusals.dedup();
            refusals.into_iter().for_each(|refusal| note(spec_id, node, nobody_left, refusal));
        }
        flaws
    }

    /// What is amiss with the prompt that a node will get, and whether that stops it.
    fn prompt(&self, node: &NodeDocument, document: &GraphDocument) -> Option<(bool, String)> {
        let text = |key: &str| node.config.get(key).and_then(Value::as_str);
        let name = &node.name;
        match (text("prompt_template"), text("prompt_preset")) {
            (Some(_), Some(preset)) => Some((
                false,
                format!("`{name}` has a prompt_template, so its preset `{preset}` is never read"),
            )),
            (None, Some(preset)) => {
                let is_node = |name: &str| document.nodes.iter().any(|node| node.name == name);
                let place = format!("the preset `{preset}`");
                let checked = presets::read(&self.home, preset).and_then(|text| {
                    Ok(shape::check_prompt(&place, &Template::parse(&text), is_node)?)
                });
                checked.err().map(|fault| (true, format!("`{name}`: {fault:#}")))
            }
            (None, None) if node.kind == NodeKind::Agent => Some((
                false,
                format!("`{name}` has no prompt, so it gets only the spec and the feedback"),
            )),
            _ => None,
        }
    }
}
