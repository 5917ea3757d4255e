//! A held session's rows, with its selection and matches marked, and what its frame says.

use canopy_protocol::screen::{Cell, Row, RowBuilder, Style};
use canopy_protocol::session::Place;
use ratatui::style::Style as Look;
use ratatui::text::Span;

use super::canvas::Canvas;
use crate::cell_style::from_ratatui;
use crate::state::scrollback::{Scrollback, Unit};
use crate::theme::Role;

pub fn rows(canvas: &Canvas, held: &Scrollback) -> Vec<Row> {
    let (top, rows) = &held.shown;
    // Until the text has been found again after a reflow, places mean nothing.
    let selected = held.selected().filter(|_| held.bookmarks.is_none()).unwrap_or_default();
    let query = held.prompt.as_ref().or(held.search.as_ref()).and_then(|it| it.query.as_ref());
    let matches = query.map(|query| query.find(rows.iter(), *top)).unwrap_or_default();
    let [selection, found, current] = [
        canvas.style(Role::Selection),
        canvas.style(Role::Attention).reversed(),
        canvas.style(Role::Badge).underlined(),
    ]
    .map(cell_style);
    let mark = |place: Place| {
        let next = matches.get(matches.partition_point(|(_, end)| *end <= place));
        match next.filter(|(start, _)| *start <= place) {
            _ if selected.contains(&place) => Some(selection),
            Some((start, end)) if (*start..*end).contains(&held.cursor) => Some(current),
            Some(_) => Some(found),
            None => None,
        }
    };
    let mut builder = RowBuilder::default();
    let marked = (*top..).zip(rows).map(|(line, row)| {
        // A blank stands for the end of the line, so that an empty one shows as selected.
        let end = Cell { text: " ", width: 1, style: Style::default(), link: None };
        let mut col = 0;
        for cell in row.cells().chain([end]) {
            builder
                .push_cell(Cell { style: mark(Place { line, col }).unwrap_or(cell.style), ..cell });
            col += cell.width;
        }
        builder.finish(false)
    });
    marked.collect()
}

fn cell_style(look: Look) -> Style {
    from_ratatui(ratatui::buffer::Cell::default().set_style(look))
}

/// The search that is being typed, or else the mode.
pub fn mode(canvas: &Canvas, held: &Scrollback, width: u16) -> Vec<Span<'static>> {
    if let Some(prompt) = &held.prompt {
        let hidden =
            Span::raw(&prompt.text).width().saturating_sub(width.saturating_sub(20).into());
        return vec![
            canvas.strong(Role::Key, if prompt.forward { "/" } else { "?" }),
            canvas.span(Role::Text, prompt.text.chars().skip(hidden).collect::<String>()),
            Span::styled(" ", Look::new().reversed()),
        ];
    }
    let name = match held.selection.map(|selection| selection.unit) {
        None => " copy ",
        Some(Unit::Line) => " select lines ",
        Some(_) => " select ",
    };
    let mut spans = vec![canvas.span(Role::Badge, name)];
    spans.extend(held.search.as_ref().map(|it| canvas.span(Role::Muted, format!(" {}", it.text))));
    spans
}

pub fn position(canvas: &Canvas, held: &Scrollback) -> Vec<Span<'static>> {
    let (back, all) = held.position();
    let mut spans = Vec::new();
    if held.copy_mode || held.outdated || back > 0 {
        spans.push(canvas.span(Role::Attention, format!("↑ {back} of {all}")));
        spans.extend(held.outdated.then(|| canvas.span(Role::Muted, " · new output")));
    }
    spans
}
