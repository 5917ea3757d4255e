//! The live view of a graph: its nodes, a run's output, its specs, and what to do next.

use canopy_protocol::graph::{Graph, GraphStatus, SpecStatus, SpecSummary};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_bottom, take_left, take_top};
use super::status::{self, DONE, FAILED, IDLE, Mark, NEEDS_YOU, PAUSED, WAITING};
use super::{diagram, output};
use crate::action::Action::InGraph;
use crate::action::graph::GraphAction;
use crate::keymap::Context;
use crate::state::graph::GraphView;
use crate::text::{counted, wrap};
use crate::theme::Role;
use crate::when;

/// From this width the specs and notes get a column of their own.
const SIDE_FROM_WIDTH: u16 = 112;
const SIDE_WIDTH: u16 = 38;

pub fn draw(canvas: &mut Canvas, room: Rect, id: &str) {
    let mut area = room.inner(Margin::new(1, 0));
    let Some(view) = canvas.state.graph_views.get(id) else { return };
    let Some(graph) = &view.graph else {
        let text = view.error.as_deref().unwrap_or_default();
        return canvas.write_lines(area, canvas.paragraphs(Role::Failed, text, area.width));
    };
    let roomy = area.height >= 30;
    take_top(&mut area, roomy.into());
    progress(canvas, take_bottom(&mut area, 1), graph);
    let gap = area.height >= 12;
    take_bottom(&mut area, gap.into());
    let outcome = outcome(canvas, view, graph, area.width);
    footnote(canvas, &mut area, outcome, 2);

    if area.width >= SIDE_FROM_WIDTH {
        let width = area.width - SIDE_WIDTH - 3;
        let main = take_left(&mut area, width.into());
        take_left(&mut area, 3);
        side(canvas, std::mem::replace(&mut area, main), view, graph);
    } else if graph.state.status == GraphStatus::Running {
        // Notes matter most at the start, and make way once there is work to read.
        let starting = graph.state.specs.iter().all(|spec| spec.status == SpecStatus::Pending);
        let notes = notes(canvas, view, area.width);
        footnote(canvas, &mut area, notes, if starting { 3 } else { 5 });
    }
    diagram::standing::draw(canvas, &mut area, graph);
    output::draw(canvas, area, graph, view);
}

/// Puts lines at the bottom of the area, in at most one `share`th of it.
fn footnote(canvas: &mut Canvas, area: &mut Rect, mut lines: Vec<Line<'static>>, share: u16) {
    let room = usize::from(area.height / share).max(1);
    if lines.len() > room {
        lines.truncate(room.max(2) - 1);
        lines.push(
            canvas
                .hint(Some(Context::Graph), InGraph(GraphAction::Details), "shows the rest")
                .into(),
        );
    }
    if !lines.is_empty() {
        canvas.write_lines(take_bottom(area, lines.len()), lines);
        take_bottom(area, 1);
    }
}

fn notes(canvas: &Canvas, view: &GraphView, width: u16) -> Vec<Line<'static>> {
    let bullet = Mark { glyph: "·", ..IDLE };
    view.notes.iter().flat_map(|note| canvas.marked(bullet, Role::Muted, note, width)).collect()
}

/// Why the graph is not running, and what can be done about it.
fn outcome(canvas: &Canvas, view: &GraphView, graph: &Graph, width: u16) -> Vec<Line<'static>> {
    let state = &graph.state;
    let commits = counted(view.commits(), "commit");
    let made =
        state.branch.as_ref().map_or(commits.clone(), |branch| format!("{commits} on {branch}"));
    let (mark, text) = match (state.status, &state.blocker) {
        (GraphStatus::Failed, Some(blocker)) => (FAILED, blocker.clone()),
        (_, Some(blocker)) => (NEEDS_YOU, blocker.clone()),
        (GraphStatus::Running, _) if let Some(waiting) = &state.waiting => (
            WAITING,
            format!(
                "Goes on by itself {}. {}",
                when::describe(waiting.until, canvas.state.now, &canvas.state.zone),
                waiting.reason
            ),
        ),
        (GraphStatus::Running, _) if let Some(node) = &state.pause_waiting_for => {
            (IDLE, format!("Pauses when {node} ends."))
        }
        (GraphStatus::Running | GraphStatus::Draft, _) => return Vec::new(),
        (GraphStatus::Completed, _) if view.landed => (DONE, format!("Landed {commits}.")),
        (GraphStatus::Completed, _) => (DONE, format!("Finished, with {made}.")),
        (GraphStatus::Failed, _) => (FAILED, format!("Failed, with {made}.")),
        (GraphStatus::Paused, _) => (PAUSED, "Paused.".into()),
    };
    let mut lines = canvas.marked(mark, mark.role, &text, width);
    let mut next = Line::default();
    if state.status == GraphStatus::Paused {
        next.extend(canvas.hint(
            Some(Context::Graph),
            InGraph(GraphAction::Continue),
            "continues   ",
        ));
    }
    if state.status != GraphStatus::Running && view.commits() > 0 && !view.landed {
        let name = shlex::try_quote(&graph.document.name).unwrap_or_default();
        next.extend(canvas.hint(
            Some(Context::Graph),
            InGraph(GraphAction::Land),
            "merges the work, as does ",
        ));
        next.push_span(canvas.span(Role::Text, format!("canopy land {name}")));
    }
    if next.width() > 0 {
        next.spans.insert(0, Span::raw("  "));
        lines.extend(wrap(&next, width.into()));
    }
    lines
}

