//! Draws a diff.

use canopy_protocol::review::Subject;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::status::Label;
use crate::state::State;

/// What its pane and its tab are called.
pub fn label<'a>(_state: &'a State, _id: &Subject) -> Label<'a> {
    Label::named("diff")
}

pub fn draw(_canvas: &mut Canvas, _room: Rect, _id: &Subject) {}
