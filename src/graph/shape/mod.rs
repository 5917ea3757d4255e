//! A document that has been checked: typed nodes, and at most one way out for each result.

pub mod config;
mod fault;
mod markers;
mod node;
mod rules;
pub mod standing;
#[cfg(test)]
pub mod tests;
mod traps;
mod wiring;

use std::collections::BTreeMap;

use canopy_protocol::Error;
use canopy_protocol::graph::{Condition, GraphDocument};

pub use config::{Agent, Check, Ensemble, Router, Success};
pub use fault::{Fault, decode};
pub use markers::{OUTPUT_MARKER, check_prompt, output_target, unknown_in_prompt};
pub use node::Node;
pub use rules::beyond_settings;
pub use traps::{is_dead_end, traps, warnings};
pub use wiring::too_large;

use super::definition::Preparation;
pub use crate::wording::nearest;

const MAX_NODES: usize = 500;
const MAX_EDGES: usize = 6000;

#[derive(Debug, Clone, Default)]
pub struct Shape {
    nodes: BTreeMap<String, Wired>,
}

#[derive(Debug, Clone)]
struct Wired {
    node: Node,
    /// Its place in the document.
    index: usize,
    position: usize,
    /// False only while the faults of a document are being listed.
    is_sound: bool,
    /// An `always` edge is entered under both `Pass` and `Fail`.
    exits: BTreeMap<Condition, String>,
}

impl Shape {
    /// Refuses what is wrong however the graph is finished.
    pub fn compile(document: &GraphDocument) -> Result<Self, Error> {
        if let Some(fault) = too_large(document.nodes.len(), document.edges.len()) {
            return Err(Error::too_large(fault.message));
        }
        let (shape, faults) = wiring::build(document);
        faults.into_iter().next().map_or(Ok(shape), |fault| Err(fault.into()))
    }

    /// The preparation of a workspace, as checks that each lead to the next.
    pub fn chain(steps: &[Preparation]) -> Self {
        let nodes = steps.iter().enumerate().map(|(position, step)| {
            let node = Node::Check(Check::literal(&step.command, step.timeout));
            let next = steps.get(position + 1).map(|next| (Condition::Pass, next.name.clone()));
            let exits = next.into_iter().collect();
            (step.name.clone(), Wired { node, index: position, position, is_sound: true, exits })
        });
        Self { nodes: nodes.collect() }
    }

    /// The node at which a spec starts. Refuses a graph that is not ready to be launched.
    pub fn entry(&self) -> Result<&str, Error> {
        let (entry, faults) = self.readiness();
        faults.into_iter().next().map_or(Ok(entry.unwrap_or_default()), |fault| Err(fault.into()))
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.get(name).map(|wired| &wired.node)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.nodes.iter().map(|(name, wired)| (name.as_str(), &wired.node))
    }

    /// Where a result leads. `Always` is no result.
    pub fn next(&self, from: &str, result: &Condition) -> Option<&str> {
        self.nodes.get(from)?.exits.get(result).map(String::as_str)
    }

    /// Every node that some result of `from` leads to.
    pub fn successors(&self, from: &str) -> impl Iterator<Item = &str> {
        self.nodes.get(from).into_iter().flat_map(|it| it.exits.values()).map(String::as_str)
    }

    /// Commit rights apply once any node has them.
    pub fn guards_commits(&self) -> bool {
        self.nodes().any(|(_, node)| node.may_commit())
    }
}

/// An ensemble's name, given either that or the name of its join.
pub fn without_join(name: &str) -> &str {
    name.strip_suffix(" (quorum)").unwrap_or(name)
}

/// All that `Shape::compile` refuses, and then all that `Shape::entry` does.
pub fn faults(document: &GraphDocument) -> (Vec<Fault>, Vec<Fault>) {
    if let Some(fault) = too_large(document.nodes.len(), document.edges.len()) {
        return (vec![fault], Vec::new());
    }
    let (shape, faults) = wiring::build(document);
    (faults, shape.readiness().1)
}

/// The nodes and members that need a harness, and name neither a platform nor a crew.
pub fn unbound(document: &GraphDocument) -> Vec<String> {
    let of_node = |node: &canopy_protocol::graph::NodeDocument| {
        let is_free = |agent: &Agent| agent.platform.is_none() && agent.crew.is_none();
        match Node::read(node, |_| true, &mut Vec::new()) {
            Some(Node::Ensemble(ensemble, shared)) if is_free(&shared) => (1..)
                .zip(&ensemble.members)
                .filter(|(_, member)| member.platform.is_none())
                .map(|(number, _)| format!("{} [{number}]", node.name))
                .collect(),
            Some(Node::Agent(agent)) if is_free(&agent) => vec![node.name.clone()],
            Some(Node::Router(router))
                if router.mode == config::RouterMode::Model && router.platform.is_none() =>
            {
                vec![node.name.clone()]
            }
            _ => Vec::new(),
        }
    };
    document.nodes.iter().flat_map(of_node).collect()
}
