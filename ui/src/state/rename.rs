//! The dialog that asks for a name.

use canopy_protocol::layout::PaneId;
use ratatui_textarea::{CursorMove, TextArea};

#[derive(Debug, Clone)]
pub enum Named {
    /// By one of its panes.
    Tab(PaneId),
    Session(String),
}

#[derive(Debug)]
pub struct Rename {
    pub named: Named,
    pub editor: Box<TextArea<'static>>,
    pub error: Option<String>,
}

impl Rename {
    pub fn new(named: Named, name: &str) -> Self {
        let mut editor = Box::new(TextArea::new(vec![crate::text::plain(name)]));
        editor.move_cursor(CursorMove::End);
        Self { named, editor, error: None }
    }
}
