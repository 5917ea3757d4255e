//! One run of a node: which it is, what it wrote, and its verdict.

use canopy_protocol::graph::{Finding, Halt, RunStatus, RunSummary, Severity, SpecStatus, Spend};
use canopy_protocol::layout::View;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::graph::Shown;
use super::status::{self, DONE, FAILED};
use crate::area::{take_left, take_top};
use crate::state::graph::Spot;
use crate::state::transcript::{Outcome, Transcript, TranscriptLine};
use crate::state::visit::Visit;
use crate::state::{Extent, Target};
use crate::text::{fit, wrap};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, mut area: Rect, shown: Shown) {
    let Some(index) = shown.view.run_index() else {
        let text = match (shown.flight.spec, &shown.view.picked.node) {
            (Some(spec), _) if spec.status == SpecStatus::Pending => "This spec has not started.",
            (Some(_), Some(_)) => "This node has not run for this spec.",
            _ => "A node's output shows here once it runs.",
        };
        canvas.write(area, canvas.span(Role::Muted, text));
        return;
    };
    let mut row = take_top(&mut area, 1);
    row.width -= glyphs(canvas, row, shown.flight.runs, index);
    heading(canvas, row, shown, index);
    take_left(&mut area, 2);
    body(canvas, area, shown, index);
}

/// A glyph for each of the spec's runs, the one in view picked out. Gives the columns taken.
fn glyphs(canvas: &mut Canvas, whole: Rect, runs: &[RunSummary], index: usize) -> u16 {
    let (mut row, room) = (whole, usize::from(whole.width / 10).max(1));
    let first = runs.len().saturating_sub(room).min(index);
    for (at, run) in runs.iter().enumerate().skip(first).take(room).rev() {
        let taken =
            canvas.write_right(row, canvas.mark_among(status::of_run(run), " ", at == index));
        canvas.target(taken, Target::InGraph(Spot::Run(run.id.clone())));
        row.width -= taken.width;
    }
    whole.width - row.width
}

/// The visit that the run sums up, if it is an ensemble's result.
fn summed_up<'a>(shown: Shown<'a>, index: usize) -> Option<Visit<'a>> {
    Some(Visit::ending(&shown.flight.runs[..=index])).filter(|visit| visit.has_result())
}

pub fn heading(canvas: &mut Canvas, mut row: Rect, shown: Shown, index: usize) {
    let (run, result) = (&shown.flight.runs[index], summed_up(shown, index));
    let visit = (run.iteration > 1).then(|| format!("visit {}", run.iteration));
    let who = result.map(|_| "result".into()).or(run.agent());
    let period = result.and_then(Visit::period).unwrap_or((run.started_at, run.ended_at));
    let spend = result.map_or(run.spend, |it| {
        it.runs.iter().map(|run| run.spend).fold(Spend::default(), Spend::plus)
    });
    let facts = [visit, who, Some(canvas.elapsed(period)), spend.usage()];
    let facts: String = facts.into_iter().flatten().map(|fact| format!(" · {fact}")).collect();
    let title = [
        canvas.mark(status::of_run(run)),
        canvas.strong(Role::Text, run.name()),
        canvas.span(Role::Muted, facts),
    ];
    let taken = canvas.write(row, title.to_vec());
    take_left(&mut row, usize::from(taken.width) + 1);
    canvas.rule(Rect { width: row.width.saturating_sub(1), ..row });
}

pub fn body(canvas: &mut Canvas, area: Rect, shown: Shown, index: usize) {
    let (view, ending) = (shown.view, ending(canvas, shown, index, area.width));
    let extent =
        from_the_end(canvas, area, &view.transcript, ending, view.scroll, view.reader.is_some());
    canvas.frame.measures.extents.insert(View::Graph(shown.graph.id.clone()), extent);
}

/// A transcript and the lines that follow it, `scroll` lines back from their end.
pub fn from_the_end(
    canvas: &mut Canvas,
    mut area: Rect,
    transcript: &Transcript,
    ending: Vec<Line<'static>>,
    scroll: usize,
    in_full: bool,
) -> Extent {
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let lay_out = |line| lines(canvas, line, width, in_full).into_iter().rev();
    let written = transcript.lines().rev().flat_map(lay_out);
    // Only the end is laid out: what is in view, and enough before it to scroll into.
    let newest_first: Vec<_> =
        ending.into_iter().rev().chain(written).take(scroll + 3 * height).collect();
    let overflow = newest_first.len().saturating_sub(height);
    let back = scroll.min(overflow);
    canvas.write_lines(area, newest_first.into_iter().skip(back).take(height).rev());
    if back > 0 {
        take_top(&mut area, height.saturating_sub(1));
        canvas.write_right(area, canvas.span(Role::Selection, format!(" ↓ {back} ")));
    }
    Extent { top: overflow - back, overflow }
}

