//! A graph's nodes and edges: a row of boxes where that fits, and otherwise a list.

mod boxes;
mod list;
mod routing;
mod wires;

use canopy_protocol::graph::{Graph, NodeDocument, NodeKind};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_top};
use super::status::{self, IDLE, Mark};
use crate::state::Target;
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
    performer: Span<'static>,
    time: Span<'static>,
    /// Its latest run.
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
    let status = graph.state.nodes.get(&node.name);
    let mark = status.map_or(IDLE, |&status| status::of_run(status));
    let name = match mark.role {
        Role::Working | Role::Failed => canvas.strong(Role::Text, &node.name),
        _ => canvas.span(if status.is_some() { Role::Text } else { Role::Muted }, &node.name),
    };
    let run = graph.state.runs.iter().rfind(|run| run.node == node.name);
    let time = status.and(run).map(|run| canvas.elapsed(run)).unwrap_or_default();
    Node {
        mark,
        title: vec![canvas.mark(mark), name].into(),
        performer: canvas.span(Role::Muted, performer(node)),
        time: canvas.span(Role::Muted, time),
        target: run.map(|run| Target::Run { graph: graph.id.clone(), run: run.id.clone() }),
    }
}

fn performer(node: &NodeDocument) -> String {
    let named = |key| node.config.get(key).and_then(|value| value.as_str());
    let members = node.config.get("members").and_then(|members| members.as_array());
    let program = named("command").and_then(|command| command.split_whitespace().next());
    let own = named("platform").or(named("crew")).or(program.and_then(|it| it.rsplit('/').next()));
    match (node.kind, members) {
        (NodeKind::Commit, _) => "git".into(),
        (NodeKind::Ensemble, Some(members)) => {
            format!(
                "{} of {}",
                named("kind")
                    .filter(|kind| *kind != "parallel")
                    .unwrap_or("panel")
                    .replace('_', " "),
                members.len()
            )
        }
        (kind, _) => own.unwrap_or(kind.as_str()).into(),
    }
}

/// The lane that the spec has just come along stands out.
fn label(canvas: &Canvas, graph: &Graph, routing: &Routing, lane: &Lane) -> Span<'static> {
    let name = |index: usize| &routing.nodes[index].name;
    let just_taken = matches!(&graph.state.runs[..], [.., from, to]
        if to.node == *name(lane.target) && lane.sources.iter().any(|&source| from.node == *name(source)));
    canvas.span(if just_taken { Role::Attention } else { Role::Muted }, format!(" {} ", lane.label))
}
