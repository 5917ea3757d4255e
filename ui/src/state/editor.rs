//! The text boxes of dialogs.

use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use crate::text::plain;

pub type Editor = Box<TextArea<'static>>;

/// With the cursor after the text.
pub fn line_editor(text: &str) -> Editor {
    let mut editor = Box::new(TextArea::new(vec![plain(text)]));
    editor.move_cursor(CursorMove::End);
    editor
}

pub fn style_cursor(editor: &mut TextArea) {
    editor.set_cursor_line_style(Style::new());
    editor.set_cursor_style(Style::new().reversed().underlined());
    editor.set_selection_style(Style::new().reversed());
}
