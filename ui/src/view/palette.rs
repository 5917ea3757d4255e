//! One picker over actions, sessions, graphs, specs and conversations.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::canvas::Canvas;
use super::form;
use super::status::{IDLE, Label, Mark, OFFERED, of_spec};
use crate::area::{take_left, take_top};
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::palette::{Offer, Only, Palette, Pick};
use crate::theme::Role;

const TITLE_WIDTH: usize = 24;

pub fn draw(canvas: &mut Canvas, palette: &Palette) {
    let offers = palette.offers(canvas.state);
    let keys = [("enter", "open"), ("↑↓", "move"), ("esc", "close")];
    let height = usize::from(canvas.state.size.height).saturating_sub(6).clamp(4, 20);
    let (title, wanted) = match palette.only {
        Some(Only::Threads) => ("Threads", "a title or a project"),
        Some(Only::Sandboxes) => ("Sandboxes", "a run, a session or a branch"),
        None => ("Palette", "an action, session, graph or spec"),
    };
    let mut body = canvas.dialog(title, canvas.dialog_width(92), height, &keys);
    let mut query = take_top(&mut body, 1);
    canvas.write(take_left(&mut query, 3), canvas.strong(Role::Key, " ›"));
    form::text(canvas, query, &palette.query, wanted, true);
    canvas.rule(take_top(&mut body, 1));
    let Some(last) = offers.len().checked_sub(1) else {
        let text = match palette.sandboxes.as_deref() {
            None if palette.only == Some(Only::Sandboxes) => "   Looking…",
            Some([]) if palette.only == Some(Only::Sandboxes) => {
                "   A run, or a session in a worktree, leaves its work here."
            }
            _ => "   Nothing matches; try fewer letters.",
        };
        canvas.write(body, canvas.span(Role::Muted, text));
        return;
    };
    let cursor = palette.cursor.min(last);
    let first = canvas.scroll_to(body, cursor, offers.len());
    for (row, (index, offer)) in body.rows().zip(offers.iter().enumerate().skip(first)) {
        canvas.target(row, Target::Dialog(Part::Row(index)));
        entry(canvas, row, offer, index == cursor);
    }
}

fn entry(canvas: &mut Canvas, row: Rect, offer: &Offer, selected: bool) {
    let state = canvas.state;
    let role = |role| if selected { Role::Selection } else { role };
    if selected {
        canvas.tint(row, Role::Selection);
    }
    let mut rest = row.inner(Margin::new(1, 0));
    let mark = match &offer.pick {
        Pick::Action(_) | Pick::Level(_) => None,
        Pick::View(view) => Label::of(state, view).map(|label| label.mark),
        Pick::Elsewhere(host, view) => Label::of(state.of_host(*host), view).map(|it| it.mark),
        Pick::Host(host) => {
            let absent = super::host::in_a_word(state.of_host(*host).standing());
            Some(absent.map_or(Mark { glyph: "@", ..IDLE }, |(mark, _)| mark))
        }
        Pick::Spec { status, .. } => Some(of_spec(*status)),
        Pick::Resume(_) => Some(OFFERED),
    };
    let mark = mark.map(|mark| canvas.mark(Mark { role: role(mark.role), ..mark }));
    canvas.write(take_left(&mut rest, 2), mark.unwrap_or_default());

    let usable = |usual| role(if offer.refusal.is_none() { usual } else { Role::Muted });
    let right = match &offer.pick {
        Pick::Action(action) => {
            let chord = state.options.keymap.any_chord(state.context(), *action);
            canvas.span(usable(Role::Key), chord.unwrap_or_default())
        }
        other => canvas.span(role(Role::Muted), other.kind()),
    };
    let mut left = title(canvas, offer, usable(Role::Text));
    left.push_span(" ".repeat(TITLE_WIDTH.saturating_sub(left.width()).max(2)));
    left.push_span(canvas.span(role(Role::Muted), offer.refusal.unwrap_or(&offer.about)));
    canvas.write_ends(rest, left, right);
}

fn title(canvas: &Canvas, offer: &Offer, role: Role) -> Line<'static> {
    let letter = |(grapheme, at): (&str, u32)| -> Span<'static> {
        match offer.matched.contains(&at) {
            true => canvas.strong(role, grapheme).patch_style(Style::new().underlined()),
            false => canvas.span(role, grapheme),
        }
    };
    offer.title.graphemes(true).zip(0..).map(letter).collect()
}
