//! A table that fits its width: wide columns wrap, and with no room for that, rows become records.

use pulldown_cmark::Alignment;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{fit, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;

const GAP: usize = 2;
/// A column that has to wrap is unreadable if it is narrower.
const NARROWEST: usize = 9;

pub type Row = Vec<Line<'static>>;

/// The first row is the header. A column of numbers goes right unless `alignments` says otherwise.
pub fn table(
    canvas: &Canvas,
    mut rows: Vec<Row>,
    alignments: &[Alignment],
    width: usize,
) -> Vec<Line<'static>> {
    let count = rows.iter().map(Vec::len).max().unwrap_or_default();
    let column = |at: usize| rows.iter().filter_map(move |row| row.get(at));
    let natural: Vec<_> =
        (0..count).map(|at| column(at).map(Line::width).fold(1, usize::max)).collect();
    let Some(widths) = share_out(&natural, width) else { return records(canvas, &rows, width) };
    let alignment = |at: usize| match alignments.get(at) {
        Some(Alignment::None) | None if column(at).skip(1).all(is_number) => Alignment::Right,
        given => given.copied().unwrap_or(Alignment::Left),
    };
    let columns: Vec<_> = widths.iter().copied().zip((0..count).map(alignment)).collect();
    for span in rows.iter_mut().take(1).flatten().flat_map(|cell| &mut cell.spans) {
        span.style = span.style.patch(Style::new().bold());
    }
    let rules: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
    let rule = Line::from(canvas.span(Role::Border, rules.join(&" ".repeat(GAP))));
    let laid: Vec<_> = rows.iter().map(|row| side_by_side(row, &columns)).collect();
    // Rows of several lines run into each other without a gap.
    let is_airy = laid.iter().skip(1).any(|row| row.len() > 1);
    let mut lines = Vec::new();
    for (index, row) in laid.into_iter().enumerate() {
        lines.extend((index > 1 && is_airy).then(Line::default));
        lines.extend(row);
        lines.extend((index == 0).then(|| rule.clone()));
    }
    lines
}

/// Narrow columns get all that they need, and the others share the rest evenly.
fn share_out(natural: &[usize], width: usize) -> Option<Vec<usize>> {
    let mut room = width.checked_sub(GAP * natural.len().saturating_sub(1))?;
    let mut order: Vec<_> = (0..natural.len()).collect();
    order.sort_by_key(|&at| natural[at]);
    let mut widths = natural.to_vec();
    for (done, at) in order.into_iter().enumerate() {
        widths[at] = natural[at].min(room / (natural.len() - done));
        room -= widths[at];
    }
    widths.iter().zip(natural).all(|(got, wanted)| got >= wanted.min(&NARROWEST)).then_some(widths)
}

fn is_number(cell: &Line) -> bool {
    cell.to_string().chars().all(|it| it.is_ascii_digit() || ".,+-%$ ".contains(it))
}

fn side_by_side(row: &Row, columns: &[(usize, Alignment)]) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = vec![Line::default()];
    let mut start = 0;
    for (cell, &(width, alignment)) in row.iter().zip(columns) {
        for (index, part) in wrap(cell, width).into_iter().enumerate() {
            lines.resize(lines.len().max(index + 1), Line::default());
            let spare = width.saturating_sub(part.width());
            let inset = match alignment {
                Alignment::Right => spare,
                Alignment::Center => spare / 2,
                Alignment::Left | Alignment::None => 0,
            };
            let padding = (start + inset).saturating_sub(lines[index].width());
            lines[index].extend([Span::raw(" ".repeat(padding))].into_iter().chain(part.spans));
        }
        start += width + GAP;
    }
    lines
}

/// Each cell on a line of its own, after its column's name.
fn records(canvas: &Canvas, rows: &[Row], width: usize) -> Vec<Line<'static>> {
    let Some((header, body)) = rows.split_first() else { return Vec::new() };
    if body.is_empty() {
        return header.iter().flat_map(|name| wrap(name, width)).collect();
    }
    let name = |cell: &Line| fit(canvas.span(Role::Muted, cell.to_string()).into(), width / 3);
    let names: Vec<_> = header.iter().map(name).collect();
    let indent = names.iter().map(Line::width).max().unwrap_or_default() + GAP;
    let mut lines = Vec::new();
    for row in body {
        lines.extend((!lines.is_empty()).then(Line::default));
        for (at, cell) in row.iter().enumerate().filter(|(_, cell)| cell.width() > 0) {
            let mut name = names.get(at).cloned();
            for part in wrap(cell, width.saturating_sub(indent)) {
                let mut line = name.take().unwrap_or_default();
                line.push_span(" ".repeat(indent - line.width()));
                line.extend(part.spans);
                lines.push(line);
            }
        }
    }
    lines
}
