//! Draws a backlog: its queues, the specs of one, and the selected spec.

mod page;
mod rows;

use canopy_protocol::backlog::Scope;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::layout::View;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::empty::Empty;
use super::list::first_that_fits;
use super::status::{DONE, Label};
use crate::action::Action;
use crate::action::backlog::BacklogAction;
use crate::area::{take_bottom, take_left, take_top};
use crate::keymap::Context;
use crate::state::backlog::{BacklogView, Spot, scope_of};
use crate::state::{Extent, State, Target};
use crate::text::{counted, fit};
use crate::theme::Role;

/// From this width the selected spec is beside the list, and from this height below it.
const BESIDE_FROM_WIDTH: u16 = 104;
const BELOW_FROM_HEIGHT: u16 = 15;
const QUEUE_NAME_WIDTH: usize = 24;

pub fn label<'a>(state: &'a State, scope: &Scope) -> Label<'a> {
    let Some(view) = state.backlog_views.get(scope) else { return Label::named("backlog") };
    let Some(queue) = view.list().map(|list| &list.queue) else { return Label::named("backlog") };
    let mut detail = format!("{}/{}", queue.done, queue.total);
    if let Some(graph) = state.graph_of_queue(view).filter(|it| it.status == GraphStatus::Running) {
        detail = format!("run by {} · {detail}", graph.name);
    }
    Label { about: Some(queue.name.clone()), detail, ..Label::named("backlog") }
}

pub fn draw(canvas: &mut Canvas, room: Rect, scope: &Scope) {
    let (state, mut area) = (canvas.state, room.inner(Margin::new(1, 0)));
    let Some(view) = state.backlog_views.get(scope) else { return };
    if let Some(error) = &view.error {
        let mut lines = canvas.paragraphs(Role::Failed, error, area.width);
        lines.push(hint(canvas, BacklogAction::NextQueue, "lists all specs"));
        return canvas.write_lines(area, lines);
    }
    let pane = View::Backlog(scope.clone());
    let mut extent = Extent { top: state.extent(&pane).top, overflow: 0 };
    if view.reading {
        extent.overflow = page::draw(canvas, area, view);
    } else if view.window.is_some() {
        queues(canvas, take_top(&mut area, 1), view);
        if area.height >= 10 {
            take_top(&mut area, 1);
        }
        match view.total() {
            0 => empty(canvas, area, view),
            _ => {
                preview(canvas, &mut area, view);
                extent.top = rows::draw(canvas, area, view, extent.top);
            }
        }
    }
    canvas.frame.measures.extents.insert(pane, extent);
}

fn preview(canvas: &mut Canvas, area: &mut Rect, view: &BacklogView) {
    let room = if area.width >= BESIDE_FROM_WIDTH {
        let list = take_left(area, usize::from(area.width) * 11 / 20);
        let mut rest = std::mem::replace(area, list);
        take_left(&mut rest, 1);
        let rule = take_left(&mut rest, 2);
        canvas.write_lines(rule, vec![canvas.span(Role::Border, "│").into(); rule.height.into()]);
        rest
    } else if area.height >= BELOW_FROM_HEIGHT {
        let mut rest = take_bottom(area, usize::from(area.height) * 2 / 5);
        canvas.rule(take_top(&mut rest, 1));
        rest
    } else {
        return;
    };
    canvas.target(room, Target::InBacklog(Spot::Page));
    page::draw(canvas, room, view);
}

/// Queues scroll off to the left until the current one fits.
fn queues(canvas: &mut Canvas, mut row: Rect, view: &BacklogView) {
    let place = match (view.total(), view.filter.as_str()) {
        (0, "") => String::new(),
        (total, "") => format!(" {} of {total}", view.cursor + 1),
        (total, filter) => format!(" /{filter}  {}", counted(total, "spec")),
    };
    let role = if view.filter.is_empty() { Role::Muted } else { Role::Key };
    let place = fit(canvas.span(role, place).into(), usize::from(row.width / 2));
    row.width -= canvas.write_right(row, place).width;

    let mut tabs = vec![(Scope::All, " all ".to_owned(), view.list().is_none())];
    for list in view.lists() {
        let name = fit(canvas.span(Role::Text, &list.queue.name).into(), QUEUE_NAME_WIDTH);
        let left = match list.queue.total.saturating_sub(list.queue.done) {
            0 if list.queue.total > 0 => DONE.glyph.into(),
            left => left.to_string(),
        };
        let is_here = view.list().is_some_and(|here| here.queue.id == list.queue.id);
        tabs.push((scope_of(list), format!(" {name} {left} "), is_here));
    }
    let here = tabs.iter().position(|(.., is_here)| *is_here).unwrap_or_default();
    let widths = tabs.iter().map(|(_, text, _)| canvas.span(Role::Text, text).width());
    let first = first_that_fits(widths, here, row.width.into());
    for (scope, text, is_here) in tabs.drain(first..) {
        let taken =
            canvas.write(row, canvas.span(if is_here { Role::Badge } else { Role::Muted }, text));
        canvas.target(taken, Target::InBacklog(Spot::List(scope)));
        take_left(&mut row, taken.width.into());
    }
}

fn hint(canvas: &Canvas, action: BacklogAction, label: &str) -> Line<'static> {
    canvas.hint(Some(Context::Backlog), Action::InBacklog(action), label).into()
}

fn empty(canvas: &mut Canvas, area: Rect, view: &BacklogView) {
    if !view.filter.is_empty() {
        let mut lines = canvas.paragraphs(Role::Muted, "No spec matches.", area.width);
        lines.push(canvas.hint(Some(Context::Backlog), Action::Back, "shows them all").into());
        return canvas.write_lines(area, lines);
    }
    let (title, purpose) = match view.list() {
        Some(_) => {
            ("This queue is empty", "A graph takes its specs in order, and makes a commit of each.")
        }
        None => (
            "No spec yet",
            "A spec is one task for the agents. Write specs here, put them in a queue, and have a graph run it.",
        ),
    };
    let ways = [
        (BacklogAction::New, "writes a spec"),
        (BacklogAction::NewOutside, "writes one in your editor"),
        (BacklogAction::Import, "imports Markdown files or a checklist"),
        (BacklogAction::NewQueue, "makes a queue"),
    ];
    let ways = &ways.map(|(action, does)| (Action::InBacklog(action), does));
    Empty { title, purpose, ways, ..Empty::default() }.draw(canvas, area);
}
