//! One run of a node: which it is, what it wrote, and its verdict.

use canopy_protocol::graph::{Graph, GraphState, RunStatus, RunSummary};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_left, take_top};
use super::status;
use crate::state::Target;
use crate::state::graph::{GraphView, Spot};
use crate::state::transcript::TranscriptLine;
use crate::state::visit::{Visit, reported_blocker};
use crate::text::{fit, wrap};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, mut area: Rect, graph: &Graph, view: &GraphView) {
    let Some(index) = view.run_index() else {
        canvas.write(area, canvas.span(Role::Muted, "A node's output shows here once it runs."));
        return;
    };
    let run = &view.runs()[index];
    let result = Some(Visit::ending(&view.runs()[..=index])).filter(|visit| visit.has_result());
    heading(canvas, take_top(&mut area, 1), graph, view, run, result);
    take_left(&mut area, 2);
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let written =
        view.transcript.lines().rev().flat_map(|line| lines(canvas, line, width).into_iter().rev());
    // An ensemble's result has no output of its own, so what its members said stands in.
    let members = result.into_iter().flat_map(Visit::members).flatten();
    let mut ending: Vec<_> =
        members.flat_map(|run| member(canvas, &graph.state, run, area.width)).collect();
    ending.extend(verdict(canvas, &graph.state, run, area.width));
    // Only the end is laid out: what is in view, and enough before it to scroll into.
    let newest_first: Vec<_> =
        ending.into_iter().rev().chain(written).take(view.scroll + 3 * height).collect();
    let overflow = newest_first.len().saturating_sub(height);
    canvas.frame.measures.output_overflow.insert(graph.id.clone(), overflow);
    canvas.write_lines(
        area,
        newest_first.into_iter().skip(view.scroll.min(overflow)).take(height).rev(),
    );
}

fn heading(
    canvas: &mut Canvas,
    mut row: Rect,
    graph: &Graph,
    view: &GraphView,
    run: &RunSummary,
    result: Option<Visit>,
) {
    // A glyph for each of the spec's runs, the one in view picked out.
    let room = usize::from(row.width / 9).max(1);
    let first = view.runs().len().saturating_sub(room).min(view.run_index().unwrap_or_default());
    for other in view.runs().iter().skip(first).take(room).rev() {
        let mark = status::of_run(&graph.state, other);
        let mut glyph = canvas.span(mark.role, format!(" {} ", mark.glyph));
        if other.id == run.id {
            glyph.style = canvas.style(Role::Selection).patch(glyph.style);
        }
        let taken = canvas.write_right(row, glyph);
        canvas.target(taken, Target::InGraph(Spot::Run(other.id.clone())));
        row.width -= taken.width;
    }
    let attempt = (run.iteration > 1).then(|| format!("attempt {}", run.iteration));
    let scrolled = (view.scroll > 0).then(|| format!("↑ {}", view.scroll));
    let who = result.map(|_| "result".into()).or(run.platform.clone());
    let period = result.and_then(Visit::period).unwrap_or((run.started_at, run.ended_at));
    let facts = [attempt, who, run.model.clone(), Some(canvas.elapsed(period)), scrolled];
    let facts: String = facts.into_iter().flatten().map(|fact| format!(" · {fact}")).collect();
    let title = [
        canvas.mark(status::of_run(&graph.state, run)),
        canvas.strong(Role::Text, run.name()),
        canvas.span(Role::Muted, facts),
    ];
    let taken = canvas.write(row, title.to_vec());
    let rule = "─".repeat(usize::from(row.width - taken.width).saturating_sub(2));
    take_left(&mut row, usize::from(taken.width) + 1);
    canvas.write(row, canvas.span(Role::Border, rule));
}

fn lines(canvas: &Canvas, line: &TranscriptLine, width: usize) -> Vec<Line<'static>> {
    let theme = &canvas.state.options.theme;
    let line: Line = match line {
        TranscriptLine::Said(text) => canvas.span(Role::Text, text).into(),
        TranscriptLine::Error(text) => canvas.span(Role::Failed, text).into(),
        TranscriptLine::Tool { name, detail } => {
            let spans = vec![
                canvas.strong(Role::Muted, format!("{name:6} ")),
                canvas.span(Role::Muted, detail),
            ];
            return vec![fit(spans.into(), width)];
        }
        TranscriptLine::Printed(spans) => spans
            .iter()
            .map(|span| Span::styled(&*span.content, theme.foreign(span.style)))
            .collect(),
    };
    wrap(&line, width)
}

/// A cascade's summary is its winner's name, a colon and what that said, which may be nothing.
fn summary(run: &RunSummary) -> Option<&str> {
    let summary = run.summary.as_deref()?.trim();
    Some(summary.strip_suffix(':').unwrap_or(summary)).filter(|summary| !summary.is_empty())
}

fn member(canvas: &Canvas, state: &GraphState, run: &RunSummary, width: u16) -> Vec<Line<'static>> {
    let mut text = format!("[{}] {}", run.member.unwrap_or_default(), status::worker(run));
    text.extend(summary(run).map(|summary| format!(": {summary}")));
    canvas.marked(status::of_run(state, run), Role::Text, &text, width)
}

fn verdict(
    canvas: &Canvas,
    state: &GraphState,
    run: &RunSummary,
    width: u16,
) -> Vec<Line<'static>> {
    let word = match run.status {
        RunStatus::Running => return Vec::new(),
        RunStatus::Waiting => "Waiting for its turn",
        RunStatus::Pass => "Passed",
        RunStatus::Fail if reported_blocker(state, run) => "Blocked",
        RunStatus::Fail => "Failed",
        RunStatus::Error => "No verdict",
        RunStatus::Interrupted => "Interrupted",
    };
    let text = summary(run).map_or(format!("{word}."), |summary| format!("{word}: {summary}"));
    canvas.paragraphs(status::of_run(state, run).role, &text, width)
}