/// The spec in flight, or else the last that was begun.
fn current_spec(graph: &Graph) -> usize {
    let specs = &graph.state.specs;
    let current =
        specs.iter().position(|spec| Some(&spec.id) == graph.state.current_spec_id.as_ref());
    current
        .or(specs.iter().rposition(|spec| spec.status != SpecStatus::Pending))
        .unwrap_or_default()
}

/// As many specs as there is room for, around the current one.
fn spec_window(graph: &Graph, room: usize) -> &[SpecSummary] {
    let specs = &graph.state.specs;
    let first = current_spec(graph).saturating_sub(room / 2).min(specs.len().saturating_sub(room));
    &specs[first..specs.len().min(first + room)]
}

fn progress(canvas: &mut Canvas, row: Rect, graph: &Graph) {
    let specs = &graph.state.specs;
    let count = |status| specs.iter().filter(|spec| spec.status == status).count();
    let marks =
        spec_window(graph, usize::from(row.width / 2)).iter().map(|spec| standing(graph, spec).0);
    let mut strip: Line = marks.map(|mark| canvas.span(mark.role, mark.glyph)).collect();
    strip.push_span(
        canvas.span(
            Role::Muted,
            format!("  {} of {} done", count(SpecStatus::Completed), specs.len()),
        ),
    );
    if let failed @ 1.. = count(SpecStatus::Failed) {
        strip.push_span(canvas.span(Role::Failed, format!(", {failed} failed")));
    }
    if let Some((mark, Some(word))) = specs.get(current_spec(graph)).map(|it| standing(graph, it)) {
        strip.push_span(canvas.span(mark.role, format!(", 1 {word}")));
    }
    let branch =
        Line::from(canvas.span(Role::Muted, graph.state.branch.as_deref().unwrap_or_default()));
    if strip.width() + 2 + branch.width() <= row.width.into() {
        canvas.write_right(row, branch);
    }
    canvas.write(row, strip);
}

fn spec_title(spec: &SpecSummary) -> String {
    spec.code.as_ref().map_or(spec.name.clone(), |code| format!("{code} {}", spec.name))
}

/// A spec's mark, with a word if it was begun and is held up.
fn standing(graph: &Graph, spec: &SpecSummary) -> (Mark, Option<&'static str>) {
    let is_current = graph.state.current_spec_id.as_ref() == Some(&spec.id);
    match (spec.status, status::hold(&graph.state).filter(|_| is_current)) {
        (SpecStatus::Interrupted, None | Some((PAUSED, _))) => (PAUSED, Some("interrupted")),
        (SpecStatus::Running | SpecStatus::Interrupted, Some((mark, word))) => (mark, Some(word)),
        (other, _) => (status::of_spec(other), None),
    }
}

fn spec_result(graph: &Graph, spec: &SpecSummary) -> String {
    match &spec.commit {
        Some(commit) => commit.chars().take(7).collect(),
        None if let (_, Some(word)) = standing(graph, spec) => word.into(),
        None if spec.status == SpecStatus::Running && spec.attempts > 0 => {
            format!("try {}", spec.attempts + 1)
        }
        None => String::new(),
    }
}

fn side(canvas: &mut Canvas, mut area: Rect, view: &GraphView, graph: &Graph) {
    canvas.write(take_top(&mut area, 1), canvas.strong(Role::Heading, "SPECS"));
    let mut notes = notes(canvas, view, area.width);
    notes.splice(..0, (!notes.is_empty()).then(|| canvas.strong(Role::Heading, "NOTES").into()));
    footnote(canvas, &mut area, notes, 2);
    for (row, spec) in area.rows().zip(spec_window(graph, area.height.into())) {
        let name = match spec.status {
            SpecStatus::Running => canvas.strong(Role::Text, spec_title(spec)),
            SpecStatus::Pending => canvas.span(Role::Muted, spec_title(spec)),
            _ => canvas.span(Role::Text, spec_title(spec)),
        };
        let result = canvas.span(Role::Muted, spec_result(graph, spec));
        canvas.write_ends(row, vec![canvas.mark(standing(graph, spec).0), name], result);
    }
}

/// All that the view may have had to cut short.
pub fn details(canvas: &Canvas, id: &str, width: u16) -> Vec<Line<'static>> {
    let Some(view) = canvas.state.graph_views.get(id) else { return Vec::new() };
    let Some(graph) = &view.graph else { return Vec::new() };
    let specs = graph.state.specs.iter().flat_map(|spec| {
        let blocker = spec.blocker.as_deref().unwrap_or_default();
        let text = format!("{}  {}\n{blocker}", spec_title(spec), spec_result(graph, spec));
        canvas.marked(standing(graph, spec).0, Role::Text, &text, width)
    });
    let sections = [
        ("STATE", outcome(canvas, view, graph, width)),
        ("NOTES", notes(canvas, view, width)),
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
