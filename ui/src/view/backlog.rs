//! Draws the backlog.

use canopy_protocol::backlog::Scope;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::status::Label;
use crate::state::State;

/// What its pane and its tab are called.
pub fn label<'a>(_state: &'a State, _id: &Scope) -> Label<'a> {
    Label::named("backlog")
}

pub fn draw(_canvas: &mut Canvas, _room: Rect, _id: &Scope) {}
