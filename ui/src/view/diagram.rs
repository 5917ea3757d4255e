//! A graph's nodes as boxes in a row. A narrow pane follows the current one.

use std::collections::BTreeMap;

use canopy_protocol::graph::{Graph, NodeDocument, RunStatus};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::{Canvas, row, take_top};
use super::routing::Routing;
use super::status::{self, IDLE, Mark};
use crate::state::Target;
use crate::theme::Role;

const BOX_HEIGHT: u16 = 4;
const MAX_NAME_WIDTH: usize = 22;
/// Room for the longest time, so that a box keeps its width while its node runs.
const TIME_WIDTH: usize = 4;
/// Larger graphs, and panes too short for boxes above some output, get one line.
const MAX_BOXES: usize = 100;
const MIN_OUTPUT_HEIGHT: usize = 5;

const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;
/// By the sides that a line leaves a cell on.
const JOINTS: [&str; 16] =
    [" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"];

/// Draws at the top of the area, and takes the rows that it used off it.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, graph: &Graph) {
    let routing = Routing::new(&graph.document);
    let height = usize::from(BOX_HEIGHT) + routing.lanes.len();
    let current =
        graph.state.current_node.as_ref().or(graph.state.runs.last().map(|run| &run.node));
    let current =
        routing.nodes.iter().position(|node| Some(&node.name) == current).unwrap_or_default();
    if routing.nodes.len() > MAX_BOXES || height + 1 + MIN_OUTPUT_HEIGHT > area.height.into() {
        return one_line(canvas, take_top(area, 1), graph, &routing, current);
    }
    let boxes = place(&routing, area.width);
    let whole = Rect::new(0, 0, boxes.last().map_or(0, |last| last.right()), height as u16);
    let mut sheet = Canvas::new(canvas.state, whole);
    for (index, (node, &frame)) in routing.nodes.iter().zip(&boxes).enumerate() {
        node_box(&mut sheet, frame, graph, node);
        if let Some(next) = boxes.get(index + 1).filter(|_| routing.arrows.contains(&index)) {
            let gap = Rect::new(frame.right(), 1, next.x - frame.right(), 1);
            let passed = graph.state.nodes.get(&node.name) == Some(&RunStatus::Pass);
            let shaft = "─".repeat(usize::from(gap.width) - 1);
            sheet.write(
                gap,
                sheet.span(if passed { Role::Done } else { Role::Border }, shaft + "▶"),
            );
        }
    }
    lanes(&mut sheet, graph, &routing, &boxes);
    let centre = boxes.get(current).map_or(0, |frame| frame.x + frame.width / 2);
    show(canvas, take_top(area, height), sheet, centre);
    take_top(area, 1);
}

fn mark(graph: &Graph, node: &NodeDocument) -> Mark {
    graph.state.nodes.get(&node.name).map_or(IDLE, |&status| status::of_run(status))
}

fn performer(node: &NodeDocument) -> &str {
    let named = |key| node.config.get(key).and_then(|value| value.as_str());
    let program = named("command").and_then(|command| command.split_whitespace().next());
    named("platform").or(program.and_then(|path| path.rsplit('/').next())).unwrap_or("git")
}

fn one_line(canvas: &mut Canvas, area: Rect, graph: &Graph, routing: &Routing, current: usize) {
    let item = |node: &&NodeDocument| {
        let name = canvas.span(Role::Text, &node.name);
        Line::from(vec![canvas.mark(mark(graph, node)), name, canvas.span(Role::Border, "  ")])
    };
    let items: Vec<_> = routing.nodes.iter().map(item).collect();
    let end_of_current: usize = items.iter().take(current + 1).map(Line::width).sum();
    let first = if end_of_current > area.width.into() { current } else { 0 };
    let mut line: Line = items.into_iter().skip(first).flatten().collect();
    line.spans.pop();
    canvas.write(area, line);
}

fn place(routing: &Routing, room: u16) -> Vec<Rect> {
    let width = |(index, node): (usize, &&NodeDocument)| {
        let name = Line::from(&*node.name).width() + 2;
        let text = name.max(Line::from(performer(node)).width() + TIME_WIDTH).min(MAX_NAME_WIDTH);
        (text + 4).max(2 * routing.ports(index).len() + 3) as u16
    };
    let widths: Vec<_> = routing.nodes.iter().enumerate().map(width).collect();
    let spare = room.saturating_sub(widths.iter().sum());
    let gap = (spare / (widths.len().max(2) as u16 - 1)).clamp(2, 6);
    let frames = widths.into_iter().scan(0, |x, width| {
        Some(Rect::new(std::mem::replace(x, *x + width + gap), 0, width, BOX_HEIGHT))
    });
    frames.collect()
}

