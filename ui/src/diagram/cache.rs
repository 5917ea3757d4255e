//! The last few layouts, so that a frame of a large graph costs only its drawing.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use canopy_protocol::graph::GraphDocument;

use super::{Layout, Plan, member_count, worker};

/// More than a tab has panes with a graph in them.
const KEPT: usize = 8;

#[derive(Debug, Default)]
pub struct Cache(RefCell<VecDeque<(u64, Arc<Layout>)>>);

impl Cache {
    pub fn fitted(&self, document: &GraphDocument, width: usize, height: usize) -> Arc<Layout> {
        let mut hasher = DefaultHasher::new();
        (width, height, document.nodes.len()).hash(&mut hasher);
        for node in &document.nodes {
            (&node.name, node.position, worker(node), member_count(node)).hash(&mut hasher);
        }
        for edge in &document.edges {
            (&edge.from_node, edge.condition.to_string(), &edge.to_node).hash(&mut hasher);
        }
        let (key, mut kept) = (hasher.finish(), self.0.borrow_mut());
        let found = kept.iter().position(|(it, _)| *it == key).and_then(|at| kept.remove(at));
        let layout =
            found.map_or_else(|| Plan::new(document).fitted(width, height).into(), |it| it.1);
        kept.push_front((key, Arc::clone(&layout)));
        kept.truncate(KEPT);
        layout
    }
}
