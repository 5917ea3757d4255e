//! Everything from left to right: the widths of columns and gutters, and where upright wires are.

use std::collections::{BTreeMap, HashMap};

use unicode_width::UnicodeWidthStr;

use super::layout::Density;
use super::ways::{Route, Way};
use super::{Link, Plan};

/// The upright wires of a net meet the boxes above and below a channel at the same place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub channel: usize,
    pub column: usize,
    pub net: usize,
    /// A wire from a node to itself comes back at a second place.
    pub is_return: bool,
}

/// A net's upright wire in a gutter.
#[derive(Debug, Clone, Copy)]
pub struct Riser {
    gutter: usize,
    pub top: usize,
    pub bottom: usize,
    /// Counted from the right of the gutter.
    place: usize,
}

pub struct Columns {
    /// Each column's left edge, and at the end the whole width.
    pub lefts: Vec<usize>,
    pub widths: Vec<usize>,
    pub ports: HashMap<Port, usize>,
    pub risers: BTreeMap<usize, Riser>,
    /// How many risers stand side by side in each gutter.
    crowds: Vec<usize>,
    pub padding: usize,
}

impl Columns {
    pub(super) fn new(plan: &Plan, density: Density) -> Self {
        let count = plan.cells.iter().map(|cell| cell.column + 1).max().unwrap_or(0);
        let (rows_of_ports, risers) = (rows_of_ports(plan), risers(plan));
        let (mut widths, mut spans) = (vec![0; count], vec![1; count]);
        for (&(_, column), ports) in &rows_of_ports {
            spans[column] = spans[column].max(span(ports));
        }
        for (node, cell) in plan.document.nodes.iter().zip(&plan.cells) {
            let needed = density.box_width(node).max(spans[cell.column] + 4);
            widths[cell.column] = widths[cell.column].max(needed);
        }

        let (mut gutters, mut crowds) = (vec![density.gap(); count + 1], vec![0; count + 1]);
        (gutters[0], gutters[count]) = (0, 0);
        for (link, route) in plan.routed().filter(|(link, _)| !link.label.is_empty()) {
            let (gutter, spare) = match (route.way, plan.cells[link.to].column) {
                (Way::Straight | Way::Rise, _) => (plan.cells[link.from].column + 1, 0),
                // It can begin under the box before, to the right of all that comes out of that.
                (Way::Drop, next) => (next, (widths[next - 1] - spans[next - 1]) / 2),
                _ => continue,
            };
            let needed = link.label.width() + 2 + density.padding();
            gutters[gutter] = gutters[gutter].max(needed.saturating_sub(spare));
        }
        risers.values().for_each(|it| crowds[it.gutter] = crowds[it.gutter].max(it.place + 1));
        let (mut lefts, mut x) = (Vec::new(), 0);
        for (column, (&gutter, &crowd)) in gutters.iter().zip(&crowds).enumerate() {
            x += if crowd == 0 { gutter } else { gutter.max(2) + 2 * crowd };
            lefts.push(x);
            x += widths.get(column).unwrap_or(&0);
        }

        let mut ports = HashMap::new();
        for ((_, column), row) in rows_of_ports {
            let first = lefts[column] + widths[column] / 2 - span(&row) / 2;
            ports.extend(row.into_iter().map(|(port, offset)| (port, first + offset)));
        }
        Self { lefts, widths, ports, risers, crowds, padding: density.padding() }
    }

    pub fn riser_x(&self, riser: &Riser) -> usize {
        self.lefts[riser.gutter] - 3 - 2 * riser.place
    }

    /// Where the room for a label in a gutter ends.
    pub fn label_end(&self, gutter: usize) -> usize {
        self.lefts[gutter] - 1 - 2 * self.crowds[gutter]
    }
}

