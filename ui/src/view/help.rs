//! The box that lists what may follow the prefix.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::canvas::Canvas;
use crate::action::Action;
use crate::area::{row, take_bottom, take_left};
use crate::keymap::Context;
use crate::state::Target;
use crate::theme::Role;

const BOX_COLUMN_WIDTH: usize = 24;

pub fn prefix_box(canvas: &mut Canvas, mut panes: Rect) {
    let (state, keymap) = (canvas.state, &canvas.state.options.keymap);
    let mut table = keymap.table(Context::AfterPrefix);
    let is_idle = |action| action == Action::Resume && state.refusal(action).is_some();
    table.retain(|&(_, action)| state.offers(action) && !is_idle(action));
    let columns = (usize::from(panes.width).saturating_sub(4) / BOX_COLUMN_WIDTH).clamp(1, 3);
    // In a small window, what cannot run makes way for what can.
    if table.len() > columns * usize::from(panes.height.saturating_sub(2)) {
        table.retain(|&(_, action)| state.refusal(action).is_none());
    }
    let rows = table.len().div_ceil(columns).max(1);
    let mut area = take_bottom(&mut panes, rows + 2);
    let spare = usize::from(area.width).saturating_sub(columns * BOX_COLUMN_WIDTH + 4);
    take_left(&mut area, spare);
    canvas.titled_box(area, &keymap.prefix.map(|key| key.to_string()).unwrap_or_default());
    let mut body = area.inner(Margin::new(2, 1));
    for entries in table.chunks(rows) {
        let column = take_left(&mut body, BOX_COLUMN_WIDTH);
        for (index, (keys, action)) in entries.iter().enumerate() {
            let (key, text) = match state.refusal(*action) {
                None => (Role::Key, Role::Text),
                Some(_) => (Role::Muted, Role::Muted),
            };
            let all = Some(keys.join(" ")).filter(|all| all.chars().count() <= 6);
            let key = canvas.strong(key, format!("{:>6}", all.as_ref().unwrap_or(&keys[0])));
            canvas.write(
                row(column, index),
                vec![key, Span::raw("  "), canvas.span(text, action.wording().hint)],
            );
            canvas.target(row(column, index), Target::Action(*action));
        }
    }
}
