//! One line of code: its numbers, its sign, and the part of it that is in view.

use canopy_protocol::review::{DiffLine, LineEnd, LineKind};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::state::diff::DiffView;
use crate::state::diff::text::{changed_part, matches, shown};
use crate::theme::Role;
use crate::view::canvas::Canvas;

/// Two numbers and a sign, each with a space after it.
pub fn gutter(digits: usize) -> usize {
    2 * digits + 4
}

pub fn line(
    canvas: &Canvas,
    view: &DiffView,
    line: &DiffLine,
    twin: Option<&DiffLine>,
    digits: usize,
    width: usize,
) -> Line<'static> {
    let (role, shift) = match line.kind {
        LineKind::Hunk => (Role::Muted, 0),
        LineKind::Context => (Role::Text, view.shift),
        LineKind::Added => (Role::Added, view.shift),
        LineKind::Removed => (Role::Removed, view.shift),
    };
    let number = |number: Option<u32>| number.map(|it| it.to_string()).unwrap_or_default();
    let text = shown(&line.text);
    let mut spans = vec![
        canvas.span(
            Role::Muted,
            format!("{:>digits$} {:>digits$} ", number(line.old), number(line.new)),
        ),
        canvas.span(role, format!("{:1}", line.sign())),
        canvas.span(Role::Muted, if shift > 0 && !text.is_empty() { "‹" } else { " " }),
    ];

    let changed = twin.map(|twin| changed_part(&text, &shown(&twin.text))).unwrap_or_default();
    let found = matches(&text, &view.query);
    let style = |at: usize| match found.get(found.partition_point(|range| range.end <= at)) {
        Some(range) if range.contains(&at) => canvas.style(Role::Attention).reversed(),
        _ if changed.contains(&at) => canvas.style(role).bold().underlined(),
        _ => canvas.style(role),
    };
    let (mut column, mut code) = (0, Vec::new());
    for (at, grapheme) in text.grapheme_indices(true) {
        let start = column;
        column += grapheme.width();
        match () {
            // More than fits, so that `fit` marks the cut.
            _ if start > shift + width => break,
            _ if start >= shift => push(&mut code, grapheme, style(at)),
            _ if column > shift => push(&mut code, " ", style(at)),
            _ => {}
        }
    }
    spans.extend(code);
    // In a file that is all CRLF, it is no news.
    let end = match line.end {
        Some(LineEnd::CrLf) if twin.is_some_and(|twin| twin.end.is_none()) => "␍",
        Some(LineEnd::Missing) => "  no final newline",
        Some(LineEnd::Cut) => "  the rest of this line is left out",
        _ => "",
    };
    spans.push(canvas.span(Role::Muted, end));
    spans.into()
}

fn push(spans: &mut Vec<Span<'static>>, text: &str, style: Style) {
    match spans.last_mut() {
        Some(span) if span.style == style => span.content.to_mut().push_str(text),
        _ => spans.push(Span::styled(text.to_owned(), style)),
    }
}
