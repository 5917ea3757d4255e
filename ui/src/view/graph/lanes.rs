//! A row for each lane of a graph that has several.

use canopy_protocol::graph::{Lane, RunStatus, Stage};
use ratatui::layout::Rect;

use super::{Shown, window};
use crate::area::{take_left, take_top};
use crate::state::Target;
use crate::state::graph::Spot;
use crate::state::graph::flight::{Flight, Hold, is_busy, title_of};
use crate::state::visit::Visit;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{self, FAILED, IDLE, Mark, WAITING, WORKING};
use crate::when;

const NODE_WIDTH: u16 = 13;
const AGENT_WIDTH: u16 = 11;
const TIME_WIDTH: u16 = 6;
const STAGE_WIDTH: u16 = 11;
/// Columns are left out until the spec's name has this much.
const LEAST_SPEC_WIDTH: u16 = 14;

/// Draws at the top of the area, takes the rows that it used off it, and tells whether it did.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, Shown { flight, .. }: Shown) -> bool {
    let lanes = &flight.state.lanes;
    if lanes.len() < 2 || !lanes.iter().any(is_busy) {
        return false;
    }
    let is_shown = |lane: &Lane| flight.lane.is_some_and(|it| it.number == lane.number);
    let here = lanes.iter().position(is_shown).unwrap_or_default();
    for lane in window(lanes, here, usize::from(area.height / 4).max(1)) {
        let row = take_top(area, 1);
        if is_busy(lane) {
            canvas.target(row, Target::InGraph(Spot::Lane(lane.number)));
        }
        let width = lanes.len().to_string().len();
        let lead = [
            canvas.cursor_bar(is_shown(lane)),
            canvas.span(Role::Muted, format!("{:width$} ", lane.number)),
        ];
        let mut rest = row;
        take_left(&mut rest, canvas.write(row, lead.to_vec()).width.into());
        match is_busy(lane) {
            true => columns(canvas, rest, Flight::in_lane(flight.state, lane), is_shown(lane)),
            false => {
                canvas.write(rest, vec![canvas.mark(IDLE), canvas.span(Role::Muted, "idle")]);
            }
        }
    }
    true
}

/// Its mark, and a word unless it is simply at work.
fn stage(canvas: &Canvas, flight: Flight) -> (Mark, String) {
    let last = Visit::ending(flight.runs).foremost();
    let (mark, word) = match flight.hold() {
        Some(Hold::Waiting(waiting)) => {
            let until = when::brief(waiting.until, canvas.state.now, &canvas.state.zone);
            return (WAITING, format!("until {until}"));
        }
        Some(hold) => status::of_hold(hold),
        None if flight.is_at(Stage::Stopped) => (FAILED, "failed"),
        None if flight.is_at(Stage::Landing) => (WORKING, "landing"),
        None if last.is_some_and(|run| run.status == RunStatus::Waiting) => (WAITING, "in line"),
        None => (WORKING, ""),
    };
    (mark, word.into())
}

fn columns(canvas: &mut Canvas, mut row: Rect, flight: Flight, is_shown: bool) {
    let (mark, word) = stage(canvas, flight);
    let visit = flight.node().map(|node| flight.visit(node)).unwrap_or_default();
    let agent = visit.foremost().and_then(|run| run.platform.as_deref()).unwrap_or_default();
    let time = visit.period().map(|period| canvas.elapsed(period)).unwrap_or_default();
    let mut columns = vec![
        (NODE_WIDTH, canvas.span(Role::Text, flight.node().unwrap_or_default())),
        (AGENT_WIDTH, canvas.span(Role::Muted, agent)),
        (TIME_WIDTH, canvas.span(Role::Muted, format!("{time:>4}"))),
        (STAGE_WIDTH, canvas.span(mark.role, word)),
    ];
    let spare =
        |columns: &[(u16, _)]| row.width.saturating_sub(columns.iter().map(|it| it.0).sum());
    // The agent goes first, then the time, then the stage.
    for _ in 1..columns.len() {
        if spare(&columns) < LEAST_SPEC_WIDTH {
            columns.remove(1);
        }
    }
    let name = match flight.spec.map(title_of) {
        Some(title) if is_shown => canvas.strong(Role::Text, title),
        Some(title) => canvas.span(Role::Text, title),
        None => canvas.span(Role::Muted, "setting up its worktree"),
    };
    let width = spare(&columns);
    let cell = Rect { width: width.saturating_sub(2), ..take_left(&mut row, width.into()) };
    canvas.write(cell, vec![canvas.mark(mark), name]);
    for (width, text) in columns {
        let cell = take_left(&mut row, width.into());
        canvas.write(Rect { width: cell.width.saturating_sub(row.width.min(1)), ..cell }, text);
    }
}
