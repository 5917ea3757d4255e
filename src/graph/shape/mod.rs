//! A document that has been checked: typed nodes, and at most one way out for each result.

pub mod config;
mod markers;
mod node;
pub mod standing;
#[cfg(test)]
pub mod tests;

use std::collections::{BTreeMap, BTreeSet};

use canopy_protocol::Error;
use canopy_protocol::graph::{Condition, GraphDocument};

pub use config::{Agent, Check, Ensemble, Router, Success};
pub use markers::{OUTPUT_MARKER, check_prompt, output_target};
pub use node::Node;

use super::definition::Preparation;

const MAX_NODES: usize = 500;

#[derive(Debug, Clone, Default)]
pub struct Shape {
    nodes: BTreeMap<String, Wired>,
}

#[derive(Debug, Clone)]
struct Wired {
    node: Node,
    position: usize,
    /// An `always` edge is entered under both `Pass` and `Fail`.
    exits: BTreeMap<Condition, String>,
}

impl Shape {
    /// Refuses what is wrong however the graph is finished.
    pub fn compile(document: &GraphDocument) -> Result<Self, Error> {
        if document.nodes.len() > MAX_NODES {
            return Err(Error::too_large(format!("a graph may have {MAX_NODES} nodes; split it")));
        }
        let is_node = |name: &str| document.nodes.iter().any(|node| node.name == name);
        let mut shape = Self::default();
        for node in &document.nodes {
            let name = &node.name;
            if name.trim().is_empty() || name.contains(char::is_control) {
                return refuse(format!("{name:?} cannot name a node; use one line of text"));
            }
            let position = node.position as usize;
            let wired = Wired { node: Node::parse(node, is_node)?, position, exits: [].into() };
            if shape.nodes.insert(name.clone(), wired).is_some() {
                return refuse(format!("two nodes are named `{name}`; rename one"));
            }
        }
        for edge in &document.edges {
            shape.wire(&edge.from_node, &edge.condition, &edge.to_node)?;
        }
        standing::faults(document).into_iter().next().map_or(Ok(shape), |(_, fault)| Err(fault))
    }

    /// The preparation of a workspace, as checks that each lead to the next.
    pub fn chain(steps: &[Preparation]) -> Self {
        let nodes = steps.iter().enumerate().map(|(position, step)| {
            let node = Node::Check(Check::literal(&step.command, step.timeout));
            let next = steps.get(position + 1).map(|next| (Condition::Pass, next.name.clone()));
            (step.name.clone(), Wired { node, position, exits: next.into_iter().collect() })
        });
        Self { nodes: nodes.collect() }
    }

    fn wire(&mut self, from: &str, condition: &Condition, to: &str) -> Result<(), Error> {
        let has_target = self.nodes.contains_key(to);
        let Some(wired) = self.nodes.get_mut(from).filter(|_| has_target) else {
            let missing = if has_target { from } else { to };
            return refuse(format!(
                "the edge from `{from}` to `{to}` dangles; add a node `{missing}` or remove it"
            ));
        };
        let results = match condition {
            Condition::Always => vec![Condition::Pass, Condition::Fail],
            other => vec![other.clone()],
        };
        for result in results {
            if let Some(other) =
                wired.exits.insert(result.clone(), to.into()).filter(|other| other != to)
            {
                return refuse(format!(
                    "on {result}, `{from}` leads to both `{other}` and `{to}`; remove one edge"
                ));
            }
        }
        Ok(())
    }

    /// The node at which a spec starts. Refuses a graph that is not ready to be launched.
    pub fn entry(&self) -> Result<&str, Error> {
        let targets: BTreeSet<_> = self.nodes.values().flat_map(|n| n.exits.values()).collect();
        let sources: Vec<_> = self.nodes.keys().filter(|name| !targets.contains(name)).collect();
        let first = self.nodes.iter().min_by_key(|(_, wired)| wired.position);
        let entry = match (sources.as_slice(), first) {
            (_, None) => return refuse("the graph has no nodes; add one".into()),
            ([], Some((entry, _))) | (&[entry], _) => entry,
            ([one, other, ..], _) => {
                return refuse(format!(
                    "both `{one}` and `{other}` could be the entry; add an edge into one of them"
                ));
            }
        };
        let mut reached = BTreeSet::from([entry]);
        let mut frontier = vec![entry];
        while let Some(name) = frontier.pop() {
            frontier.extend(self.nodes[name].exits.values().filter(|next| reached.insert(next)));
        }
        match self.nodes.keys().find(|name| !reached.contains(name)) {
            Some(lost) => refuse(format!("no path leads from `{entry}` to `{lost}`; add an edge")),
            None => Ok(entry),
        }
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

fn refuse<T>(message: String) -> Result<T, Error> {
    Err(Error::bad_request(message))
}
