//! Draws the roster.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::status::Label;
use crate::state::State;

/// What its pane and its tab are called.
pub fn label<'a>(_state: &'a State) -> Label<'a> {
    Label::named("roster")
}

pub fn draw(_canvas: &mut Canvas, _room: Rect) {}