fn lines(
    canvas: &Canvas,
    line: &TranscriptLine,
    width: usize,
    in_full: bool,
) -> Vec<Line<'static>> {
    let theme = &canvas.state.options.theme;
    let line: Line = match line {
        TranscriptLine::Said(text) => canvas.span(Role::Text, text).into(),
        TranscriptLine::Error(text) => canvas.span(Role::Failed, text).into(),
        TranscriptLine::Tool { name, detail, outcome, .. } => {
            let name = canvas.strong(Role::Muted, format!("{name:6} "));
            let call = vec![name, canvas.span(Role::Muted, detail)].into();
            return tool(canvas, call, outcome.as_ref(), width, in_full);
        }
        TranscriptLine::Printed(spans) => spans
            .iter()
            .map(|span| Span::styled(&*span.content, theme.foreign(span.style)))
            .collect(),
    };
    wrap(&line, width)
}

/// What a call gave is shown if it failed, or if the run is read in full.
fn tool(
    canvas: &Canvas,
    call: Line<'static>,
    outcome: Option<&Outcome>,
    width: usize,
    in_full: bool,
) -> Vec<Line<'static>> {
    let room = width.saturating_sub(2);
    let mut lines = if in_full { wrap(&call, room) } else { vec![fit(call, room)] };
    let (Some(outcome), Some(last)) = (outcome, lines.last_mut()) else { return lines };
    let mark = if outcome.failed { FAILED } else { DONE };
    last.push_span(canvas.span(mark.role, format!(" {}", mark.glyph)));
    let said = outcome.lines.iter().filter(|_| in_full || outcome.failed);
    lines.extend(said.map(|text| {
        Line::from(vec![canvas.span(Role::Border, "  │ "), canvas.span(Role::Muted, text)])
    }));
    lines
}

/// The verdict and its findings. An ensemble's result has no output of its own, so what its
/// members said comes first.
pub fn ending(canvas: &Canvas, shown: Shown, index: usize, width: u16) -> Vec<Line<'static>> {
    let run = &shown.flight.runs[index];
    let members = summed_up(shown, index).into_iter().flat_map(Visit::members).flatten();
    let mut lines: Vec<_> = members.flat_map(|run| member(canvas, run, width)).collect();
    lines.extend(verdict(canvas, run, width));
    let findings = shown.view.detail_of(run).into_iter().flat_map(|detail| &detail.findings);
    lines.extend(findings.flat_map(|found| finding(canvas, found, width)));
    lines
}

/// A cascade's summary is its winner's name, a colon and what that said, which may be nothing.
fn summary(run: &RunSummary) -> Option<&str> {
    let summary = run.summary.as_deref()?.trim();
    Some(summary.strip_suffix(':').unwrap_or(summary)).filter(|summary| !summary.is_empty())
}

fn member(canvas: &Canvas, run: &RunSummary, width: u16) -> Vec<Line<'static>> {
    let (number, agent) = (run.member.unwrap_or_default(), run.agent().unwrap_or_default());
    let mut text = format!("[{number}] {agent}");
    text.extend(summary(run).map(|summary| format!(": {summary}")));
    canvas.marked(status::of_run(run), Role::Text, &text, width)
}

fn verdict(canvas: &Canvas, run: &RunSummary, width: u16) -> Vec<Line<'static>> {
    let word = match (run.status, run.halt) {
        (RunStatus::Running, _) => return Vec::new(),
        (RunStatus::Waiting, _) => "Waiting for its turn",
        (_, Some(Halt::Blocked)) => "Blocked",
        (_, Some(Halt::Limit)) => "Unavailable",
        (_, Some(Halt::Timeout)) => "Out of time",
        (RunStatus::Pass, _) => "Passed",
        (RunStatus::Fail, _) => "Failed",
        (RunStatus::Error, _) => "No verdict",
        (RunStatus::Interrupted, _) => "Interrupted",
    };
    let text = summary(run).map_or(format!("{word}."), |summary| format!("{word}: {summary}"));
    canvas.paragraphs(status::of_run(run).role, &text, width)
}

fn finding(canvas: &Canvas, finding: &Finding, width: u16) -> Vec<Line<'static>> {
    let role = match finding.severity {
        Severity::Blocker => Role::Failed,
        Severity::Major => Role::Attention,
        Severity::Note => Role::Muted,
    };
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = finding.file.as_ref().map(|file| format!("{file}{line}  ")).unwrap_or_default();
    let text =
        Line::from(vec![canvas.span(Role::Muted, place), canvas.span(Role::Text, &finding.text)]);
    let mut lines = wrap(&text, usize::from(width).saturating_sub(8));
    for (index, line) in lines.iter_mut().enumerate() {
        let word = if index == 0 { finding.severity.as_str() } else { "" };
        line.spans.insert(0, canvas.span(role, format!("{word:8}")));
    }
    lines
}
