//! The live view of a graph: its lanes, its nodes, a run's output, its specs, and what to do next.

mod lanes;
mod nodes;
mod outcome;
mod progress;
mod reader;
mod specs;

use canopy_protocol::graph::{Graph, GraphStatus, SpecStatus};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::status::{IDLE, Mark};
use super::{output, report};
use crate::action::Action;
use crate::action::graph::GraphAction;
use crate::area::{take_bottom, take_left, take_top};
use crate::keymap::Context;
use crate::state::graph::GraphView;
use crate::state::graph::flight::{Flight, title_of};
use crate::theme::Role;

/// From this width the specs and notes get a column of their own.
const SIDE_FROM_WIDTH: u16 = 112;
const SIDE_WIDTH: u16 = 38;
/// From this height there are blank rows between the parts.
const ROOMY_FROM_HEIGHT: u16 = 26;

/// What each part of the view draws from.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub graph: &'a Graph,
    pub view: &'a GraphView,
    pub flight: Flight<'a>,
}

impl<'a> Shown<'a> {
    fn of(view: &'a GraphView) -> Option<Self> {
        Some(Self { graph: view.graph.as_ref()?, view, flight: view.flight()? })
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, id: &str) {
    let mut area = room.inner(Margin::new(1, 0));
    let Some(view) = canvas.state.graph_views.get(id) else { return };
    let Some(shown) = Shown::of(view) else {
        let text = view.error.as_deref().unwrap_or_default();
        return canvas.write_lines(area, canvas.paragraphs(Role::Failed, text, area.width));
    };
    if let Some(open) = &view.reader {
        return reader::draw(canvas, area, shown, open.page);
    }
    let gap = usize::from(area.height >= ROOMY_FROM_HEIGHT);
    take_top(&mut area, gap);
    progress::draw(canvas, take_bottom(&mut area, 1), shown);
    take_bottom(&mut area, gap);
    let outcome = outcome::lines(canvas, shown, area.width);
    footnote(canvas, &mut area, outcome, 3);

    let state = &shown.graph.state;
    if area.width >= SIDE_FROM_WIDTH {
        let width = area.width - SIDE_WIDTH - 3;
        let main = take_left(&mut area, width.into());
        take_left(&mut area, 3);
        side(canvas, std::mem::replace(&mut area, main), shown);
    } else if view.search.is_some() {
        return specs::draw(canvas, area, shown);
    } else if state.status == GraphStatus::Running
        && state.specs.iter().all(|spec| spec.status != SpecStatus::Completed)
    {
        // Notes matter most at the start, and make way once there is work to read.
        let starting = state.specs.iter().all(|spec| spec.status == SpecStatus::Pending);
        let notes = notes(canvas, view, area.width);
        footnote(canvas, &mut area, notes, if starting { 3 } else { 9 });
    }
    if lanes::draw(canvas, &mut area, shown) {
        take_top(&mut area, gap);
    }
    nodes::draw(canvas, &mut area, shown);
    take_top(&mut area, gap);
    match view.is_summed_up() {
        true => report::digest(canvas, area, id, view.scroll),
        false => output::draw(canvas, area, shown),
    }
}

/// Puts lines at the bottom of the area, in at most one `share`th of it.
fn footnote(canvas: &mut Canvas, area: &mut Rect, mut lines: Vec<Line<'static>>, share: u16) {
    let room = usize::from(area.height / share).max(1);
    if lines.len() > room {
        let details = Action::InGraph(GraphAction::Details);
        lines.truncate(room.max(2) - 1);
        let hint = canvas.hint(Some(Context::Graph), details, "shows the rest");
        lines.push([canvas.span(Role::Muted, "  … ")].into_iter().chain(hint).collect());
    }
    if !lines.is_empty() {
        canvas.write_lines(take_bottom(area, lines.len()), lines);
        take_bottom(area, usize::from(area.height >= 14));
    }
}

fn notes(canvas: &Canvas, view: &GraphView, width: u16) -> Vec<Line<'static>> {
    let bullet = Mark { glyph: "·", ..IDLE };
    view.notes.iter().flat_map(|note| canvas.marked(bullet, Role::Muted, note, width)).collect()
}

fn side(canvas: &mut Canvas, mut area: Rect, shown: Shown) {
    let mut notes = notes(canvas, shown.view, area.width);
    notes.splice(..0, (!notes.is_empty()).then(|| canvas.strong(Role::Heading, "NOTES").into()));
    footnote(canvas, &mut area, notes, 2);
    specs::draw(canvas, area, shown);
}

/// All that the view may have had to cut short.
pub fn details(canvas: &Canvas, id: &str, width: u16) -> Vec<Line<'static>> {
    let Some(shown) = canvas.state.graph_views.get(id).and_then(Shown::of) else {
        return Vec::new();
    };
    let state = &shown.graph.state;
    let specs = state.specs.iter().flat_map(|spec| {
        let blocker = spec.blocker.as_deref().unwrap_or_default();
        let (mark, result) = specs::standing(state, spec);
        let text = format!("{}  {result}\n{blocker}", title_of(spec));
        canvas.marked(mark, Role::Text, &text, width)
    });
    let sections = [
        ("STATE", outcome::lines(canvas, shown, width)),
        ("NOTES", notes(canvas, shown.view, width)),
        ("SPECS", specs.collect()),
    ];
    let mut lines = Vec::new();
    for (title, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(canvas.strong(Role::Heading, title).into());
        lines.extend(body);
    }
    lines
}

/// As many of the items as there is room for, around one of them.
fn window<T>(items: &[T], around: usize, room: usize) -> &[T] {
    let first = around.saturating_sub(room / 2).min(items.len().saturating_sub(room));
    &items[first..items.len().min(first + room)]
}
