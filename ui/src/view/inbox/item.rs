//! The selected item in full, and the answers that it takes.

use canopy_protocol::inbox::{Item, ItemKind};
use canopy_protocol::layout::View;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{details, role_of};
use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::area::{take_bottom, take_left, take_top};
use crate::keymap::Context;
use crate::state::inbox::sight::Showing;
use crate::state::inbox::{Spot, answers};
use crate::state::{Extent, Target};
use crate::text::{counted, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::when;

const BUTTON_GAP: usize = 3;
/// With less, what is on screen is too little to answer by.
const LEAST_TEXT: (u16, u16) = (16, 2);

/// Pieces side by side, each with the action that a click on it performs.
type Row = Vec<(Line<'static>, Option<Action>)>;

pub fn draw(canvas: &mut Canvas, mut area: Rect, item: &Item, focused: bool) {
    let state = canvas.state;
    let heading = heading(canvas, item, area.width);
    let details = details::lines(canvas, item, area.width);
    let (mut buttons, mut after) = (buttons(canvas, item, area.width), Vec::new());
    // The answers stay in view under a long text, unless they would crowd it out.
    let (height, own) = (usize::from(area.height), heading.len() + details.len());
    if own + buttons.len() < height || buttons.len() > height / 2 {
        after.push(Row::new());
        after.append(&mut buttons);
    }
    let (count, foot) = (own + after.len(), take_bottom(&mut area, buttons.len()));
    let is_cut = count > area.height.into();
    let edge = take_bottom(&mut area, is_cut.into());
    let overflow = count.saturating_sub(area.height.into());
    let top = state.inbox.scroll.min(overflow);
    if is_cut {
        rest(canvas, edge, top, overflow - top);
    }
    canvas.scrollbar(area, top, count);
    let text = heading.iter().chain(&*details).skip(top).map(|line| vec![(line.clone(), None)]);
    write(canvas, area, text.chain(after.into_iter().skip(top.saturating_sub(own))));
    write(canvas, foot, buttons);

    let is_legible = area.width >= LEAST_TEXT.0 && area.height >= LEAST_TEXT.1 && state.connected;
    let showing = Showing { has_focus: focused, is_covered: !state.dialogs.is_empty() };
    let ready_at = state.inbox.sight.ready_at(state.now);
    if is_legible && focused && !showing.is_covered && state.now < ready_at {
        canvas.outdate_at([ready_at]);
    }
    canvas.frame.measures.inbox_showing = is_legible.then_some(showing);
    canvas.frame.measures.inbox_rows = area.height;
    canvas.frame.measures.extents.insert(View::Inbox, Extent { top, overflow });
}

fn write(canvas: &mut Canvas, mut area: Rect, rows: impl IntoIterator<Item = Row>) {
    for pieces in rows.into_iter().take(area.height.into()) {
        let mut line = take_top(&mut area, 1);
        for (text, action) in pieces {
            let taken = canvas.write(line, text);
            take_left(&mut line, usize::from(taken.width) + BUTTON_GAP);
            action
                .into_iter()
                .for_each(|it| canvas.target(taken, Target::InInbox(Spot::Answer(it))));
        }
    }
}

/// Says that there is more to read, between the text and the answers.
fn rest(canvas: &mut Canvas, edge: Rect, above: usize, below: usize) {
    canvas.rule(edge);
    let (text, role, action) = match below {
        0 => (format!("↑ {} above ", counted(above, "line")), Role::Muted, Action::PageUp),
        _ => (format!("↓ {} ", counted(below, "more line")), Role::Attention, Action::PageDown),
    };
    let mut line = Line::from(canvas.strong(role, text));
    let hint = Line::from(canvas.hint(Some(Context::Inbox), action, "scrolls "));
    if line.width() + hint.width() < edge.width.into() {
        line.push_span(" ");
        line.extend(hint);
    }
    let taken = canvas.write(edge, line);
    canvas.target(taken, Target::InInbox(Spot::Answer(action)));
}

fn heading(canvas: &mut Canvas, item: &Item, width: u16) -> Vec<Line<'static>> {
    let kind = match item.kind {
        ItemKind::Consent => item.consent.as_ref().map_or("consent", |it| &it.capability_ref),
        ItemKind::Question => "a question",
        ItemKind::Permission => "its own permission prompt",
        ItemKind::Pane => "waits in its pane",
        ItemKind::BlockedGraph => "blocked",
        ItemKind::FailedGraph => "failed",
        ItemKind::ParkedSpec => "parked",
        ItemKind::Limit => "unavailable",
    };
    let age = when::ago(&canvas.age(item.asked_at));
    let facts = canvas.span(Role::Muted, format!(" · {kind} · {age}"));
    let mut lines = vec![
        Line::from(canvas.strong(Role::Text, &item.title)),
        vec![canvas.span(Role::Text, &item.asker), facts].into(),
    ];
    lines.extend(item.consent.iter().map(|terms| {
        let risk = format!("{} risk", terms.effective_risk);
        let why = canvas.span(Role::Muted, format!(" · asks because {}", terms.reason.explain()));
        vec![canvas.strong(role_of(terms.effective_risk), risk), why].into()
    }));
    lines.iter().flat_map(|line| wrap(line, width.into())).collect()
}

/// Side by side as far as they fit. Their keys are muted until they would answer.
fn buttons(canvas: &Canvas, item: &Item, width: u16) -> Vec<Row> {
    let (state, width) = (canvas.state, usize::from(width));
    if state.inbox.is_being_answered(item) {
        return vec![vec![(canvas.span(Role::Working, "Answering…").into(), None)]];
    }
    let is_ready = state.inbox.sight.ready_at(state.now) <= state.now;
    let mut offers: Vec<_> = answers::of(item).iter().map(|it| (it.action, it.label)).collect();
    if offers.is_empty() && item.view.is_some() {
        offers.push((Action::InInbox(InboxAction::Enter), "go there to answer"));
    }
    let (mut rows, mut used) = (Vec::<Row>::new(), width);
    for (action, label) in offers {
        let key = state.options.keymap.chord(Some(Context::Inbox), action).unwrap_or("·".into());
        let indent = key.chars().count() + 1;
        let key = canvas.strong(if is_ready { Role::Key } else { Role::Muted }, format!("{key} "));
        let lines = wrap(&canvas.span(Role::Text, label).into(), width.saturating_sub(indent));
        let is_wrapped = lines.len() > 1;
        for (index, mut line) in lines.into_iter().enumerate() {
            line.spans
                .insert(0, if index == 0 { key.clone() } else { Span::raw(" ".repeat(indent)) });
            if is_wrapped || used + line.width() > width {
                rows.push(Row::new());
                used = 0;
            }
            used += if is_wrapped { width } else { line.width() + BUTTON_GAP };
            rows.last_mut().into_iter().for_each(|row| row.push((line.clone(), Some(action))));
        }
    }
    rows
}
