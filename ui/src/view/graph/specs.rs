//! The list of a graph's specs.

use canopy_protocol::graph::{GraphState, SpecStatus, SpecSummary, Stage};
use ratatui::layout::Rect;

use super::{Shown, window};
use crate::area::take_top;
use crate::state::Target;
use crate::state::graph::Spot;
use crate::state::graph::flight::{Flight, Hold, lane_of, title_of};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{self, FAILED, Mark, PAUSED, WORKING};

/// A spec's mark, and a word or two on what has become of it.
pub fn standing(state: &GraphState, spec: &SpecSummary) -> (Mark, String) {
    let is_open = matches!(spec.status, SpecStatus::Running | SpecStatus::Interrupted);
    let lane = lane_of(state, &spec.id);
    let hold = lane.and_then(|lane| {
        Flight { state, spec: Some(spec), lane: Some(lane), runs: &lane.runs }.hold()
    });
    let (mark, word) = match (spec.status, hold) {
        (SpecStatus::Interrupted, None | Some(Hold::Paused)) => (PAUSED, "interrupted"),
        (_, Some(hold)) if is_open || hold == Hold::TakenOver => status::of_hold(hold),
        _ if lane.is_some_and(|lane| lane.stage == Stage::Landing) => (WORKING, "landing"),
        (SpecStatus::Failed, _) => (FAILED, if spec.parked { "parked" } else { "failed" }),
        (SpecStatus::Running, _) if spec.attempts > 0 => {
            return (WORKING, format!("try {}", spec.attempts + 1));
        }
        (status @ SpecStatus::Skipped, _) => (status::of_spec(status), "skipped"),
        (status, _) => (
            status::of_spec(status),
            spec.commit.as_deref().and_then(|it| it.get(..7)).unwrap_or(""),
        ),
    };
    (mark, word.into())
}

/// The place of the spec that is shown, or else of the last that was begun.
pub fn place(specs: &[&SpecSummary], flight: Flight) -> usize {
    let shown = flight.spec.and_then(|shown| specs.iter().position(|spec| spec.id == shown.id));
    let begun = || specs.iter().rposition(|spec| spec.status != SpecStatus::Pending);
    shown.or_else(begun).unwrap_or_default()
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, Shown { view, flight, .. }: Shown) {
    let specs = view.listed_specs();
    let count =
        view.search.as_ref().map(|_| format!("{} of {}", specs.len(), flight.state.specs.len()));
    let heading = canvas.strong(Role::Heading, " SPECS");
    canvas.write_ends(
        take_top(&mut area, 1),
        heading,
        canvas.span(Role::Muted, count.unwrap_or_default()),
    );
    for (row, spec) in area.rows().zip(window(&specs, place(&specs, flight), area.height.into())) {
        let is_shown = flight.spec.is_some_and(|shown| shown.id == spec.id);
        let name = match spec.status {
            _ if is_shown => canvas.strong(Role::Text, title_of(spec)),
            SpecStatus::Pending | SpecStatus::Skipped => canvas.span(Role::Muted, title_of(spec)),
            _ => canvas.span(Role::Text, title_of(spec)),
        };
        let (mark, word) = standing(flight.state, spec);
        let left = vec![canvas.cursor_bar(is_shown), canvas.mark(mark), name];
        canvas.write_ends(row, left, canvas.span(Role::Muted, word));
        canvas.target(row, Target::InGraph(Spot::Spec(spec.id.clone())));
    }
}
