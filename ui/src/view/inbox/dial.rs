//! The dial, with what was chosen and what is in force, and the standing grants.

use canopy_protocol::consent::{Autonomy, Grant, Level};
use canopy_protocol::layout::View;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{picked_out, role_of};
use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::keymap::Context;
use crate::state::inbox::{DialRow, Spot, explain};
use crate::state::{Extent, Target};
use crate::text::wrap;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::list::first_in_view;
use crate::when;

const TEXT_WIDTH: u16 = 84;
const LEVEL_WIDTH: usize = 9;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let (state, inbox) = (canvas.state, &canvas.state.inbox);
    let Some(dial) = inbox.dial else { return };
    let area = Rect { width: area.width.min(TEXT_WIDTH), ..area };
    // Each with its place among the rows that can be selected.
    let mut lines: Vec<(Option<usize>, Line)> = Vec::new();
    let said = |role, text: &str| {
        canvas.paragraphs(role, text, area.width).into_iter().map(|it| (None, it))
    };
    let rows = inbox.dial_rows().into_iter().enumerate().map(|(place, row)| {
        let (head, about) = match row {
            DialRow::Level(it) => level(canvas, dial, it),
            DialRow::Grant(it) => grant(canvas, it),
        };
        hanging(head, about, area.width).into_iter().map(move |line| (Some(place), line))
    });
    let mut rows = rows.collect::<Vec<_>>().into_iter();
    let title = Line::from(canvas.strong(Role::Heading, "WHAT AGENTS MAY DO UNASKED   "));
    let hint = canvas.hint(Some(Context::Inbox), Action::InInbox(InboxAction::Enter), "chooses");
    let both = Line::from_iter(title.spans.iter().chain(&hint).cloned());
    match both.width() <= area.width.into() {
        true => lines.push((None, both)),
        false => lines.extend([(None, title), (None, hint.into())]),
    }
    lines.extend(rows.by_ref().take(Level::ALL.len()).flatten());
    lines.push(Default::default());
    let (chosen, got) = (dial.requested, dial.level);
    match dial.org_max_autonomy {
        Some(_) if chosen != got => lines.extend(said(
            Role::Attention,
            &format!("You chose {chosen}, but your organisation caps the dial at {got}."),
        )),
        Some(ceiling) => {
            lines.extend(said(Role::Muted, &format!("Your organisation's ceiling is {ceiling}.")))
        }
        None => {}
    }
    let always = "High-risk, critical, machine-wide and approval-gated actions always ask.";
    lines.extend(said(Role::Muted, always));
    lines.extend([
        Default::default(),
        (None, canvas.strong(Role::Heading, "STANDING GRANTS").into()),
    ]);
    lines.extend(rows.flatten());
    if inbox.grants.is_empty() {
        lines.extend(said(Role::Muted, "None. Answering an item with always makes one."));
    }

    let cursor = Some(inbox.dial_place());
    let first = lines.iter().position(|(place, _)| *place == cursor).unwrap_or_default();
    // With what stands before and after it, where there is room.
    let around = [first + 4, first.saturating_sub(1), first].into_iter();
    let top = around.fold(state.extent(&View::Inbox).top, |top, at| {
        first_in_view(top, Some(at), lines.len(), area.height)
    });
    canvas.frame.measures.extents.insert(View::Inbox, Extent { top, overflow: 0 });
    canvas.scrollbar(area, top, lines.len());
    for (row, (place, line)) in area.rows().zip(lines.into_iter().skip(top)) {
        if place == cursor {
            canvas.tint(row, Role::Selection);
        }
        place.into_iter().for_each(|it| canvas.target(row, Target::InInbox(Spot::DialRow(it))));
        canvas.write(row, picked_out(canvas, line.spans, place == cursor));
    }
}

/// `about` wraps beside `head`, or under it where that leaves too little room.
fn hanging(head: Line<'static>, about: Line<'static>, width: u16) -> Vec<Line<'static>> {
    let is_beside = head.width() * 2 <= width.into();
    let indent = if is_beside { head.width() } else { 3 };
    let mut lines = wrap(&about, usize::from(width).saturating_sub(indent));
    let heads = is_beside.then(|| head.spans.clone()).into_iter();
    let heads = heads.chain(std::iter::repeat(vec![Span::raw(" ".repeat(indent))]));
    lines.iter_mut().zip(heads).for_each(|(line, head)| drop(line.spans.splice(..0, head)));
    (!is_beside).then_some(head).into_iter().chain(lines).collect()
}

fn level(canvas: &Canvas, dial: Autonomy, level: Level) -> (Line<'static>, Line<'static>) {
    let name = format!("{level:LEVEL_WIDTH$}");
    let head = match level == dial.level {
        true => vec![canvas.span(Role::Accent, " ● "), canvas.strong(Role::Text, name)],
        false => vec![canvas.span(Role::Muted, " ○ "), canvas.span(Role::Text, name)],
    };
    let remark = match (level == dial.level, level == dial.requested) {
        (true, _) => canvas.span(Role::Accent, " · in force"),
        (false, true) => canvas.span(Role::Attention, " · your choice"),
        _ if dial.org_max_autonomy.is_some_and(|it| it < level) => {
            canvas.span(Role::Muted, " · over the cap")
        }
        _ => Span::default(),
    };
    (head.into(), vec![canvas.span(Role::Muted, explain(level)), remark].into())
}

fn grant(canvas: &Canvas, grant: &Grant) -> (Line<'static>, Line<'static>) {
    let state = canvas.state;
    let width = state.inbox.grants.iter().map(|it| it.capability_ref.len()).max().unwrap_or(0);
    let since = when::describe(grant.created_at, state.now, &state.zone);
    let about = vec![
        canvas.span(role_of(grant.max_risk), format!("up to {} risk", grant.max_risk)),
        canvas.span(Role::Muted, format!(" · granted {since}")),
    ];
    (canvas.span(Role::Text, format!(" {:width$}  ", grant.capability_ref)).into(), about.into())
}
