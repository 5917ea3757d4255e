//! One run in full, beside the list of its spec's runs.

use canopy_protocol::graph::{RunSummary, as_duration};
use canopy_protocol::layout::View;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Shown, window};
use crate::area::{take_left, take_top};
use crate::state::graph::{PAGES, Page, Spot};
use crate::state::visit::Visit;
use crate::state::{Extent, Target};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::{output, status};
use crate::when;

const LIST_FROM_WIDTH: u16 = 72;
const LIST_WIDTH: u16 = 22;
/// With this much, the list also says who ran and what that cost.
const WIDE_LIST_FROM_WIDTH: u16 = 112;
const WIDE_LIST_WIDTH: u16 = 38;

pub fn draw(canvas: &mut Canvas, mut area: Rect, shown: Shown, page: Page) {
    let Some(index) = shown.view.run_index() else { return output::draw(canvas, area, shown) };
    if area.width >= LIST_FROM_WIDTH {
        let width = if area.width >= WIDE_LIST_FROM_WIDTH { WIDE_LIST_WIDTH } else { LIST_WIDTH };
        list(canvas, take_left(&mut area, width.into()), shown.flight.runs, index);
        take_left(&mut area, 3);
    }
    tabs(canvas, take_top(&mut area, 1), page);
    take_top(&mut area, 1);
    output::heading(canvas, take_top(&mut area, 1), shown, index);
    let run = &shown.flight.runs[index];
    let lines = match page {
        Page::Output => return output::body(canvas, area, shown, index),
        Page::Prompt => prompt(canvas, shown, run, area.width),
        Page::Verdict => verdict(canvas, shown, index, area.width),
    };
    let overflow = lines.len().saturating_sub(area.height.into());
    let top = shown.view.scroll.min(overflow);
    canvas
        .frame
        .measures
        .extents
        .insert(View::Graph(shown.graph.id.clone()), Extent { top, overflow });
    canvas.scrollbar(area, top, lines.len());
    canvas.write_lines(area, lines.into_iter().skip(top));
}

fn list(canvas: &mut Canvas, mut area: Rect, runs: &[RunSummary], index: usize) {
    canvas.write(take_top(&mut area, 1), canvas.strong(Role::Heading, " RUNS"));
    let places = Vec::from_iter(0..runs.len());
    for (row, &at) in area.rows().zip(window(&places, index, area.height.into())) {
        let (run, is_shown) = (&runs[at], at == index);
        let result = Some(Visit::ending(&runs[..=at])).filter(|visit| visit.has_result());
        let name = result.map_or(run.name(), |_| "result".into());
        let name = match is_shown {
            true => canvas.strong(Role::Text, name),
            false => canvas.span(Role::Text, name),
        };
        let period = result.and_then(Visit::period).unwrap_or((run.started_at, run.ended_at));
        let mut facts = format!("{:>4}", canvas.elapsed(period));
        if row.width >= WIDE_LIST_WIDTH {
            let (agent, cost) = (run.platform.as_deref(), run.spend.cost());
            facts =
                format!("{} {facts} {:>6}", agent.unwrap_or_default(), cost.unwrap_or_default());
        }
        let left = vec![canvas.cursor_bar(is_shown), canvas.mark(status::of_run(run)), name];
        canvas.write_ends(row, left, canvas.span(Role::Muted, facts));
        canvas.target(row, Target::InGraph(Spot::Run(run.id.clone())));
    }
}

fn tabs(canvas: &mut Canvas, mut row: Rect, current: Page) {
    for (page, name) in PAGES {
        let role = if page == current { Role::Badge } else { Role::Muted };
        let taken = canvas.write(row, canvas.span(role, format!(" {name} ")));
        canvas.target(taken, Target::InGraph(Spot::Page(page)));
        take_left(&mut row, usize::from(taken.width) + 1);
    }
}

fn prompt(canvas: &Canvas, shown: Shown, run: &RunSummary, width: u16) -> Vec<Line<'static>> {
    match shown.view.detail_of(run).map(|detail| detail.prompt.as_deref()) {
        Some(Some(prompt)) => canvas.paragraphs(Role::Text, prompt, width),
        Some(None) => canvas.paragraphs(Role::Muted, "This run was given no prompt.", width),
        None => Vec::new(),
    }
}

fn verdict(canvas: &mut Canvas, shown: Shown, index: usize, width: u16) -> Vec<Line<'static>> {
    let (state, run) = (canvas.state, &shown.flight.runs[index]);
    let mut lines = output::ending(canvas, shown, index, width);
    if lines.is_empty() {
        lines = canvas.paragraphs(Role::Muted, "It is still at work.", width);
    }
    lines.push(Line::default());
    let unsaid = || run.ended_at.and(run.platform.as_ref()).map(|it| format!("not given by {it}"));
    let facts = [
        ("Agent", run.agent()),
        ("Lane", (shown.flight.state.lanes.len() > 1).then(|| run.lane.to_string())),
        ("Started", Some(when::describe(run.started_at, state.now, &state.zone))),
        ("Time", run.ended_at.map(|_| as_duration(run.spend.seconds))),
        ("Tokens", run.spend.tokens.map(|tokens| tokens.to_string()).or_else(unsaid)),
        ("Cost", run.spend.cost().or_else(unsaid)),
        ("Run", Some(run.id.clone())),
    ];
    lines.extend(facts.into_iter().filter_map(|(label, fact)| {
        let label = canvas.span(Role::Muted, format!("{label:9}"));
        Some(Line::from(vec![label, canvas.span(Role::Text, fact?)]))
    }));
    lines
}
