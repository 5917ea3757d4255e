//! Draws Remote: how the link stands, and the devices, guests and invites.

pub mod codes;
mod link;
mod rows;

use canopy_protocol::layout::View;
use canopy_protocol::remote::Remote;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::list::first_in_view;
use super::status::Label;
use crate::action::Action;
use crate::action::remote::RemoteAction;
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::dialog::Part;
use crate::state::remote::Row;
use crate::state::{Extent, State, Target};
use crate::theme::Role;

const NAME_WIDTH: std::ops::RangeInclusive<usize> = 18..=34;
const TEXT_WIDTH: u16 = 72;

enum Item<'a> {
    Text(Line<'static>),
    /// A key, and what it would do here.
    Offer(RemoteAction, &'static str),
    Row(Row<'a>),
}

pub fn label(state: &State) -> Label<'_> {
    let detail = match state.connected_devices() {
        0 => String::new(),
        count => format!("{count} connected"),
    };
    Label { detail, ..Label::named("remote") }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect) {
    let state = canvas.state;
    let Some(remote) = state.remote() else {
        let text = match state.has_feature("remote") || !state.connected {
            true => "Waiting for the daemon…",
            false => "This daemon is too old to have Remote; upgrade it.",
        };
        return canvas.write_lines(area, canvas.paragraphs(Role::Muted, text, area.width));
    };
    let (rows, width) = (state.remote_rows(), area.width.min(TEXT_WIDTH));
    let mut head = link::items(canvas, remote, area.width);
    head.push(Item::Text(Line::default()));
    if rows.is_empty() {
        head.extend(welcome(canvas, remote, width));
        return write(canvas, area, head, 0);
    }
    // The list keeps some room, whatever an error takes.
    let head_rows = head.len().min(usize::from(area.height) * 2 / 3);
    write(canvas, take_top(&mut area, head_rows), head, 0);

    let (items, selected) = (sections(canvas, remote), state.remote_selection().map(Row::spot));
    let at =
        items.iter().position(|it| matches!(it, Item::Row(row) if Some(row.spot()) == selected));
    // With what stands before and after it, where there is room.
    let around = at.into_iter().flat_map(|at| [at + 3, at.saturating_sub(4), at]);
    let top = around.fold(state.extent(&View::Remote).top, |top, at| {
        first_in_view(top, Some(at), items.len(), area.height)
    });
    canvas.frame.measures.extents.insert(View::Remote, Extent { top, overflow: 0 });
    let lapses = remote.invites.iter().map(|it| it.expires_at).filter(|&at| at > state.now);
    canvas.outdate_at(lapses);
    canvas.scrollbar(area, top, items.len());
    write(canvas, area, items, top);
}

fn write(canvas: &mut Canvas, area: Rect, items: Vec<Item>, top: usize) {
    let selected = canvas.state.remote_selection().map(Row::spot);
    let name = |item: &Item| {
        if let Item::Row(row) = item { rows::cells(canvas, *row).0.width() } else { 0 }
    };
    let widest = items.iter().map(name).max().unwrap_or_default() + 2;
    let name_width = widest.clamp(*NAME_WIDTH.start(), *NAME_WIDTH.end());
    for (mut line, item) in area.rows().zip(items.into_iter().skip(top)) {
        match item {
            Item::Text(text) => drop(canvas.write(line, text)),
            Item::Offer(action, label) => offer(canvas, line, action, label),
            Item::Row(row) => {
                let (mut name, mut about) = rows::cells(canvas, row);
                canvas.target(line, Target::InRemote(row.spot()));
                if Some(row.spot()) == selected {
                    canvas.tint(line, Role::Selection);
                    let spans = name.spans.iter_mut().chain(&mut about.spans);
                    spans.for_each(|span| span.style = canvas.style(Role::Selection));
                }
                let width = name_width.min(usize::from(line.width) / 2);
                canvas.write(take_left(&mut line, width.saturating_sub(1)), name);
                take_left(&mut line, 1);
                canvas.write(line, about);
            }
        }
    }
}

fn offer(canvas: &mut Canvas, mut line: Rect, action: RemoteAction, label: &str) {
    let (state, action) = (canvas.state, Action::InRemote(action));
    let Some(key) = state.options.keymap.key(Context::Remote, action) else { return };
    take_left(&mut line, 1);
    let taken = canvas.write(line, canvas.key_hint(&key.to_string(), label));
    // Under a dialog, only the hub's own can be clicked.
    let press = Target::Dialog(Part::Key(key));
    canvas.target(taken, if state.dialogs.is_empty() { Target::Action(action) } else { press });
}

fn welcome<'a>(canvas: &Canvas, remote: &Remote, width: u16) -> Vec<Item<'a>> {
    let about = "Answer the inbox, type into sessions and steer graphs from your phone's browser, with nothing to install.";
    let mut items = vec![Item::Text(canvas.strong(Role::Text, "Canopy in your pocket").into())];
    items.extend(canvas.paragraphs(Role::Muted, about, width).into_iter().map(Item::Text));
    items.push(Item::Text(Line::default()));
    let (pair, switch) = match remote.enabled {
        true => ("pair your phone, by QR code", "switch Remote off"),
        false => ("switch Remote on and pair your phone, by QR code", "only switch it on"),
    };
    let can_pair = canvas.state.remote_refusal(RemoteAction::Pair).is_none();
    items.extend(can_pair.then_some(Item::Offer(RemoteAction::Pair, pair)));
    let switch = if can_pair || remote.enabled { switch } else { "switch Remote on" };
    items.push(Item::Offer(RemoteAction::Switch, switch));
    items.push(Item::Offer(RemoteAction::Trust, "trust a guest with some sessions"));
    items
}

fn sections<'a>(canvas: &Canvas, remote: &'a Remote) -> Vec<Item<'a>> {
    let heading = |text| Item::Text(canvas.strong(Role::Heading, text).into());
    let gap = || Item::Text(Line::default());
    let mut items = vec![heading("DEVICES")];
    items.extend(remote.devices.iter().map(Row::Device).map(Item::Row));
    if remote.devices.is_empty() {
        items.push(Item::Offer(RemoteAction::Pair, "pairs your phone"));
    }
    items.extend([gap(), heading("GUESTS")]);
    items.extend(remote.grants.iter().map(Row::Grant).map(Item::Row));
    if remote.grants.is_empty() {
        items.push(Item::Offer(RemoteAction::Trust, "trusts a guest with some sessions"));
    }
    let can_invite = canvas.state.remote_refusal(RemoteAction::Invite).is_none();
    if can_invite || !remote.invites.is_empty() {
        items.extend([gap(), heading("INVITES")]);
        items.extend(remote.invites.iter().map(Row::Invite).map(Item::Row));
        items.extend(
            can_invite.then_some(Item::Offer(RemoteAction::Invite, "makes a link for a guest")),
        );
    }
    items
}
