//! One run of a node: which it is, what it wrote, and its verdict.

use canopy_protocol::graph::{RunStatus, RunSummary};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_left, take_top};
use super::status;
use crate::state::Target;
use crate::state::graph::GraphView;
use crate::state::transcript::TranscriptLine;
use crate::text::{fit, wrap};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, mut area: Rect, graph: &str, view: &GraphView) {
    let Some(run) = view.shown_run() else {
        canvas.write(area, canvas.span(Role::Muted, "A node's output shows here once it runs."));
        return;
    };
    heading(canvas, take_top(&mut area, 1), graph, view, run);
    take_left(&mut area, 2);
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let written =
        view.transcript.lines().rev().flat_map(|line| lines(canvas, line, width).into_iter().rev());
    // Only the end is laid out: what is in view, and enough before it to scroll into.
    let newest_first: Vec<_> = verdict(canvas, run, area.width)
        .into_iter()
        .rev()
        .chain(written)
        .take(view.scroll + 3 * height)
        .collect();
    let overflow = newest_first.len().saturating_sub(height);
    canvas.frame.measures.output_overflow.insert(graph.to_owned(), overflow);
    canvas.write_lines(
        area,
        newest_first.into_iter().skip(view.scroll.min(overflow)).take(height).rev(),
    );
}

fn heading(canvas: &mut Canvas, mut row: Rect, graph: &str, view: &GraphView, run: &RunSummary) {
    // A glyph for each of the spec's runs, the one in view picked out.
    let room = usize::from(row.width / 9).max(1);
    let first = view.runs().len().saturating_sub(room).min(view.run_index().unwrap_or_default());
    for other in view.runs().iter().skip(first).take(room).rev() {
        let mark = status::of_run(other.status);
        let mut glyph = canvas.span(mark.role, format!(" {} ", mark.glyph));
        if other.id == run.id {
            glyph.style = canvas.style(Role::Selection).patch(glyph.style);
        }
        let taken = canvas.write_right(row, glyph);
        canvas.target(taken, Target::Run { graph: graph.into(), run: other.id.clone() });
        row.width -= taken.width;
    }
    let attempt = (run.iteration > 1).then(|| format!("attempt {}", run.iteration));
    let scrolled = (view.scroll > 0).then(|| format!("↑ {}", view.scroll));
    let facts =
        [attempt, run.platform.clone(), run.model.clone(), Some(canvas.elapsed(run)), scrolled];
    let facts: String = facts.into_iter().flatten().map(|fact| format!(" · {fact}")).collect();
    let title = [
        canvas.mark(status::of_run(run.status)),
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

fn verdict(canvas: &Canvas, run: &RunSummary, width: u16) -> Vec<Line<'static>> {
    let word = match run.status {
        RunStatus::Running => return Vec::new(),
        RunStatus::Waiting => "Waiting for its turn",
        RunStatus::Pass => "Passed",
        RunStatus::Fail => "Failed",
        RunStatus::Error => "No verdict",
        RunStatus::Interrupted => "Interrupted",
    };
    let text =
        run.summary.as_ref().map_or(format!("{word}."), |summary| format!("{word}: {summary}"));
    canvas.paragraphs(status::of_run(run.status).role, &text, width)
}
