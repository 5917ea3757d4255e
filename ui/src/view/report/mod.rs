//! A graph's report: what is committed, what is parked and why, which limits it met, and what it cost.

mod rows;

use std::mem::discriminant;

use canopy_protocol::graph::{Fate, GraphStatus, Report, as_duration};
use canopy_protocol::layout::View;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

pub use self::rows::screenshots;
use super::canvas::Canvas;
use super::status::{DONE, FAILED, IDLE, Label, Mark, NEEDS_YOU, PAUSED, WORKING};
use crate::action::Action;
use crate::action::diff::DiffAction;
use crate::action::report::ReportAction;
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::graph::left_after_ending;
use crate::state::report::{ReportView, Row, Spot};
use crate::state::{Extent, State, Target};
use crate::text::{counted, wrap};
use crate::theme::Role;

/// Longer rows would part a name from its figures.
const WIDEST: u16 = 120;

/// What its pane and its tab are called.
pub fn label<'a>(state: &'a State, id: &str) -> Label<'a> {
    let graph = Label::of(state, &View::Graph(id.into()));
    let (about, detail) = graph.map(|graph| (graph.name.to_owned(), graph.detail)).unzip();
    Label { about, detail: detail.unwrap_or_default(), ..Label::named("report") }
}

pub fn draw(canvas: &mut Canvas, room: Rect, id: &str) {
    let mut area = room.inner(Margin::new(1, u16::from(room.height >= 26)));
    area.width = area.width.min(WIDEST);
    let Some((view, report)) = loaded(canvas, area, id) else { return };
    let mut summary = summary(canvas, report, area.width);
    summary.truncate(usize::from(area.height / 3).max(1));
    canvas.write_lines(take_top(&mut area, summary.len() + 1), summary);
    let (rows, pane) = (view.rows(), View::Report(id.into()));
    if rows.is_empty() {
        let text =
            "Once the graph runs, this tells what is committed, what is parked, and what it cost.";
        return canvas.write_lines(area, canvas.paragraphs(Role::Muted, text, area.width));
    }
    let (least, most) = (first_that_shows(canvas, area, &rows, view.cursor), view.cursor);
    let fullest = first_that_shows(canvas, area, &rows, rows.len() - 1);
    let top = canvas.state.extent(&pane).top.min(fullest).max(least).min(most);
    canvas.frame.measures.extents.insert(pane, Extent { top, overflow: fullest });
    canvas.scrollbar(area, top, fullest + usize::from(area.height));
    list(canvas, area, &rows, top, Some(view.cursor), report.is_gone());
}

/// The same rows with no cursor, for the view of a graph that has finished.
pub fn digest(canvas: &mut Canvas, area: Rect, id: &str, scroll: usize) {
    let Some((view, report)) = loaded(canvas, area, id) else { return };
    let rows = view.rows();
    let Some(last) = rows.len().checked_sub(1) else { return };
    let overflow = first_that_shows(canvas, area, &rows, last);
    let top = scroll.min(overflow);
    canvas.frame.measures.extents.insert(View::Graph(id.into()), Extent { top, overflow });
    canvas.scrollbar(area, top, overflow + usize::from(area.height));
    list(canvas, area, &rows, top, None, report.is_gone());
}

/// Says why, if the report could not be had.
fn loaded<'a>(
    canvas: &mut Canvas<'a>,
    area: Rect,
    id: &str,
) -> Option<(&'a ReportView, &'a Report)> {
    let view = canvas.state.report_views.get(id)?;
    let error = view.error.as_deref().unwrap_or_default();
    canvas.write_lines(area, canvas.paragraphs(Role::Failed, error, area.width));
    Some((view, view.report.as_ref()?))
}

/// What to say if the branch has gone with its work.
pub fn loss(fate: Option<&Fate>, branch: Option<&str>) -> Option<String> {
    match (fate?, branch?) {
        (Fate::Kept { .. }, _) => None,
        (Fate::Discarded { .. }, branch) => Some(format!("The work on {branch} was discarded.")),
        (Fate::Deleted { restore }, branch) => {
            Some(format!("{branch} was deleted with its work. To restore it: {restore}"))
        }
    }
}

