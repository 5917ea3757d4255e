//! The dialog that searches every session.

use canopy_protocol::excerpt;
use canopy_protocol::session::Match;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use super::form;
use crate::area::{row, take_left, take_top};
use crate::state::Target;
use crate::state::search::{HITS_PER_SESSION, SearchAll};
use crate::text::{counted, prefix_within};
use crate::theme::Role;

const NAME_WIDTH: usize = 16;

pub fn draw(canvas: &mut Canvas, search: &SearchAll) {
    let width = canvas.dialog_width(110).min(canvas.state.size.width.saturating_sub(10));
    let height = usize::from(canvas.state.size.height).saturating_sub(8).clamp(3, 24);
    let keys = [("enter", "open"), ("↑↓", "move"), ("esc", "close")];
    let mut body = canvas.dialog("Search all sessions", width, height, &keys);
    let mut field = take_top(&mut body, 1);
    canvas.write(take_left(&mut field, 2), canvas.strong(Role::Key, "/"));
    form::text(canvas, field, &search.editor, "text in any screen or scrollback", true);
    let (role, summary) = summary(search);
    canvas.write_right(take_top(&mut body, 1), canvas.span(role, summary));

    let first = canvas.scroll_to(body, search.cursor, search.hits.len());
    for (index, hit) in search.hits.iter().enumerate().skip(first).take(body.height.into()) {
        let area = row(body, index - first);
        if index == search.cursor {
            canvas.tint(area, Role::Selection);
        }
        line(canvas, area, hit);
        canvas.target(area, Target::Hit(index));
    }
}

fn summary(search: &SearchAll) -> (Role, String) {
    let sessions = || search.hits.chunk_by(|one, other| one.id == other.id);
    let text = match search.hits.len() {
        _ if let Some(error) = &search.error => return (Role::Failed, error.clone()),
        _ if search.answered.is_empty() => "A capital makes case matter.".into(),
        0 => "No session has that text.".into(),
        hits => {
            let is_cut = sessions().any(|hits| hits.len() >= HITS_PER_SESSION as usize);
            let lead = if is_cut { "The newest " } else { "" };
            format!("{lead}{} in {}", counted(hits, "hit"), counted(sessions().count(), "session"))
        }
    };
    (Role::Muted, text)
}

fn line(canvas: &mut Canvas, mut area: Rect, hit: &Match) {
    let name = canvas.state.session(&hit.id).map_or("", |session| &session.name);
    take_left(&mut area, 1);
    canvas.write(take_left(&mut area, NAME_WIDTH), canvas.span(Role::Muted, name));
    take_left(&mut area, 1);

    let (text, is_one_row) = (hit.text.trim_end(), hit.end.line == hit.start.line);
    let start = prefix_within(text, hit.start.col.into());
    let end =
        if is_one_row { prefix_within(text, hit.end.col.into()).max(start) } else { text.len() };
    let (from, is_cut) = excerpt::start(text, start..end, area.width.into(), str::width);
    let spans = vec![
        canvas.span(Role::Muted, if is_cut { "…" } else { "" }),
        canvas.span(Role::Text, &text[from.min(start)..start]),
        canvas.strong(Role::Attention, &text[start..end]),
        canvas.span(Role::Text, &text[end..]),
    ];
    canvas.write(area, spans);
}
