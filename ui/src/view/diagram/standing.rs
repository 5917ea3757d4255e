//! The diagram of a graph as it stands.

use canopy_protocol::graph::{Graph, GraphStatus, NodeDocument};
use ratatui::layout::Rect;

use super::{Look, Picture, Step, performer};
use crate::state::Target;
use crate::state::graph::Spot;
use crate::state::visit::Visit;
use crate::theme::Role;
use crate::view::canvas::{Canvas, take_top};
use crate::view::status::{self, IDLE, PAUSED, WAITING};

const MIN_OUTPUT_HEIGHT: u16 = 6;

/// Draws at the top of the area, and takes the rows that it used off it.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, graph: &Graph) {
    let (document, runs) = (&graph.document, &graph.state.runs);
    let looks = document.nodes.iter().map(|node| describe(canvas, graph, node)).collect();
    let steps = runs.windows(2).filter(|pair| pair[0].node != pair[1].node);
    let taken = steps.map(|pair| Step { from: &pair[0].node, to: &pair[1].node }).collect();
    let follow = graph.state.current_node.as_ref().or(runs.last().map(|run| &run.node));
    let picture =
        Picture { document, looks, taken, selected: None, follow: follow.map(|it| &**it) };
    let room = Rect { height: area.height.saturating_sub(MIN_OUTPUT_HEIGHT).max(1), ..*area };
    let used = usize::from(super::draw(canvas, room.intersection(*area), &picture));
    take_top(area, used + usize::from(used > 1));
}

fn describe(canvas: &mut Canvas, graph: &Graph, node: &NodeDocument) -> Look {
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
    let time = visit.period().map(|period| canvas.elapsed(period)).unwrap_or_default();
    let run = visit.foremost(state).or(state.runs.iter().rfind(|run| run.node == node.name));
    Look {
        mark,
        lanes: Vec::new(),
        detail: performer::line(canvas, state, node, visit),
        time: canvas.span(Role::Muted, time),
        target: run.map(|run| Target::InGraph(Spot::Run(run.id.clone()))),
    }
}