fn summary(canvas: &Canvas, report: &Report, width: u16) -> Vec<Line<'static>> {
    let left = canvas.state.graph(&report.graph_id).and_then(left_after_ending);
    let (mark, word) = match report.status {
        _ if left == Some(0) => (DONE, "Finished"),
        _ if left.is_some() => (PAUSED, "Stopped"),
        _ if report.blocked => (NEEDS_YOU, "Blocked"),
        GraphStatus::Completed => (DONE, "Finished"),
        GraphStatus::Failed => (FAILED, "Failed"),
        GraphStatus::Paused => (PAUSED, "Paused"),
        GraphStatus::Running => (WORKING, "Running"),
        GraphStatus::Draft => (IDLE, "A draft"),
    };
    let branch = report.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    let done = if report.is_gone() { "completed".into() } else { format!("committed{branch}") };
    let landed = format!(": {} of {} {done}", report.landed.len(), counted(report.total(), "spec"));
    let mut first = Line::from(vec![
        canvas.mark(mark),
        canvas.strong(Role::Text, word),
        canvas.span(Role::Text, landed),
    ]);
    if !report.parked.is_empty() {
        first.push_span(canvas.span(Role::Failed, format!(", {} parked", report.parked.len())));
    }
    let mut lines = wrap(&first, width.into());
    if let Some(text) = loss(report.fate.as_ref(), report.branch.as_deref()) {
        lines.extend(canvas.marked(NEEDS_YOU, NEEDS_YOU.role, &text, width));
    }
    if let Some(Fate::Discarded { .. }) = report.fate {
        let show = canvas.hint(
            Some(Context::Report),
            Action::InReport(ReportAction::DiffAll),
            "shows it   ",
        );
        let restore = canvas.hint(
            Some(Context::Diff),
            Action::InDiff(DiffAction::Restore),
            "there restores it",
        );
        lines.push(["  ".into()].into_iter().chain(show).chain(restore).collect());
    }
    let agents = report.agent_seconds();
    let facts = [
        (report.wall_seconds > 0.0).then(|| format!("ran {}", as_duration(report.wall_seconds))),
        (agents > 0.0).then(|| format!("agents {}", as_duration(agents))),
        report.spend.tokens.map(|tokens| format!("tokens {tokens}")),
        report.spend.cost(),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let blank = Mark { glyph: " ", ..IDLE };
    lines.extend(canvas.marked(blank, Role::Muted, &facts.join(" · "), width));
    let waiting = report.waiting.as_ref().map(|waiting| &waiting.reason);
    let why = report
        .blocker
        .as_ref()
        .filter(|_| left.is_none() && !report.is_gone())
        .or(waiting)
        .map_or("", String::as_str);
    lines.extend(canvas.marked(blank, mark.role, why, width));
    lines
}

fn opens_section(rows: &[Row], at: usize) -> bool {
    at.checked_sub(1).is_none_or(|before| discriminant(&rows[before]) != discriminant(&rows[at]))
}

/// The earliest row that can be the top one, with the row at `last` still wholly in view.
fn first_that_shows(canvas: &Canvas, area: Rect, rows: &[Row], last: usize) -> usize {
    let mut below = 0;
    let fitting = (0..=last).rev().take_while(|&at| {
        let height = 1 + rows::notes(canvas, rows[at], area.width).len();
        // The top row always has its section's heading, and no blank line.
        let fits = below + height < area.height.into();
        below += height + 2 * usize::from(opens_section(rows, at));
        fits
    });
    fitting.last().unwrap_or(last)
}

fn list(
    canvas: &mut Canvas,
    mut area: Rect,
    rows: &[Row],
    top: usize,
    cursor: Option<usize>,
    is_gone: bool,
) {
    for (at, &row) in rows.iter().enumerate().skip(top) {
        if at == top || opens_section(rows, at) {
            take_top(&mut area, usize::from(at != top));
            if area.height < 2 {
                return;
            }
            let heading = canvas.strong(Role::Heading, format!(" {}", rows::section(row, is_gone)));
            canvas.write(take_top(&mut area, 1), heading);
        }
        let notes = rows::notes(canvas, row, area.width);
        let mut place = take_top(&mut area, 1 + notes.len());
        if place.is_empty() {
            return;
        }
        if cursor.is_some() {
            canvas.target(place, Target::InReport(Spot(at)));
        }
        for bar in take_left(&mut place, 1).rows() {
            canvas.write(bar, canvas.cursor_bar(cursor == Some(at)));
        }
        rows::head(canvas, take_top(&mut place, 1), row, cursor == Some(at));
        take_left(&mut place, 2);
        canvas.write_lines(place, notes);
    }
}
