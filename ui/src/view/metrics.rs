//! Draws the host's gauges, and under them what each session uses.

use canopy_protocol::layout::View;
use canopy_protocol::metrics::{Gauge, Resource, SessionLoad};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::list::first_in_view;
use super::status::Label;
use crate::action::Action;
use crate::area::{take_left, take_top};
use crate::state::metrics::Spot;
use crate::state::{Extent, Target};
use crate::theme::Role;

const WIDEST: u16 = 100;
const GAUGE_NAME_WIDTH: usize = 9;
const WIDEST_BAR: u16 = 24;
/// Each with its width, and the order that a click on it chooses.
const COLUMNS: [(&str, usize, Option<Resource>); 3] = [
    ("CPU", 7, Some(Resource::Cpu)),
    ("MEMORY", 11, Some(Resource::Memory)),
    ("PROCESSES", 11, None),
];
/// A column is left out before a name gets less than this.
const NARROWEST_NAME: usize = 14;
/// The gauges give way to a heading and this many sessions.
const FEWEST_ROWS: u16 = 3;

pub fn draw(canvas: &mut Canvas, room: Rect) {
    let state = canvas.state;
    let mut area = room.inner(Margin::new(1, 0));
    area.width = area.width.min(WIDEST);
    let Some(sample) = &state.metrics.sample else {
        canvas.write(area, canvas.span(Role::Muted, "Measuring…"));
        return;
    };
    let gauges = sample.metrics.gauges();
    let count = gauges.len().min(area.height.saturating_sub(FEWEST_ROWS + 2).into());
    for (line, gauge) in take_top(&mut area, count + count.min(1)).rows().zip(&gauges[..count]) {
        draw_gauge(canvas, line, gauge);
    }

    let loads = state.loads();
    if loads.is_empty() {
        let text = "No session is running. Each that runs is listed here, with the CPU and memory \
                    of all that it started.";
        let mut lines = canvas.paragraphs(Role::Muted, text, area.width.min(72));
        lines.push(canvas.hint(None, Action::NewAgent, "starts one").into());
        return canvas.write_lines(area, lines);
    }
    draw_headings(canvas, take_top(&mut area, 1));
    let cursor = state.metrics_cursor(&loads);
    let top =
        first_in_view(state.extent(&View::Metrics).top, Some(cursor), loads.len(), area.height);
    canvas.frame.measures.extents.insert(View::Metrics, Extent { top, overflow: 0 });
    canvas.scrollbar(area, top, loads.len());
    for (line, (at, load)) in area.rows().zip(loads.iter().enumerate().skip(top)) {
        draw_session(canvas, line, load, at == cursor);
    }
}

fn draw_gauge(canvas: &mut Canvas, mut line: Rect, gauge: &Gauge) {
    let width = usize::from((line.width.saturating_sub(16) / 4).min(WIDEST_BAR));
    canvas.write(take_left(&mut line, GAUGE_NAME_WIDTH), canvas.strong(Role::Text, gauge.name));
    let bar = take_left(&mut line, width + 2 * width.min(1));
    if let Some(percent) = gauge.percent {
        let filled = (percent.clamp(0.0, 100.0) / 100.0 * width as f64).round() as usize;
        let parts = [(Role::Text, "━".repeat(filled)), (Role::Border, "─".repeat(width - filled))];
        canvas.write(bar, Vec::from(parts.map(|(role, text)| canvas.span(role, text))));
    }
    canvas.write(line, canvas.span(Role::Text, &gauge.reading));
}

/// The place of a row's name, and of each figure that fits.
fn cells(mut line: Rect) -> (Rect, Vec<Rect>) {
    let mut spare = usize::from(line.width);
    let widths = COLUMNS.iter().map_while(|(_, width, _)| {
        spare = spare.checked_sub(*width).filter(|left| *left >= NARROWEST_NAME)?;
        Some(*width)
    });
    let widths: Vec<_> = widths.collect();
    let name = take_left(&mut line, spare);
    (name, widths.into_iter().map(|width| take_left(&mut line, width)).collect())
}

fn draw_headings(canvas: &mut Canvas, line: Rect) {
    let (name, figures) = cells(line);
    canvas.write(name, canvas.strong(Role::Heading, "SESSIONS"));
    for (cell, (heading, _, resource)) in figures.into_iter().zip(COLUMNS) {
        let arrow = if resource == Some(canvas.state.metrics.order) { "↓" } else { "" };
        canvas.write_right(cell, canvas.strong(Role::Heading, format!("{arrow}{heading}")));
        if let Some(resource) = resource {
            canvas.target(cell, Target::InMetrics(Spot::Heading(resource)));
        }
    }
}

fn draw_session(canvas: &mut Canvas, line: Rect, load: &SessionLoad, is_selected: bool) {
    let Some(label) = Label::of(canvas.state, &View::Terminal(load.id.clone())) else { return };
    let selection = is_selected.then(|| canvas.style(Role::Selection));
    let styled = |span: Span<'static>| Span { style: selection.unwrap_or(span.style), ..span };
    canvas.target(line, Target::InMetrics(Spot::Session(load.id.clone())));
    if is_selected {
        canvas.tint(line, Role::Selection);
    }
    let (name, figures) = cells(line);
    let words = [
        canvas.mark(label.mark),
        canvas.span(Role::Text, label.name),
        canvas.span(Role::Muted, format!("  {}", label.brief)),
    ];
    canvas.write(name, Line::from_iter(words.map(styled)));
    for (cell, figure) in figures.into_iter().zip(load.figures()) {
        canvas.write_right(cell, styled(canvas.span(Role::Text, figure)));
    }
}
