//! The shape of the chosen template, in the dialog that makes a graph.

use canopy_protocol::editing::Template;
use ratatui::layout::Rect;

use crate::state::dialog;
use crate::state::form::Form;
use crate::state::graph_editor::Intent;
use crate::state::graph_editor::forms::TEMPLATE;
use crate::view::canvas::Canvas;
use crate::view::diagram::{self, Picture};

pub const WIDTH: u16 = 96;
/// Enough for the tallest template.
pub const HEIGHT: usize = 11;

/// None unless the form is that dialog.
pub fn templates(form: &Form) -> Option<&[Template]> {
    let dialog::Intent::GraphEditor(Intent::NewGraph(templates)) = &form.intent else {
        return None;
    };
    Some(templates)
}

pub fn draw(canvas: &mut Canvas, area: Rect, form: &Form) {
    let chosen = form.fields.iter().find(|field| field.label == TEMPLATE).map(|it| it.value.text());
    let mut all = templates(form).into_iter().flatten();
    if let Some(template) = all.find(|template| Some(&template.name) == chosen.as_ref()) {
        let picture = Picture::idle(canvas, &template.outline);
        diagram::draw(canvas, area, &picture);
    }
}
