//! The diagram, as it stands for the spec that is shown.

use canopy_protocol::graph::{GraphStatus, NodeDocument, NodeKind, RunSummary};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::Shown;
use crate::area::take_top;
use crate::diagram::worker;
use crate::state::Target;
use crate::state::graph::Spot;
use crate::state::graph::flight::{Flight, Hold, is_busy};
use crate::state::visit::Visit;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::diagram::{self, Look, Picture, Step};
use crate::view::status::{self, IDLE, Mark, PAUSED, PENDING, WAITING};

const MIN_OUTPUT_HEIGHT: u16 = 5;

/// Draws at the top of the area, and takes the rows that it used off it.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, Shown { view, flight, .. }: Shown) {
    let Some(document) = view.document() else { return };
    let path = flight.path();
    let picture = Picture {
        document: &document,
        looks: document.nodes.iter().map(|node| look(canvas, flight, node)).collect(),
        taken: path.windows(2).map(|pair| Step { from: pair[0], to: pair[1] }).collect(),
        selected: view.picked.node.as_deref(),
        follow: path.last().copied(),
    };
    let for_output = if flight.runs.is_empty() && !view.is_summed_up() {
        2
    } else {
        MIN_OUTPUT_HEIGHT.max(area.height / 3)
    };
    let room = Rect { height: area.height.saturating_sub(for_output).max(3), ..*area };
    let used = diagram::draw(canvas, room.intersection(*area), &picture);
    take_top(area, used.into());
}

fn look(canvas: &mut Canvas, flight: Flight, node: &NodeDocument) -> Look {
    let visit = flight.visit(&node.name);
    let hold = flight.hold().filter(|_| flight.node() == Some(&node.name));
    let mark = match (hold, flight.status_at(&node.name)) {
        (Some(hold), _) => status::of_hold(hold).0,
        (None, Some(status)) => status::of_run_status(status),
        (None, None) if visit.runs.is_empty() => IDLE,
        // It is between a crash and the next try.
        (None, None) if flight.state.status == GraphStatus::Running => WAITING,
        (None, None) => PAUSED,
    };
    let time = visit.period().map(|period| canvas.elapsed(period)).unwrap_or_default();
    let lanes = &flight.state.lanes;
    let here = lanes.iter().filter(|it| is_busy(it) && it.node.as_ref() == Some(&node.name));
    Look {
        mark,
        detail: performer(canvas, node, visit, hold),
        time: canvas.span(Role::Muted, time),
        lanes: here.filter(|_| lanes.len() > 1).map(|lane| lane.number).collect(),
        target: Some(Target::InGraph(Spot::Node(node.name.clone()))),
    }
}

/// Who works at the node, and how an ensemble's members stand.
fn performer(
    canvas: &Canvas,
    node: &NodeDocument,
    visit: Visit,
    hold: Option<Hold>,
) -> Line<'static> {
    let (planned, mut members) = (worker(node), visit.members());
    if node.kind != NodeKind::Ensemble || members.is_empty() {
        let actual = visit.runs.last().and_then(|run| run.platform.clone());
        return canvas.span(Role::Muted, actual.unwrap_or(planned)).into();
    }
    let listed = node.config.get("members").and_then(|it| it.as_array()).map_or(0, Vec::len);
    members.resize(members.len().max(listed), None);
    let marks = members.into_iter().map(|run| member(run, hold));
    let mut line: Line = marks.map(|mark| canvas.span(mark.role, mark.glyph)).collect();
    // The box is as wide as the plan's words, so the name gives way to many glyphs.
    let name = canvas.span(Role::Muted, format!("{} ", planned.split(" of ").next().unwrap_or("")));
    if name.width() + line.width() <= Line::from(planned).width() {
        line.spans.insert(0, name);
    }
    line
}

fn member(run: Option<&RunSummary>, hold: Option<Hold>) -> Mark {
    match (run, hold) {
        (Some(run), _) => status::of_run(run),
        (None, Some(Hold::Waiting(_))) => WAITING,
        (None, _) => PENDING,
    }
}
