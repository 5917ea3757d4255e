//! The way that each wire takes through the grid. Channel `k` lies above row `k`, and gutter `k`
//! to the left of column `k`.

use std::collections::{BTreeMap, HashSet};

use super::Link;
use super::grid::Cell;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Way {
    /// From the right side of a box to the left side of another.
    Straight,
    /// Out of the bottom, and round one corner into a left side.
    Drop,
    /// Out of the right side, and round one corner into a bottom.
    Rise,
    /// Out of the top or bottom and into a top or bottom. Two channels are joined in a gutter.
    Channels { first: usize, last: usize, gutter: Option<usize> },
}

#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub way: Way,
    /// Wires of one net run into each other. They have the same target and label, and the net
    /// has the number of one of their links.
    pub net: usize,
}

/// Where a wire meets a box, from a channel.
struct Port {
    channel: usize,
    cell: Cell,
    /// The columns that its wire keeps within, if it stays beside this row.
    within: Option<(usize, usize)>,
}

struct Router<'a> {
    links: &'a [Link],
    cells: &'a [Cell],
    boxes: HashSet<Cell>,
    /// The rows and gutters that a wire from or to a box's side runs through.
    sides: HashSet<(usize, usize)>,
    ports: Vec<Port>,
    routes: Vec<Option<Route>>,
}

pub(super) fn choose(links: &[Link], cells: &[Cell]) -> Vec<Route> {
    let boxes = cells.iter().copied().collect();
    let routes = vec![None; links.len()];
    let mut router = Router { links, cells, boxes, sides: HashSet::new(), ports: vec![], routes };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, link) in links.iter().enumerate() {
        groups.entry((link.to, &link.label, link.from == link.to)).or_default().push(index);
    }
    let mut groups: Vec<_> = groups.into_values().collect();

    // Setbacks that share a target are better off together in a channel.
    let direct = groups.iter().filter(|group| group.len() == 1 || links[group[0]].is_forward);
    let mut direct: Vec<_> =
        direct.flat_map(|group| group.iter().map(|&it| (it, group[0]))).collect();
    direct.sort_by_key(|&(link, _)| {
        let (from, to) = router.ends(link);
        (!links[link].is_forward, from.row.abs_diff(to.row), from.column.abs_diff(to.column))
    });
    let mut rising = BTreeMap::new();
    for (link, group) in direct {
        let Some(way) = router.direct(link) else { continue };
        let net = if way == Way::Rise { *rising.entry(group).or_insert(link) } else { link };
        router.routes[link] = Some(Route { way, net });
    }

    groups.iter_mut().for_each(|group| group.retain(|&link| router.routes[link].is_none()));
    groups.retain(|group| !group.is_empty());
    // Those that have no choice of side go first, and then the short ones.
    groups.sort_by_cached_key(|group| {
        let (left, right) = router.span(group);
        (group.iter().all(|&link| router.is_level(link)), right - left)
    });
    groups.iter().for_each(|group| router.through_channels(group));
    router.routes.into_iter().flatten().collect()
}

impl Router<'_> {
    fn ends(&self, link: usize) -> (Cell, Cell) {
        (self.cells[self.links[link].from], self.cells[self.links[link].to])
    }

    fn is_level(&self, link: usize) -> bool {
        let (from, to) = self.ends(link);
        from.row == to.row
    }

    fn span(&self, group: &[usize]) -> (usize, usize) {
        let columns = group.iter().map(|&link| self.ends(link).0.column);
        let target = self.ends(group[0]).1.column;
        columns.fold((target, target), |(left, right), it| (left.min(it), right.max(it)))
    }

    /// A way to the right with one corner at most, if nothing is in it.
    fn direct(&mut self, link: usize) -> Option<Way> {
        let (from, to) = self.ends(link);
        let (way, upper) = match from.row.cmp(&to.row) {
            std::cmp::Ordering::Equal => (Way::Straight, from),
            std::cmp::Ordering::Less => (Way::Drop, from),
            std::cmp::Ordering::Greater => (Way::Rise, to),
        };
        let row = from.row.max(to.row);
        let across = (from.column + 1..to.column).map(|column| Cell { column, row });
        let down = (upper.row + 1..=row).map(|row| Cell { row, ..upper });
        let gutters = (from.column + 1..=to.column).map(|gutter| (row, gutter));
        if from.column >= to.column
            || across.chain(down).any(|cell| self.boxes.contains(&cell))
            || gutters.clone().any(|side| self.sides.contains(&side))
        {
            return None;
        }
        self.sides.extend(gutters);
        if way != Way::Straight {
            self.ports.push(Port { channel: upper.row + 1, cell: upper, within: None });
        }
        Some(way)
    }

    /// Links with one target and label form a net above the target, one below it, or both.
    fn through_channels(&mut self, group: &[usize]) {
        let target = self.ends(group[0]).1;
        let (above, below) = (target.row, target.row + 1);
        let row = |link: usize| self.ends(link).0.row;
        let level = match group.iter().find(|&&link| !self.is_level(link)) {
            _ if self.ends(group[0]).0 == target => above,
            Some(&link) if row(link) < target.row => above,
            Some(_) => below,
            None if self.crossings(group, above) < self.crossings(group, below) => above,
            None => below,
        };
        let (upper, lower): (Vec<_>, Vec<_>) = group
            .iter()
            .partition(|&&link| row(link) < target.row || self.is_level(link) && level == above);
        for (net, last) in [(upper, above), (lower, below)] {
            if !net.is_empty() {
                self.lay(&net, last);
            }
        }
    }

    fn lay(&mut self, net: &[usize], last: usize) {
        let (target, (left, right)) = (self.ends(net[0]).1, self.span(net));
        let within = net.iter().all(|&link| self.is_level(link)).then_some((left, right));
        let comes_from_right = right - target.column > target.column - left;
        let gutter = target.column + usize::from(comes_from_right || right == 0);
        self.ports.push(Port { channel: last, cell: target, within });
        for &link in net {
            let source = self.ends(link).0;
            let first = last.clamp(source.row, source.row + 1);
            let way = Way::Channels { first, last, gutter: (first != last).then_some(gutter) };
            self.routes[link] = Some(Route { way, net: net[0] });
            self.ports.push(Port { channel: first, cell: source, within });
        }
    }

    /// How many wires a net within one row would cross in a channel.
    fn crossings(&self, group: &[usize], channel: usize) -> usize {
        let (row, (left, right)) = (self.ends(group[0]).1.row, self.span(group));
        let crosses = |port: &&Port| {
            (port.channel, port.cell.row) == (channel, row)
                && (left + 1..right).contains(&port.cell.column)
                && port.within.is_none_or(|within| within.0 < left || within.1 > right)
        };
        self.ports.iter().filter(crosses).count()
    }
}
