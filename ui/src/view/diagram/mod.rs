//! A graph's nodes and edges: a row of boxes where that fits, and otherwise a list.

mod boxes;
mod list;
mod performer;
mod routing;
mod wires;

use canopy_protocol::graph::{Graph, GraphStatus, NodeDocument};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_top};
use super::status::{self, IDLE, Mark, PAUSED, WAITING};
use crate::state::Target;
use crate::state::graph::Spot;
use crate::state::visit::Visit;
use crate::theme::Role;
use routing::{Lane, Routing};

const MAX_TEXT_WIDTH: usize = 22;
/// Room for the longest time, so that nothing moves while a node runs.
const TIME_WIDTH: usize = 4;
const MIN_OUTPUT_HEIGHT: u16 = 6;

/// What is shown of a node.
struct Node {
    mark: Mark,
    title: Line<'static>,
    performer: Line<'static>,
    time: Span<'static>,
    /// The run that a click on it shows.
    target: Option<Target>,
}

/// Draws at the top of the area, and takes the rows that it used off it.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, graph: &Graph) {
    let routing = Routing::new(&graph.document);
    let nodes: Vec<_> = routing.nodes.iter().map(|node| describe(canvas, graph, node)).collect();
    let labels: Vec<_> =
        routing.lanes.iter().map(|lane| label(canvas, graph, &routing, lane)).collect();
    let room = Rect { height: area.height.saturating_sub(MIN_OUTPUT_HEIGHT).max(1), ..*area }
        .intersection(*area);
    let used = match boxes::place(&nodes, &routing, room) {
        Some(frames) => boxes::draw(canvas, room, &frames, nodes, &routing, labels),
        None => {
            let current =
                graph.state.current_node.as_ref().or(graph.state.runs.last().map(|run| &run.node));
            let current = routing.nodes.iter().position(|node| Some(&node.name) == current);
            list::draw(canvas, room, current.unwrap_or_default(), nodes, &routing, labels)
        }
    };
    take_top(area, used + usize::from(used > 1));
}

fn describe(canvas: &mut Canvas, graph: &Graph, node: &NodeDocument) -> Node {
    let state = &graph.state;
    let visit = Visit::to(state, &node.name);
    let hold = status::hold(state).filter(|_| state.current_node.as_ref() == Some(&node.name));
    let mark = match (hold, state.nodes.get(&node.name)) {
        (Some((mark, _)), _) => mark,
        (None, Some(&status)) => status::of_run_status(status),
        (None, None) if visit.runs.is_empty() => IDLE,
        // It is between a crash and the next try.
        (None, None) if state.status == GraphStatus::Running => WAITING,
        (None, None) => PAUSED,
    };
    let name = match mark {
        IDLE => canvas.span(Role::Muted, &node.name),
        status::DONE => canvas.span(Role::Text, &node.name),
        _ => canvas.strong(Role::Text, &node.name),
    };
    let time = visit.period().map(|period| canvas.elapsed(period)).unwrap_or_default();
    let run = visit.foremost(state).or(state.runs.iter().rfind(|run| run.node == node.name));
    Node {
        mark,
        title: vec![canvas.mark(mark), name].into(),
        performer: performer::line(canvas, state, node, visit),
        time: canvas.span(Role::Muted, time),
        target: run.map(|run| Target::InGraph(Spot::Run(run.id.clone()))),
    }
}

/// The lane that the spec has just come along stands out.
fn label(canvas: &Canvas, graph: &Graph, routing: &Routing, lane: &Lane) -> Span<'static> {
    let name = |index: usize| &routing.nodes[index].name;
    let runs = &graph.state.runs;
    let arrival = runs.len() - Visit::ending(runs).runs.len();
    let just_taken = matches!(runs.get(..=arrival), Some([.., from, to])
        if to.node == *name(lane.target) && lane.sources.iter().any(|&source| from.node == *name(source)));
    canvas.span(if just_taken { Role::Attention } else { Role::Muted }, format!(" {} ", lane.label))
}
