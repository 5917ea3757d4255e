//! The bottom line: a glyph for each spec, the counts, and what the launch may still take.

use canopy_protocol::graph::{GraphStatus, SpecStatus};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Shown, specs, window};
use crate::area::take_left;
use crate::state::Target;
use crate::state::graph::{Spot, outlook};
use crate::theme::Role;
use crate::view::canvas::Canvas;

pub fn draw(canvas: &mut Canvas, mut row: Rect, shown: Shown) {
    let Shown { view, flight, .. } = shown;
    let all: Vec<_> = flight.state.specs.iter().collect();
    if all.is_empty() {
        return;
    }
    let picked = flight.spec.filter(|_| !view.is_following());
    for spec in window(&all, specs::place(&all, flight), usize::from(row.width / 3)) {
        let (mark, cell) = (specs::standing(flight.state, spec).0, take_left(&mut row, 1));
        canvas.write(cell, canvas.mark_among(mark, "", picked.is_some_and(|it| it.id == spec.id)));
        canvas.target(cell, Target::InGraph(Spot::Spec(spec.id.clone())));
    }
    let count =
        |status, parked| all.iter().filter(|it| (it.status, it.parked) == (status, parked)).count();
    let done = format!("  {} of {} done", count(SpecStatus::Completed, false), all.len());
    let mut counts = Line::from(canvas.span(Role::Muted, done));
    for (parked, word) in [(true, "parked"), (false, "failed")] {
        if let failed @ 1.. = count(SpecStatus::Failed, parked) {
            counts.push_span(canvas.span(Role::Failed, format!(", {failed} {word}")));
        }
    }
    if let skipped @ 1.. = count(SpecStatus::Skipped, false) {
        counts.push_span(canvas.span(Role::Muted, format!(", {skipped} skipped")));
    }
    let taken = canvas.write(row, counts).width;
    take_left(&mut row, usize::from(taken) + 2);

    let mut line = Line::default();
    for fact in facts(canvas, shown) {
        let dot = canvas.span(Role::Muted, if line.spans.is_empty() { "" } else { " · " });
        if line.width() + dot.width() + fact.width() <= row.width.into() {
            line.extend([dot, fact]);
        }
    }
    canvas.write_right(row, line);
}

/// Those that matter most first, since the rest may not fit.
fn facts(canvas: &Canvas, Shown { flight, .. }: Shown) -> Vec<Span<'static>> {
    let state = flight.state;
    let is_over = matches!(state.status, GraphStatus::Completed | GraphStatus::Draft);
    let budgets = outlook::budgets(state, canvas.state.now, &canvas.state.zone);
    let budgets = budgets.into_iter().filter(|_| !is_over).map(|(text, is_reached)| {
        canvas.span(if is_reached { Role::Attention } else { Role::Muted }, text)
    });
    let spent = state.spend.usage().filter(|_| is_over || !state.budget.is_set());
    let lanes = (state.lanes.len() > 1).then(|| format!("{} lanes", state.lanes.len()));
    let rest = [outlook::estimate(state), lanes, spent, state.branch.clone()];
    budgets.chain(rest.into_iter().flatten().map(|text| canvas.span(Role::Muted, text))).collect()
}
