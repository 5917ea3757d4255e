//! Nodes one to a line, with the edges that lead elsewhere to their right. A list that is too
//! long for the pane follows the current node.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::routing::{Lane, Routing};
use super::wires::Wires;
use super::{MAX_TEXT_WIDTH, Node, TIME_WIDTH};
use crate::theme::Role;
use crate::view::canvas::{Canvas, from_cell, take_left};

/// Gives how many rows it used.
pub fn draw(
    canvas: &mut Canvas,
    room: Rect,
    current: usize,
    nodes: Vec<Node>,
    routing: &Routing,
    labels: Vec<Span<'static>>,
) -> usize {
    let rows = nodes.len().min(room.height.into());
    let first = current.saturating_sub(rows / 2).min(nodes.len() - rows);
    let widest = |width: fn(&Node) -> usize| {
        nodes.iter().map(width).max().unwrap_or_default().min(MAX_TEXT_WIDTH)
    };
    let (titles, facts) =
        (widest(|node| node.title.width()) + 2, widest(|node| node.performer.width()) + TIME_WIDTH);
    for (mut row, node) in room.rows().zip(nodes.into_iter().skip(first)) {
        node.target.into_iter().for_each(|target| canvas.target(row, target));
        canvas.write(take_left(&mut row, titles), node.title);
        canvas.write_ends(take_left(&mut row, facts), node.performer, node.time);
    }

    let left = titles + facts + 1;
    let cell = |x, node: usize| {
        node.checked_sub(first).map_or(Rect::ZERO, |y| from_cell(room, left + x, y))
    };
    let mut wires = Wires::default();
    // An edge from a node to itself has no length here, so only its caption shows it.
    let lanes: Vec<_> = routing.lanes.iter().filter(|lane| lane.sources != [lane.target]).collect();
    for (x, lane) in (1..).zip(&lanes) {
        for &source in &lane.sources {
            wires.across(0, x, source);
            wires.down(x, source.min(lane.target), source.max(lane.target));
        }
        wires.across(0, x, lane.target);
    }
    wires.draw(canvas, cell);
    for lane in &lanes {
        canvas.write(cell(0, lane.target), canvas.span(Role::Border, "◀"));
    }
    for node in first..first + rows {
        let place = cell(lanes.len() + 1, node);
        canvas.write(place, caption(canvas, routing, &labels, node, place.width));
    }
    rows
}

/// Lanes that share a row run into each other, so where there is room each edge names its end.
fn caption(
    canvas: &Canvas,
    routing: &Routing,
    labels: &[Span<'static>],
    node: usize,
    width: u16,
) -> Line<'static> {
    let own = routing.lanes.iter().zip(labels).filter(|(lane, _)| lane.sources.contains(&node));
    let end =
        |lane: &Lane| canvas.span(Role::Muted, format!("→ {} ", routing.nodes[lane.target].name));
    let whole: Line = own.clone().flat_map(|(lane, label)| [label.clone(), end(lane)]).collect();
    if whole.width() <= width.into() {
        whole
    } else {
        own.map(|(_, label)| label.clone()).collect()
    }
}
