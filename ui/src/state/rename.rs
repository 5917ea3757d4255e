//! The dialog that asks for a name.

use canopy_protocol::layout::PaneId;

use super::editor::{Editor, line_editor};

#[derive(Debug, Clone)]
pub enum Named {
    /// By one of its panes.
    Tab(PaneId),
    Session(String),
}

#[derive(Debug)]
pub struct Rename {
    pub named: Named,
    pub editor: Editor,
    pub error: Option<String>,
}

impl Rename {
    pub fn new(named: Named, name: &str) -> Self {
        Self { named, editor: line_editor(name), error: None }
    }
}
