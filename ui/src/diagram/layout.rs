//! A plan in cells: a frame for each node, a line for each link, and the labels.

use std::collections::{BTreeMap, HashMap};

use canopy_protocol::graph::NodeDocument;
use unicode_width::UnicodeWidthStr;

use super::columns::{Columns, ports_of};
use super::tracks::{self, Run, Track};
use super::ways::{Route, Way};
use super::{Link, Plan, member_count, worker};
use crate::text::plain;

/// Room for the longest time, so that nothing moves while a node runs.
const TIME_WIDTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Density {
    Roomy,
    Compact,
    /// A box has one line of text.
    Tight,
}

impl Density {
    /// Between a box's border and its text.
    pub fn padding(self) -> usize {
        usize::from(self == Self::Roomy)
    }

    pub(super) fn gap(self) -> usize {
        if self == Self::Roomy { 4 } else { 2 }
    }

    fn box_height(self) -> usize {
        if self == Self::Tight { 3 } else { 4 }
    }

    pub(super) fn box_width(self, node: &NodeDocument) -> usize {
        let title = plain(&node.name).width() + 2;
        // While an ensemble runs, it shows a glyph for each member.
        let detail = worker(node).width().max(member_count(node)) + TIME_WIDTH;
        let text = match self {
            Self::Roomy => title.max(detail).min(22),
            Self::Compact => title.max(detail.min(10)).min(16),
            Self::Tight => title.min(14),
        };
        text + 2 + 2 * self.padding()
    }
}

/// `x` and `y`. A diagram can be larger than any screen, so these are not ratatui's.
pub type Point = (usize, usize);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Area {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Area {
    pub fn right(self) -> usize {
        self.x + self.width
    }

    pub fn bottom(self) -> usize {
        self.y + self.height
    }

    pub fn contains(self, (x, y): Point) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }
}

#[derive(Debug)]
pub struct Wire {
    pub from: usize,
    pub to: usize,
    /// Its corners. The first is on its source's border. The last is its arrowhead: on the top
    /// or bottom border of its target, or just left of it.
    pub points: Vec<Point>,
    pub net: usize,
    /// Where its label is, and the text. The wires of a net may have the same.
    pub label: Option<(Point, String)>,
}

#[derive(Debug)]
pub struct Layout {
    pub density: Density,
    pub width: usize,
    pub height: usize,
    pub boxes: Vec<Area>,
    /// One for each link.
    pub wires: Vec<Wire>,
}

/// Everything from top to bottom.
struct Rows {
    /// The top of each channel. The row of the same number begins where the channel ends.
    channels: Vec<usize>,
    tops: Vec<usize>,
    /// By channel and net.
    tracks: HashMap<(usize, usize), Track>,
}

