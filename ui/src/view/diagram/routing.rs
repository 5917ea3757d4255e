//! Decides how a graph's edges are drawn, for nodes that stand in a row.

use std::collections::{BTreeMap, BTreeSet};

use canopy_protocol::graph::{Condition, GraphDocument, NodeDocument};

/// Nodes are named by their place in the row.
#[derive(Debug)]
pub struct Routing<'a> {
    pub nodes: Vec<&'a NodeDocument>,
    /// The nodes with a straight arrow to the next.
    pub arrows: BTreeSet<usize>,
    /// The shortest first, which is the nearest to the boxes.
    pub lanes: Vec<Lane>,
}

/// A line under the boxes, shared by the edges that go to one node on the same conditions.
#[derive(Debug)]
pub struct Lane {
    pub sources: Vec<usize>,
    pub target: usize,
    pub label: String,
}

impl<'a> Routing<'a> {
    pub fn new(document: &'a GraphDocument) -> Self {
        let mut nodes: Vec<_> = document.nodes.iter().collect();
        nodes.sort_by_key(|node| node.position);
        let place = |name: &str| nodes.iter().position(|node| node.name == name);
        let (mut arrows, mut routed) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for edge in &document.edges {
            let Some((from, to)) = place(&edge.from_node).zip(place(&edge.to_node)) else {
                continue;
            };
            match &edge.condition {
                Condition::Pass | Condition::Always if to == from + 1 => arrows.insert(from),
                condition => routed.entry((from, to)).or_default().insert(condition.as_str()),
            };
        }
        let mut shared = BTreeMap::<_, Vec<_>>::new();
        for ((from, to), conditions) in routed {
            let label = conditions.into_iter().rev().collect::<Vec<_>>().join("/");
            shared.entry((to, label)).or_default().push(from);
        }
        let mut lanes: Vec<_> = shared
            .into_iter()
            .map(|((target, label), sources)| Lane { sources, target, label })
            .collect();
        lanes.sort_by_key(|lane| {
            lane.sources.iter().map(|source| source.abs_diff(lane.target)).max()
        });
        Self { nodes, arrows, lanes }
    }

    /// Where lanes meet a node, from left to right: each lane, and whether it ends there.
    /// Deeper lanes lie further from where they lead, so that they cross no more than they must.
    pub fn ports(&self, node: usize) -> Vec<(usize, bool)> {
        let mut ports = Vec::new();
        for (index, lane) in self.lanes.iter().enumerate() {
            if lane.target == node {
                ports.push((index, true, lane.sources.iter().any(|&source| source >= node)));
            }
            if lane.sources.contains(&node) {
                ports.push((index, false, lane.target > node));
            }
        }
        ports.sort_by_key(|&(index, ends, rightward)| {
            let own = !ends && self.lanes[index].target == node;
            (rightward || own, if rightward || own { usize::MAX - index } else { index }, own)
        });
        ports.into_iter().map(|(index, ends, _)| (index, ends)).collect()
    }
}
