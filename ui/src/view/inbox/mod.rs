//! Draws the inbox: the items that wait, the dial with its grants, and the audit log.

pub mod announcement;
mod details;
mod dial;
mod item;
mod list;
mod log;

use canopy_protocol::Risk;
use canopy_protocol::inbox::{Item, ItemKind};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::status::{FAILED, Label, Mark, NEEDS_YOU};
use crate::area::{take_left, take_top};
use crate::state::inbox::{PAGES, Page, Spot};
use crate::state::{State, Target};
use crate::theme::Role;

/// A lower pane has no row to spare for a gap.
const GAPS_FROM_HEIGHT: u16 = 14;

pub fn label(state: &State) -> Label<'_> {
    match state.inbox.items.len() {
        0 => Label::named("inbox"),
        count => {
            Label { mark: NEEDS_YOU, detail: format!("{count} waiting"), ..Label::named("inbox") }
        }
    }
}

/// By who waits, and for what in a word.
pub fn label_of(item: &Item) -> Label<'_> {
    let (mark, condition) = standing(item);
    let name = item.asker.strip_prefix("session ").unwrap_or(&item.asker);
    Label { mark, condition: condition.into(), ..Label::named(name) }
}

fn standing(item: &Item) -> (Mark, &'static str) {
    match item.kind {
        ItemKind::Consent | ItemKind::Permission => (NEEDS_YOU, "allow?"),
        ItemKind::Question => (NEEDS_YOU, "asks"),
        ItemKind::Pane => (NEEDS_YOU, "waits"),
        ItemKind::BlockedGraph => (NEEDS_YOU, "blocked"),
        ItemKind::Limit => (NEEDS_YOU, "unavailable"),
        ItemKind::FailedGraph => (FAILED, "failed"),
        ItemKind::ParkedSpec => (FAILED, "parked"),
    }
}

fn role_of(risk: Risk) -> Role {
    match risk {
        Risk::Read | Risk::Low => Role::Muted,
        Risk::Medium => Role::Attention,
        Risk::High | Risk::Critical => Role::Failed,
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, focused: bool) {
    let (inbox, mut area) = (&canvas.state.inbox, room.inner(Margin::new(1, 0)));
    if !canvas.state.has_feature("inbox") {
        let text = "This daemon is too old to have an inbox.";
        return canvas.write_lines(area, canvas.paragraphs(Role::Muted, text, area.width));
    }
    tabs(canvas, take_top(&mut area, 1));
    take_top(&mut area, usize::from(room.height >= GAPS_FROM_HEIGHT));
    match inbox.page {
        Page::Items if inbox.is_listed => list::draw(canvas, area, focused),
        Page::Items => {}
        Page::Dial => dial::draw(canvas, area),
        Page::Log => log::draw(canvas, area),
    }
}

fn tabs(canvas: &mut Canvas, mut row: Rect) {
    let inbox = &canvas.state.inbox;
    for page in PAGES {
        let name = match page {
            Page::Items => " waiting ",
            Page::Dial => " dial ",
            Page::Log => " log ",
        };
        let role = if page == inbox.page { Role::Badge } else { Role::Muted };
        let taken = canvas.write(row, canvas.span(role, name));
        canvas.target(taken, Target::InInbox(Spot::Page(page)));
        take_left(&mut row, usize::from(taken.width) + 1);
    }
    let Some(dial) = inbox.dial else { return };
    let level = canvas.strong(Role::Text, dial.level.as_str());
    let cap = |text: String| canvas.span(Role::Attention, text);
    let (long, short) = match dial.level == dial.requested {
        true => Default::default(),
        false => (cap(format!(", capped from {}", dial.requested)), cap(", capped".into())),
    };
    let named = vec![canvas.span(Role::Muted, "autonomy "), level.clone(), long];
    let wordings = [Line::from(named), vec![level, short].into()];
    if let Some(line) = wordings.into_iter().find(|line| line.width() <= row.width.into()) {
        let taken = canvas.write_right(row, line);
        canvas.target(taken, Target::InInbox(Spot::Page(Page::Dial)));
    }
}

/// A row's text as it looks when the row is selected, or else as it is.
fn picked_out(canvas: &Canvas, mut spans: Vec<Span<'static>>, is_selected: bool) -> Line<'static> {
    if is_selected {
        spans.iter_mut().for_each(|span| span.style = canvas.style(Role::Selection));
    }
    spans.into()
}