impl Plan<'_> {
    pub(super) fn routed(&self) -> impl Iterator<Item = (&Link, Route)> {
        self.links.iter().zip(self.ways.iter().copied())
    }

    pub(super) fn layout(&self, density: Density) -> Layout {
        let columns = Columns::new(self, density);
        let rows = self.rows(&columns, density);
        let frame = |cell: &super::grid::Cell| Area {
            x: columns.lefts[cell.column],
            y: rows.tops[cell.row],
            width: columns.widths[cell.column],
            height: density.box_height(),
        };
        let boxes: Vec<_> = self.cells.iter().map(frame).collect();
        let wire = |(link, route)| self.wire(link, route, &boxes, &columns, &rows);
        let wires: Vec<_> = self.routed().map(wire).collect();
        let labels = wires.iter().filter_map(|wire| wire.label.as_ref());
        let ends = labels.map(|((x, _), text)| x + text.width());
        let width = ends.chain(columns.lefts.last().copied()).max().unwrap_or(0);
        Layout { density, width, height: rows.tops.last().copied().unwrap_or(0), boxes, wires }
    }

    fn rows(&self, columns: &Columns, density: Density) -> Rows {
        let count = self.cells.iter().map(|cell| cell.row + 1).max().unwrap_or(0);
        let mut runs: Vec<BTreeMap<usize, Run>> = (0..=count).map(|_| BTreeMap::new()).collect();
        let mut through = vec![Vec::new(); count + 1];
        for riser in columns.risers.values() {
            (riser.top + 1..riser.bottom).for_each(|it| through[it].push(columns.riser_x(riser)));
        }
        for (link, route) in self.routed() {
            let (from, to) = (self.cells[link.from].row, self.cells[link.to].row);
            let (start, end) = ports_of(self, link, route);
            let (start, end) =
                (start.map(|it| columns.ports[&it]), end.map(|it| columns.ports[&it]));
            let (Way::Channels { first, last, gutter }, Some(start), Some(end)) =
                (route.way, start, end)
            else {
                (from.min(to) + 1..=from.max(to)).for_each(|it| through[it].extend(start.or(end)));
                continue;
            };
            let mut stop = |channel: usize, x, goes_up, is_exit| {
                let run = runs[channel].entry(route.net).or_default();
                if goes_up { &mut run.up } else { &mut run.down }.insert(x);
                if is_exit {
                    run.exit = x;
                }
                if channel == first {
                    run.label_width = link.label.width();
                }
            };
            stop(first, start, from < first, false);
            stop(last, end, to < last, true);
            if gutter.is_some() {
                let x = columns.riser_x(&columns.risers[&route.net]);
                stop(first, x, last < first, true);
                stop(last, x, first < last, false);
            }
        }
        let mut rows = Rows { channels: Vec::new(), tops: Vec::new(), tracks: HashMap::new() };
        let mut y = 0;
        for (channel, (runs, through)) in runs.iter().zip(&through).enumerate() {
            let stacked = tracks::stack(&runs.values().collect::<Vec<_>>(), through);
            rows.channels.push(y);
            y += tracks::height(&stacked);
            rows.tops.push(y);
            y += density.box_height();
            rows.tracks.extend(runs.keys().map(|&net| (channel, net)).zip(stacked));
        }
        rows
    }

    fn wire(
        &self,
        link: &Link,
        route: Route,
        boxes: &[Area],
        columns: &Columns,
        rows: &Rows,
    ) -> Wire {
        let (from, to) = (boxes[link.from], boxes[link.to]);
        let (start, end) = ports_of(self, link, route);
        let [start, end] = [start, end].map(|port| port.map_or(0, |it| columns.ports[&it]));
        let (out, into) = ((from.right() - 1, from.y + 1), (to.x.saturating_sub(1), to.y + 1));
        let (mut text, after_source) = (link.label.clone(), (out.0 + 2, out.1));
        let (mut points, place) = match route.way {
            Way::Straight => (vec![out, into], after_source),
            Way::Rise => (vec![out, (end, out.1), (end, to.bottom() - 1)], after_source),
            Way::Drop => {
                let end = columns.label_end(self.cells[link.to].column) - columns.padding;
                let x = end - text.width();
                (vec![(start, from.bottom() - 1), (start, into.1), into], (x, into.1))
            }
            Way::Channels { first, last, gutter } => {
                let track = |channel| rows.tracks[&(channel, route.net)];
                let [y, last_y] = [first, last].map(|it| rows.channels[it] + track(it).line);
                let border = |frame: Area, y: usize| y.clamp(frame.y, frame.bottom() - 1);
                let mut points = vec![(start, border(from, y)), (start, y)];
                if gutter.is_some() {
                    let x = columns.riser_x(&columns.risers[&route.net]);
                    points.extend([(x, y), (x, last_y)]);
                }
                points.extend([(end, last_y), (end, border(to, last_y))]);
                let Track { label_x, is_padded, .. } = track(first);
                if is_padded {
                    text = format!(" {text} ");
                }
                (points, (label_x - usize::from(is_padded), y))
            }
        };
        points.dedup();
        Wire {
            from: link.from,
            to: link.to,
            points,
            net: route.net,
            label: (!link.label.is_empty()).then_some((place, text)),
        }
    }
}
