//! Draws the graph editor.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::status::Label;
use crate::state::State;

/// What its pane and its tab are called.
pub fn label<'a>(state: &'a State, id: &str) -> Label<'a> {
    Label { about: state.graph(id).map(|graph| graph.name.clone()), ..Label::named("edit") }
}

pub fn draw(_canvas: &mut Canvas, _room: Rect, _id: &str) {}
