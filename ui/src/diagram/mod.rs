//! Where a graph's boxes and wires go, from its document alone.
//!
//! `grid` gives each node a column and a row. Between the rows lie channels, and between the
//! columns gutters. `ways` says which of those each wire takes, `columns` and `tracks` give it
//! its place in them, and `layout` turns it all into cells. Nodes are named by their place in
//! the document.

mod cache;
mod columns;
mod grid;
mod layout;
#[cfg(test)]
pub mod tests;
mod tracks;
mod ways;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use canopy_protocol::graph::{Condition, GraphDocument, NodeDocument, NodeKind};

use crate::text::{fit, plain};
pub use cache::Cache;
pub use layout::{Area, Density, Layout, Point};

const LONGEST_LABEL: usize = 16;

/// All the edges from one node to another, which are drawn as one wire.
#[derive(Debug)]
struct Link {
    from: usize,
    to: usize,
    /// Empty for a plain `pass`.
    label: String,
    /// Work that goes well takes it.
    is_forward: bool,
}

/// What is the same at every density.
struct Plan<'a> {
    document: &'a GraphDocument,
    links: Vec<Link>,
    cells: Vec<grid::Cell>,
    ways: Vec<ways::Route>,
}

impl<'a> Plan<'a> {
    fn new(document: &'a GraphDocument) -> Self {
        let links = links(document);
        let cells = grid::place(document, &links);
        let ways = ways::choose(&links, &cells);
        Self { document, links, cells, ways }
    }

    /// The roomiest layout that fits. One that must scroll gives up its second lines only if
    /// that saves scrolling up and down.
    fn fitted(&self, width: usize, height: usize) -> Layout {
        let roomy = self.layout(Density::Roomy);
        if roomy.width <= width && roomy.height <= height {
            return roomy;
        }
        let compact = self.layout(Density::Compact);
        if compact.width <= width && compact.height <= height {
            return compact;
        }
        let tight = self.layout(Density::Tight);
        let is_whole = tight.width <= width && tight.height <= height;
        if is_whole || compact.height >= height { tight } else { compact }
    }
}

fn links(document: &GraphDocument) -> Vec<Link> {
    let places: HashMap<_, _> = document.nodes.iter().map(|it| &it.name).zip(0..).collect();
    let mut pairs = BTreeMap::<(usize, usize), Vec<&Condition>>::new();
    for edge in &document.edges {
        if let Some((&from, &to)) = places.get(&edge.from_node).zip(places.get(&edge.to_node)) {
            pairs.entry((from, to)).or_default().push(&edge.condition);
        }
    }
    let is_setback = |it: &Condition| matches!(it, Condition::Fail | Condition::Error);
    let link = |((from, to), mut conditions): (_, Vec<&Condition>)| {
        conditions.sort_by_key(|&it| (is_setback(it), it));
        conditions.dedup();
        let words: Vec<_> = conditions.iter().map(|it| plain(it.as_str())).collect();
        let label = if conditions == [&Condition::Pass] { String::new() } else { words.join("/") };
        let label = fit(label.into(), LONGEST_LABEL).to_string();
        Link { from, to, label, is_forward: !is_setback(conditions[0]) }
    };
    pairs.into_iter().map(link).collect()
}

/// Where a spec starts: the first node that no edge leads to, or else the first of all.
pub fn entry(document: &GraphDocument) -> Option<&str> {
    let targets: BTreeSet<_> = document.edges.iter().map(|edge| &edge.to_node).collect();
    let first = document.nodes.iter().min_by_key(|it| (targets.contains(&it.name), it.position));
    first.map(|node| node.name.as_str())
}

/// The nearest node across (`dx`) or down (`dy`), each -1, 0 or 1. Every node can be reached so.
pub fn neighbour<'a>(
    document: &'a GraphDocument,
    from: &str,
    dx: isize,
    dy: isize,
) -> Option<&'a str> {
    let cells = grid::place(document, &links(document));
    let here = cells[document.nodes.iter().position(|node| node.name == from)?];
    let ahead = cells.iter().zip(&document.nodes).filter_map(|(cell, node)| {
        let across = cell.column as isize - here.column as isize;
        let down = cell.row as isize - here.row as isize;
        let distance = (down.abs(), across.abs());
        (across * dx + down * dy > 0).then_some((distance, node.name.as_str()))
    });
    ahead.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// Who or what works at a node, in a word or three.
pub fn worker(node: &NodeDocument) -> String {
    let named = |key| node.config.get(key).and_then(|value| value.as_str());
    let program = named("command").and_then(|command| command.split_whitespace().next());
    let text = match node.kind {
        NodeKind::Commit => "git".into(),
        NodeKind::Ensemble if let Some(crew) = named("crew") => crew.into(),
        NodeKind::Ensemble => {
            let kind = named("kind").filter(|kind| *kind != "parallel").unwrap_or("panel");
            format!("{} of {}", kind.replace('_', " "), member_count(node))
        }
        kind => {
            let program = program.and_then(|path| path.rsplit('/').next());
            named("platform").or(named("crew")).or(program).unwrap_or(kind.as_str()).into()
        }
    };
    plain(&text)
}

fn member_count(node: &NodeDocument) -> usize {
    node.config.get("members").and_then(|it| it.as_array()).map_or(0, Vec::len)
}