/// Where a link leaves its source, and where it enters its target, unless that is at a side.
pub(super) fn ports_of(plan: &Plan, link: &Link, route: Route) -> (Option<Port>, Option<Port>) {
    let (from, to) = (plan.cells[link.from], plan.cells[link.to]);
    let port =
        |channel, column, is_return| Some(Port { channel, column, net: route.net, is_return });
    match route.way {
        Way::Straight => (None, None),
        Way::Drop => (port(from.row + 1, from.column, false), None),
        Way::Rise => (None, port(to.row + 1, to.column, false)),
        Way::Channels { first, last, .. } => {
            (port(first, from.column, false), port(last, to.column, from == to))
        }
    }
}

/// The ports of each channel and column, from left to right, with how far each is from the first.
/// A wire that turns left is to the left of one that turns right, and the further it goes the
/// nearer it is to the middle, so they nest.
fn rows_of_ports(plan: &Plan) -> BTreeMap<(usize, usize), Vec<(Port, usize)>> {
    const ELBOW: isize = isize::MAX / 2;
    // Columns count as odd numbers here, and gutters as even ones.
    let mut spans = HashMap::<_, (isize, isize)>::new();
    let mut ports = BTreeMap::new();
    for (link, route) in plan.routed() {
        let depth = ELBOW + plan.cells[link.from].row.abs_diff(plan.cells[link.to].row) as isize;
        let (start, end) = ports_of(plan, link, route);
        for port in start.into_iter().chain(end) {
            let here = 2 * port.column as isize + 1;
            let bound = match route.way {
                Way::Drop => here + depth,
                Way::Rise => here - depth,
                Way::Channels { gutter: Some(gutter), .. } => 2 * gutter as isize,
                _ => here,
            };
            let span = spans.entry((port.net, port.channel)).or_insert((here, here));
            *span = (span.0.min(here).min(bound), span.1.max(here).max(bound));
            ports.insert(port, link.from == link.to);
        }
    }
    let mut ports: Vec<_> = ports.into_iter().collect();
    ports.sort_by_key(|&(port, is_loop)| {
        let (here, (left, right)) =
            (2 * port.column as isize + 1, spans[&(port.net, port.channel)]);
        match (here - left, right - here) {
            _ if is_loop => (3, 0),
            (reach @ 1.., 0) => (0, reach),
            (0, reach @ 1..) => (2, -reach),
            // Labels have room at the ends of the row.
            _ => (1, plan.links[port.net].label.is_empty().into()),
        }
    });
    let is_upright = |port: &Port| {
        let (link, (left, right)) = (&plan.links[port.net], spans[&(port.net, port.channel)]);
        left == right && link.from != link.to
    };
    let mut rows = BTreeMap::<_, Vec<(Port, usize)>>::new();
    for (port, _) in ports {
        let row = rows.entry((port.channel, port.column)).or_default();
        let offset = match row[..] {
            [] => 0,
            // An upright wire between two others needs room for its label.
            [_, .., (last, offset)] if is_upright(&last) => {
                offset + 2 + plan.links[last.net].label.width()
            }
            [.., (_, offset)] => offset + 2,
        };
        row.push((port, offset));
    }
    rows
}

fn span(row: &[(Port, usize)]) -> usize {
    row.last().map_or(0, |(_, offset)| offset + 1)
}

/// By net. Risers that have no channel in common share a place.
fn risers(plan: &Plan) -> BTreeMap<usize, Riser> {
    let mut risers = BTreeMap::new();
    for (_, route) in plan.routed() {
        if let Way::Channels { first, last, gutter: Some(gutter) } = route.way {
            let new = Riser { gutter, top: last, bottom: last, place: 0 };
            let riser = risers.entry(route.net).or_insert(new);
            (riser.top, riser.bottom) = (riser.top.min(first), riser.bottom.max(first));
        }
    }
    let mut downward: Vec<_> = risers.values_mut().collect();
    downward.sort_by_key(|riser| riser.top);
    let mut bottoms = HashMap::<_, Vec<_>>::new();
    for riser in downward {
        let bottoms = bottoms.entry(riser.gutter).or_default();
        riser.place = bottoms.iter().position(|&it| it < riser.top).unwrap_or(bottoms.len());
        bottoms.resize(bottoms.len().max(riser.place + 1), 0);
        bottoms[riser.place] = riser.bottom;
    }
    risers
}
