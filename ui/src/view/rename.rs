//! The dialog that asks for a name.

use super::canvas::Canvas;
use super::form;
use crate::area::{take_left, take_top};
use crate::state::rename::{Named, Rename};
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, rename: &Rename) {
    let (title, placeholder) = match rename.named {
        Named::Tab(_) => ("Rename the tab", "named after its pane"),
        Named::Session(_) => ("Rename the session", ""),
    };
    let width = canvas.dialog_width(48);
    let error = canvas.paragraphs(Role::Failed, rename.error.as_deref().unwrap_or_default(), width);
    let keys = [("enter", "rename"), ("ctrl+u", "clear"), ("esc", "cancel")];
    let mut body = canvas.dialog(title, width, 1 + error.len(), &keys);
    let mut field = take_top(&mut body, 1);
    canvas.tint(field, Role::Selection);
    take_left(&mut field, 1);
    form::text(canvas, field, &rename.editor, placeholder, true);
    canvas.write_lines(body, error);
}
