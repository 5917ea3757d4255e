//! A column and a row for each node. The passing path is the first row, a router's other branches
//! lie below it, and a node that only a setback leads to stands under the node that has it.

use std::collections::HashSet;

use canopy_protocol::graph::GraphDocument;

use super::{Link, entry};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    pub column: usize,
    pub row: usize,
}

struct Grid<'a> {
    /// Each node's links, by the positions of the nodes that they lead to.
    exits: Vec<Vec<&'a Link>>,
    cells: Vec<Option<Cell>>,
    placed: Vec<usize>,
    /// Boxes, and the cells that the wires of a chain run through.
    taken: HashSet<Cell>,
}

pub(super) fn place(document: &GraphDocument, links: &[Link]) -> Vec<Cell> {
    let nodes = &document.nodes;
    let mut exits = vec![Vec::new(); nodes.len()];
    links.iter().for_each(|link| exits[link.from].push(link));
    exits.iter_mut().for_each(|links| links.sort_by_key(|link| nodes[link.to].position));
    let cells = vec![None; nodes.len()];
    let mut grid = Grid { exits, cells, placed: Vec::new(), taken: HashSet::new() };

    let mut roots: Vec<_> = (0..nodes.len()).collect();
    roots.sort_by_key(|&node| nodes[node].position);
    // A node that is not wired in yet counts as the entry, and should not upset the picture.
    let entry = entry(document).and_then(|name| nodes.iter().position(|node| node.name == name));
    let reach = |node| grid.reached(node, |_| true).len();
    if let Some(entry) = entry.filter(|&entry| reach(entry) >= reach(roots[0])) {
        roots.insert(0, entry);
    }
    let mut next = 0;
    for root in roots {
        grid.grow(root, Cell::default());
        while let Some(&node) = grid.placed.get(next) {
            let cell = grid.cells[node].unwrap_or_default();
            for link in grid.exits[node].clone() {
                grid.grow(link.to, Cell { row: cell.row + 1, ..cell });
            }
            next += 1;
        }
    }
    grid.cells.into_iter().flatten().collect()
}

impl Grid<'_> {
    /// The unplaced nodes that such links lead to, each before those that follow from it.
    fn reached(&self, start: usize, follows: impl Fn(&Link) -> bool) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), HashSet::from([start]));
        let mut path = vec![(start, self.exits[start].iter().rev())];
        while let Some((node, links)) = path.last_mut() {
            match links.find(|it| follows(it) && self.cells[it.to].is_none() && seen.insert(it.to))
            {
                Some(link) => path.push((link.to, self.exits[link.to].iter().rev())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Places a node at `origin` or below, with all that passing leads to from it.
    fn grow(&mut self, start: usize, origin: Cell) {
        if self.cells[start].is_some() {
            return;
        }
        let order = self.reached(start, |link| link.is_forward);
        // From here on a node is its place in the order, so a link that goes back closes a loop.
        let onward = |(at, &node): (usize, &usize)| -> Vec<usize> {
            let links = self.exits[node].iter().filter(|link| link.is_forward);
            let places = links.filter_map(|link| order.iter().position(|&it| it == link.to));
            places.filter(|&next| next > at).collect()
        };
        let onward: Vec<_> = order.iter().enumerate().map(onward).collect();
        let (mut columns, mut lengths) = (vec![origin.column; order.len()], vec![0; order.len()]);
        for (at, nexts) in onward.iter().enumerate() {
            nexts.iter().for_each(|&next| columns[next] = columns[next].max(columns[at] + 1));
        }
        for (at, nexts) in onward.iter().enumerate().rev() {
            lengths[at] = nexts.iter().map(|&next| lengths[next] + 1).max().unwrap_or(0);
        }

        let mut highest = vec![origin.row; order.len()];
        for first in 0..order.len() {
            let is_free = |at: &usize| self.cells[order[*at]].is_none();
            let longest = |&at: &usize| {
                onward[at].iter().copied().filter(is_free).rev().max_by_key(|&it| lengths[it])
            };
            let chain: Vec<_> =
                std::iter::successors(Some(first).filter(is_free), longest).collect();
            let Some(&last) = chain.last() else { continue };
            let span =
                |row| (columns[first]..=columns[last]).map(move |column| Cell { column, row });
            let mut row = highest[first];
            while span(row).any(|cell| self.taken.contains(&cell)) {
                row += 1;
            }
            self.taken.extend(span(row));
            for at in chain {
                self.cells[order[at]] = Some(Cell { column: columns[at], row });
                self.placed.push(order[at]);
                onward[at].iter().for_each(|&next| highest[next] = highest[next].max(row));
            }
        }
    }
}
