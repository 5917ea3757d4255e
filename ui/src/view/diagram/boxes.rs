//! Nodes as boxes from left to right, with the edges that lead elsewhere below them.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::routing::Routing;
use super::wires::Wires;
use super::{MAX_TEXT_WIDTH, Node, TIME_WIDTH};
use crate::theme::Role;
use crate::view::canvas::{Canvas, from_cell, row, take_left};
use crate::view::status::DONE;

const HEIGHT: usize = 4;
const MIN_GAP: usize = 2;
const MAX_GAP: usize = 6;

/// The frame of each box, if they all fit.
pub fn place(nodes: &[Node], routing: &Routing, room: Rect) -> Option<Vec<Rect>> {
    let width = |(index, node): (usize, &Node)| {
        let text = node.title.width().max(node.performer.width() + TIME_WIDTH);
        (text.min(MAX_TEXT_WIDTH) + 4).max(2 * routing.ports(index).len() + 3)
    };
    let widths: Vec<_> = nodes.iter().enumerate().map(width).collect();
    let spare = usize::from(room.width).checked_sub(widths.iter().sum())?;
    let gap = spare.checked_div(nodes.len().saturating_sub(1)).unwrap_or(MAX_GAP).min(MAX_GAP);
    let mut rest = Rect { height: HEIGHT as u16, ..room };
    let frames = widths
        .into_iter()
        .map(|width| Rect { width: width as u16, ..take_left(&mut rest, width + gap) });
    (gap >= MIN_GAP && HEIGHT + routing.lanes.len() <= room.height.into()).then(|| frames.collect())
}

/// Gives how many rows it used.
pub fn draw(
    canvas: &mut Canvas,
    room: Rect,
    frames: &[Rect],
    nodes: Vec<Node>,
    routing: &Routing,
    labels: Vec<Span<'static>>,
) -> usize {
    for (index, (node, &frame)) in nodes.into_iter().zip(frames).enumerate() {
        if let Some(next) = frames.get(index + 1).filter(|_| routing.arrows.contains(&index)) {
            let gap = Rect::new(frame.right(), frame.y + 1, next.x - frame.right(), 1);
            let role = if node.mark == DONE { Role::Done } else { Role::Border };
            canvas.write(gap, canvas.span(role, "─".repeat(usize::from(gap.width) - 1) + "▶"));
        }
        node_box(canvas, frame, node);
    }
    lanes(canvas, room, frames, routing, labels);
    HEIGHT + routing.lanes.len()
}

fn node_box(canvas: &mut Canvas, frame: Rect, node: Node) {
    let lit = matches!(node.mark.role, Role::Working | Role::Failed | Role::Attention);
    canvas.border(frame, if lit { node.mark.role } else { Role::Border });
    let text = frame.inner(Margin::new(2, 1));
    canvas.write(text, node.title);
    canvas.write_ends(row(text, 1), node.performer, node.time);
    node.target.into_iter().for_each(|target| canvas.target(frame, target));
}

fn lanes(
    canvas: &mut Canvas,
    room: Rect,
    frames: &[Rect],
    routing: &Routing,
    labels: Vec<Span<'static>>,
) {
    let mut wires = Wires::default();
    let mut stops = vec![Vec::new(); routing.lanes.len()];
    for (node, frame) in frames.iter().enumerate() {
        let ports = routing.ports(node);
        let first = usize::from(frame.x - room.x + frame.width / 2) + 1 - ports.len();
        for (x, (lane, ends)) in (first..).step_by(2).zip(ports) {
            let port = from_cell(room, x, HEIGHT - 1).as_position();
            canvas.frame.buffer[port].set_symbol(if ends { "▲" } else { "┬" });
            wires.down(x, HEIGHT - 1, HEIGHT + lane);
            stops[lane].push(x);
        }
    }
    for (y, stops) in (HEIGHT..).zip(&stops) {
        wires.across(stops[0], stops[stops.len() - 1], y);
    }
    wires.draw(canvas, |x, y| if y < HEIGHT { Rect::ZERO } else { from_cell(room, x, y) });
    for ((y, stops), label) in (HEIGHT..).zip(&stops).zip(labels) {
        let x = label_start(&wires, stops, y, label.width());
        canvas.write(from_cell(room, x, y), label);
    }
}

/// On the lane if it fits there, where it hides the fewest crossings, and otherwise after it.
fn label_start(wires: &Wires, stops: &[usize], y: usize, width: usize) -> usize {
    let places = stops.windows(2).enumerate().flat_map(|(stretch, pair)| {
        let centred = (pair[0] + pair[1] + 1).saturating_sub(width) / 2;
        (pair[0] + 1..=pair[1].saturating_sub(width)).map(move |x| {
            let hidden = (x..x + width).filter(|&x| wires.goes_down(x, y)).count();
            (hidden, stretch, x.abs_diff(centred), x)
        })
    });
    places.min().map_or(stops[stops.len() - 1] + 1, |(.., x)| x)
}
