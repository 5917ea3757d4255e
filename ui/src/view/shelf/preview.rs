//! One file: what it is, where it is from, and what it holds.

use canopy_protocol::shelf::{Preview, Sender, ShelfItem, size_in_words};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::picture;
use crate::area::take_top;
use crate::text::sentence;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::when;

/// Gives how many lines of a text did not fit.
pub fn draw(canvas: &mut Canvas, mut area: Rect, item: &ShelfItem) -> usize {
    let (state, preview) = (canvas.state, canvas.state.preview_of(item));
    let mut head = heading(canvas, item, preview, area.width);
    head.truncate(usize::from(area.height / 2).max(1));
    let room = take_top(&mut area, head.len() + 1);
    canvas.write_lines(room, head);
    match preview {
        None => {}
        Some(Preview::Picture(thumbnail)) => picture::draw(canvas, area, thumbnail),
        Some(Preview::None { why }) => {
            let lines = canvas.paragraphs(
                Role::Muted,
                &sentence(&format!("No preview: {why}")),
                area.width,
            );
            canvas.write_lines(area, lines);
        }
        Some(Preview::Text { text, truncated }) => {
            // Beside the list there is too little room for wrapped lines to read well.
            let mut lines = match state.shelf.looking {
                Some(_) => canvas.paragraphs(Role::Text, text, area.width),
                None => text.lines().map(|line| canvas.span(Role::Text, line).into()).collect(),
            };
            lines.extend(
                truncated.then(|| canvas.span(Role::Muted, "… open the file for the rest").into()),
            );
            let (count, height) = (lines.len(), usize::from(area.height));
            let top = state.shelf.looking.unwrap_or_default().min(count.saturating_sub(height));
            canvas.write_lines(area, lines.into_iter().skip(top));
            canvas.scrollbar(area, top, count);
            return count.saturating_sub(height);
        }
    }
    0
}

fn heading(
    canvas: &Canvas,
    item: &ShelfItem,
    preview: Option<&Preview>,
    width: u16,
) -> Vec<Line<'static>> {
    let state = canvas.state;
    let kind = match preview {
        Some(Preview::Picture(it)) => format!("{}×{}", it.original.0, it.original.1),
        _ => item.mime.clone(),
    };
    let facts = canvas.span(Role::Muted, format!("  {} · {kind}", size_in_words(item.size)));
    let way = match (item.from, &item.session_id) {
        (Sender::Agent, Some(_)) => format!("from {}", state.shelf_name(item)),
        (Sender::Agent, None) => "from an agent".into(),
        (Sender::User, Some(_)) => format!("for {}", state.shelf_name(item)),
        (Sender::User, None) => "on the host's shelf".into(),
    };
    let added = when::describe(item.created_at, state.now, &state.zone);
    let mut lines = vec![
        vec![canvas.strong(Role::Text, &item.name), facts].into(),
        canvas.span(Role::Muted, format!("{way} · {added}")).into(),
    ];
    lines.extend(
        item.caption.iter().flat_map(|it| canvas.paragraphs(Role::Text, &format!("“{it}”"), width)),
    );
    lines
}
