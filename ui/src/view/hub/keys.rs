//! Every action, under the keys that the keymap in force gives it.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::action::Action;
use crate::area::take_left;
use crate::keymap::{CONTEXTS, Context};
use crate::state::hub::Hub;
use crate::theme::Role;
use crate::view::canvas::Canvas;

const KEYS_WIDTH: std::ops::RangeInclusive<usize> = 10..=22;

enum Item {
    Gap,
    Heading(Line<'static>),
    /// With the width of its section's keys.
    Binding(String, usize, Action),
}

pub fn draw(canvas: &mut Canvas, area: Rect, hub: &Hub) {
    let items = items(canvas, hub);
    if items.is_empty() {
        canvas.write(area, canvas.span(Role::Muted, "No key or action matches."));
    }
    let overflow = items.len().saturating_sub(area.height.into());
    canvas.frame.measures.dialog_overflow = overflow;
    let first = hub.cursor.min(overflow);
    canvas.dialog_scrollbar(area, first, items.len());
    for (mut row, item) in area.rows().zip(items.into_iter().skip(first)) {
        match item {
            Item::Gap => {}
            Item::Heading(line) => drop(canvas.write(row, line)),
            Item::Binding(keys, width, action) => {
                let wording = action.wording();
                canvas.write(take_left(&mut row, width), canvas.span(Role::Key, keys));
                take_left(&mut row, 2);
                let description = canvas.span(Role::Text, wording.description);
                let fits = description.width() + wording.name.len() < row.width.into();
                let name = canvas.span(Role::Muted, if fits { wording.name } else { "" });
                canvas.write_ends(row, description, name);
            }
        }
    }
}

/// The keys for where you are come first.
fn items(canvas: &Canvas, hub: &Hub) -> Vec<Item> {
    let keymap = &canvas.state.options.keymap;
    let mut contexts = CONTEXTS;
    contexts.sort_by_key(|&(context, ..)| Some(context) != canvas.state.context());
    let bound = contexts.into_iter().filter(|&(context, ..)| keymap.reaches(context));
    let sections = bound.map(|(context, _, title)| {
        let mut heading = Line::from(canvas.strong(Role::Text, title));
        let prefix = keymap.prefix.filter(|_| context == Context::AfterPrefix);
        heading.extend(prefix.map(|prefix| canvas.strong(Role::Key, format!("  {prefix}"))));
        (heading, keymap.table(context))
    });
    let keyless = Action::all().filter(|&action| keymap.any_chord(None, action).is_none());
    let keyless = keyless.map(|action| (Vec::new(), action)).collect();
    let last = (canvas.strong(Role::Text, "Only in the palette").into(), keyless);

    let mut items = Vec::new();
    for (heading, rows) in sections.chain([last]) {
        let mut rows: Vec<_> = rows.into_iter().map(|(keys, act)| (keys.join(" "), act)).collect();
        rows.retain(|(keys, action)| {
            let wording = action.wording();
            hub.admits(&format!("{keys} {} {} {heading}", wording.name, wording.description))
        });
        if !rows.is_empty() {
            items.extend((!items.is_empty()).then_some(Item::Gap));
            items.push(Item::Heading(heading));
            let widest =
                rows.iter().map(|(keys, _)| keys.chars().count()).max().unwrap_or_default();
            let width = widest.clamp(*KEYS_WIDTH.start(), *KEYS_WIDTH.end());
            items.extend(rows.into_iter().map(|(keys, action)| Item::Binding(keys, width, action)));
        }
    }
    items
}
