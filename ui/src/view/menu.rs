//! The menu that the right button opens, beside the pointer.

use ratatui::layout::{Margin, Rect};

use super::canvas::Canvas;
use crate::action::Action;
use crate::area::row;
use crate::state::Target;
use crate::state::menu::Menu;
use crate::theme::Role;

const WIDTH: u16 = 32;

pub fn draw(canvas: &mut Canvas, menu: &Menu) {
    let state = canvas.state;
    let wanted =
        Rect::new(menu.at.x, menu.at.y.saturating_add(1), WIDTH, menu.actions.len() as u16 + 2);
    let area = wanted.clamp(canvas.frame.buffer.area);
    canvas.clear(area);
    canvas.border(area, Role::Focus);
    for (index, &action) in menu.actions.iter().enumerate() {
        let line = row(area.inner(Margin::new(1, 1)), index);
        let role = if state.refusal(action).is_some() { Role::Muted } else { Role::Text };
        let label = if action == Action::Zoom && state.is_zoomed() {
            "unzoom"
        } else {
            action.wording().hint
        };
        let chord = state.options.keymap.chord(None, action).unwrap_or_default();
        let (label, chord) = (canvas.span(role, label), canvas.span(Role::Muted, chord));
        canvas.write_ends(line.inner(Margin::new(1, 0)), label, chord);
        if index == menu.cursor {
            canvas.tint(line, Role::Selection);
        }
        canvas.target(line, Target::Action(action));
    }
}
