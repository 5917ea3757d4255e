//! An item's commands, arguments and diffs, with nothing left out.

use std::rc::Rc;

use canopy_protocol::inbox::{Detail, Format, Item, revealed};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::state::inbox::Wrapped;
use crate::text::plain;
use crate::theme::Role;
use crate::view::canvas::Canvas;

/// Longer labels, and those in a narrower pane, stand above their text.
const WIDEST_LABEL: usize = 12;
const BESIDE_FROM_WIDTH: usize = 50;
const GUTTER_WIDTH: usize = 2;

pub fn lines(canvas: &Canvas, item: &Item, width: u16) -> Rc<[Line<'static>]> {
    let is_news = |it: &&Detail| it.format != Format::Text || it.text != item.title;
    let details = item.details.iter().filter(is_news);
    let roles = [Role::Text, Role::Muted, Role::Border, Role::Added, Role::Removed];
    let styles = roles.map(|role| canvas.style(role));
    let mut last = canvas.state.inbox.wrapped.borrow_mut();
    last.take_if(|it| (it.width, it.styles) != (width, styles) || !details.clone().eq(&it.details));
    let wrap = || {
        let details: Vec<_> = details.cloned().collect();
        Wrapped { lines: labelled(canvas, &details, width.into()).into(), details, width, styles }
    };
    last.get_or_insert_with(wrap).lines.clone()
}

/// An agent's text is always behind a bar, so that it cannot pass for a line of Canopy's.
fn labelled(canvas: &Canvas, details: &[Detail], width: usize) -> Vec<Line<'static>> {
    let is_beside = |it: &Detail| {
        width >= BESIDE_FROM_WIDTH && it.label.width() <= WIDEST_LABEL && it.format != Format::Diff
    };
    let column = details.iter().filter(|it| is_beside(it)).map(|it| it.label.width() + 1).max();
    let mut lines = Vec::from_iter((!details.is_empty()).then(Line::default));
    for detail in details {
        let Some(column) = column.filter(|_| is_beside(detail)) else {
            lines.extend(canvas.paragraphs(Role::Muted, &detail.label, width as u16));
            lines.extend(barred(canvas, detail, width));
            continue;
        };
        for (index, mut line) in barred(canvas, detail, width - column).into_iter().enumerate() {
            let label = if index == 0 { detail.label.as_str() } else { "" };
            let padding = " ".repeat(column - label.width());
            line.spans.insert(0, canvas.span(Role::Muted, format!("{label}{padding}")));
            lines.push(line);
        }
    }
    lines
}

fn barred(canvas: &Canvas, detail: &Detail, width: usize) -> Vec<Line<'static>> {
    let (text, width) = (revealed(&detail.text), width.saturating_sub(GUTTER_WIDTH));
    let bar = |text| canvas.span(Role::Border, text);
    if detail.format == Format::Text {
        let mut lines = canvas.paragraphs(Role::Text, &text, width as u16);
        lines.resize(lines.len().max(1), Line::default());
        lines.iter_mut().for_each(|line| line.spans.insert(0, bar("│ ")));
        return lines;
    }
    // After a command, a last newline is what runs it.
    let is_diff = detail.format == Format::Diff;
    let text = text.strip_suffix('\n').filter(|_| is_diff).unwrap_or(&text);
    let mut lines = Vec::new();
    for line in text.split('\n').map(plain) {
        let style = canvas.style(match line.chars().next().filter(|_| is_diff) {
            Some('+') => Role::Added,
            Some('-') => Role::Removed,
            None | Some(' ') => Role::Text,
            Some(_) => Role::Muted,
        });
        for (index, piece) in folded(&line, width).into_iter().enumerate() {
            let bar = bar(if index == 0 { "│ " } else { "↳ " });
            lines.push(vec![bar, Span::styled(piece.to_owned(), style)].into());
        }
    }
    lines
}

/// Breaks before a space where it can, and keeps that space: `a /` must not read as `a/`.
fn folded(line: &str, width: usize) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    loop {
        let mut used = 0;
        let past = rest.grapheme_indices(true).find(|&(at, grapheme)| {
            used += grapheme.width();
            used > width && at > 0
        });
        let Some((past, grapheme)) = past else { break };
        let word_end = |at: usize| rest[..at].trim_end_matches(' ').len();
        let space = rest[..past + grapheme.len()].rfind(' ').map(word_end);
        let (piece, after) = rest.split_at(space.filter(|&at| at > past / 2).unwrap_or(past));
        pieces.push(piece);
        rest = after;
    }
    pieces.push(rest);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_loses_nothing_and_shows_each_space_that_it_breaks_at() {
        assert_eq!(folded("rm -rf /tmp/a /", 13), ["rm -rf /tmp/a", " /"]);
        assert_eq!(folded("rm -rf /tmp/a /", 14), ["rm -rf /tmp/a", " /"]);
        assert_eq!(folded("rm -rf /tmp/a/", 13), ["rm -rf /tmp/a", "/"]);
        let line = "  模块  é👩‍💻 aaaaaaaaaaaa          b ";
        for width in 0..20 {
            let pieces = folded(line, width);
            assert_eq!(pieces.concat(), line);
            assert!(pieces.iter().all(|piece| piece.width() <= width.max(2)), "{pieces:?}");
        }
    }
}
