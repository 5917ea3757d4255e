//! The hub's box, its tabs and its filter.

mod keys;
mod settings;

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::{form, missions, remote, shelf};
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::hub::{HUB_TABS, Hub, HubTab, Typing};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, hub: &Hub) {
    let of_view = match hub.tab {
        HubTab::Settings | HubTab::Keys => Vec::new(),
        HubTab::Missions => keys_of_view(canvas, Context::Missions),
        HubTab::Shelf => keys_of_view(canvas, Context::Shelf),
        HubTab::Remote => keys_of_view(canvas, Context::Remote),
    };
    let of_view = Vec::from_iter(of_view.iter().map(|(key, label)| (key.as_str(), *label)));
    let keys: &[_] = match (&hub.typing, hub.tab) {
        (Typing::Value { .. }, _) => &[("enter", "save"), ("esc", "cancel")],
        (Typing::Filter, _) => &[("enter", "done"), ("esc", "clear")],
        (_, HubTab::Settings) => {
            &[("enter", "change"), ("r", "reset"), ("/", "filter"), ("esc", "close")]
        }
        (_, HubTab::Missions | HubTab::Shelf | HubTab::Remote) => &of_view,
        (_, HubTab::Keys) => &[("↑↓", "scroll"), ("/", "filter"), ("esc", "close")],
    };
    let height = usize::from(canvas.state.size.height).saturating_sub(6).clamp(8, 28);
    let mut body = canvas.dialog("Hub", canvas.dialog_width(90), height, keys);
    head(canvas, take_top(&mut body, 2), hub);
    match hub.tab {
        HubTab::Settings => settings::draw(canvas, body, hub),
        HubTab::Keys => keys::draw(canvas, body, hub),
        HubTab::Missions => missions::draw(canvas, body),
        HubTab::Shelf => shelf::draw(canvas, body),
        HubTab::Remote => remote::draw(canvas, body),
    }
}

/// As many as fit before the one that leaves.
fn keys_of_view(canvas: &Canvas, context: Context) -> Vec<(String, &'static str)> {
    let state = canvas.state;
    let is_looking = context == Context::Shelf && state.shelf.looking.is_some();
    let leave = ("esc".to_owned(), if is_looking { "back" } else { "close" });
    let hints = state.hints_in_hub(context).into_iter().filter_map(|action| {
        Some((state.options.keymap.key(context, action)?.to_string(), action.wording().hint))
    });
    let columns = |(key, hint): &(String, &str)| key.len() + hint.len() + 4;
    let mut used = columns(&leave);
    let fitting = hints.take_while(|hint| {
        used += columns(hint);
        used <= usize::from(canvas.dialog_width(90)) + 3
    });
    fitting.chain([leave]).collect()
}

fn head(canvas: &mut Canvas, mut area: Rect, hub: &Hub) {
    area.height = area.height.min(1);
    for (index, &(number, tab, title)) in HUB_TABS.iter().enumerate() {
        let role = if tab == hub.tab { Role::Badge } else { Role::Muted };
        let taken = canvas.write(area, canvas.span(role, format!(" {number} {title} ")));
        canvas.target(taken, Target::Dialog(Part::Tab(index)));
        take_left(&mut area, usize::from(taken.width) + 1);
    }
    let typing = matches!(hub.typing, Typing::Filter);
    if typing || !hub.filter.is_empty() {
        take_left(&mut area, 2);
        canvas.write(take_left(&mut area, 2), canvas.strong(Role::Key, "/"));
        form::text(canvas, area, &hub.filter, "", typing);
    }
}