fn node_box(sheet: &mut Canvas, frame: Rect, graph: &Graph, node: &NodeDocument) {
    let mark = mark(graph, node);
    let reached = graph.state.nodes.contains_key(&node.name);
    let (border, name) = match mark.role {
        Role::Working | Role::Failed => (mark.role, sheet.strong(Role::Text, &node.name)),
        _ => (Role::Border, sheet.span(if reached { Role::Text } else { Role::Muted }, &node.name)),
    };
    sheet.border(frame, border);
    let text = frame.inner(Margin::new(2, 1));
    sheet.write(text, vec![sheet.mark(mark), name]);
    let run = graph.state.runs.iter().rfind(|run| run.node == node.name);
    let time = run.filter(|_| reached).map(|run| sheet.elapsed(run)).unwrap_or_default();
    sheet.write_ends(
        row(text, 1),
        sheet.span(Role::Muted, performer(node)),
        sheet.span(Role::Muted, time),
    );
    if let Some(run) = run {
        sheet.target(frame, Target::Run { graph: graph.id.clone(), run: run.id.clone() });
    }
}

fn lanes(sheet: &mut Canvas, graph: &Graph, routing: &Routing, boxes: &[Rect]) {
    let mut joints = BTreeMap::<(u16, u16), usize>::new();
    let mut stops = vec![Vec::new(); routing.lanes.len()];
    for (node, frame) in boxes.iter().enumerate() {
        let ports = routing.ports(node);
        let first = frame.x + frame.width / 2 + 1 - ports.len() as u16;
        for (x, (lane, ends)) in (first..).step_by(2).zip(ports) {
            sheet.frame.buffer[(x, BOX_HEIGHT - 1)].set_symbol(if ends { "▲" } else { "┬" });
            let depth = BOX_HEIGHT + lane as u16;
            for y in BOX_HEIGHT..=depth {
                *joints.entry((x, y)).or_default() |= if y < depth { UP | DOWN } else { UP };
            }
            stops[lane].push(x);
        }
    }
    for (y, stops) in (BOX_HEIGHT..).zip(&stops) {
        for x in stops[0]..stops[stops.len() - 1] {
            *joints.entry((x, y)).or_default() |= RIGHT;
            *joints.entry((x + 1, y)).or_default() |= LEFT;
        }
    }
    for ((x, y), sides) in joints {
        sheet.write(Rect::new(x, y, 1, 1), sheet.span(Role::Border, JOINTS[sides]));
    }
    for ((y, stops), lane) in (BOX_HEIGHT..).zip(&stops).zip(&routing.lanes) {
        let name = |index: usize| &routing.nodes[index].name;
        let just_taken = matches!(&graph.state.runs[..], [.., from, to]
            if to.node == *name(lane.target) && lane.sources.iter().any(|&source| from.node == *name(source)));
        let label = sheet.span(
            if just_taken { Role::Attention } else { Role::Muted },
            format!(" {} ", lane.label),
        );
        let (width, last) = (label.width() as u16, stops[stops.len() - 1]);
        let between = stops.windows(2).find(|pair| pair[1] - pair[0] > width + 2);
        let x = between.map_or(last + 1, |pair| (pair[0] + pair[1] + 1 - width) / 2);
        sheet.write(Rect::new(x, y, width, 1).intersection(sheet.frame.buffer.area), label);
    }
}

/// Copies as much of the sheet as fits, around the column `centre`.
fn show(canvas: &mut Canvas, area: Rect, sheet: Canvas, centre: u16) {
    let (buffer, measures) = (sheet.frame.buffer, sheet.frame.measures);
    let hidden = buffer.area.width.saturating_sub(area.width);
    let window = Rect { x: centre.saturating_sub(area.width / 2).min(hidden), y: 0, ..area };
    let onto = |x: u16, y: u16| (x - window.x + area.x, y + area.y);
    for at in window.intersection(buffer.area).positions() {
        canvas.frame.buffer[onto(at.x, at.y)] = buffer[at].clone();
    }
    for (frame, target) in
        measures.targets.into_iter().filter(|(frame, _)| frame.intersects(window))
    {
        let frame = frame.intersection(window);
        let (x, y) = onto(frame.x, frame.y);
        canvas.target(Rect { x, y, ..frame }, target);
    }
    let stale_at = &mut canvas.frame.measures.stale_at;
    *stale_at = measures.stale_at.into_iter().chain(*stale_at).min();
    let edges =
        [(window.x > 0, area.x, "‹"), (window.x < hidden, area.right().saturating_sub(1), "›")];
    for (_, x, glyph) in edges.into_iter().filter(|(cut, ..)| *cut) {
        let column = Rect { x, width: 1, ..area }.intersection(area);
        canvas.clear(column);
        canvas.write(row(column, 1), canvas.strong(Role::Muted, glyph));
    }
}
