//! The text boxes of dialogs.

use ratatui::style::Style;
use ratatui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};

use crate::text::{plain, plain_lines};

pub type Editor = Box<TextArea<'static>>;

/// With the cursor after the text.
pub fn line_editor(text: &str) -> Editor {
    let mut editor = Box::new(TextArea::new(vec![plain(text)]));
    editor.move_cursor(CursorMove::End);
    editor
}

pub fn lines_editor(text: &str) -> Editor {
    let lines = plain_lines(text).split('\n').map(str::to_owned).collect();
    let mut editor = Box::new(TextArea::new(lines));
    style_cursor(&mut editor);
    editor.set_wrap_mode(WrapMode::WordOrGlyph);
    editor
}

pub fn style_cursor(editor: &mut TextArea) {
    editor.set_cursor_line_style(Style::new());
    editor.set_cursor_style(Style::new().reversed().underlined());
    editor.set_selection_style(Style::new().reversed());
}

/// The box then scrolls down only as far as the cursor needs; it never scrolls up by itself.
pub fn scroll_to_top(editor: &mut TextArea) {
    let (DataCursor(row, col), (top, _)) = (editor.cursor(), editor.scroll_offset());
    if top > 0 {
        editor.scroll((-i16::try_from(top).unwrap_or(i16::MAX), 0));
        let [row, col] = [row, col].map(|place| u16::try_from(place).unwrap_or(u16::MAX));
        editor.move_cursor(CursorMove::Jump(row, col));
    }
}

/// With the cursor after the text, to write on.
pub fn resumed_editor(text: &str) -> Editor {
    let mut editor = lines_editor(text);
    editor.move_cursor(CursorMove::Bottom);
    editor.move_cursor(CursorMove::End);
    editor
}
