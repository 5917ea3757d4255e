//! The actions of the graph editor.

use super::Action;

table! {
    GraphEditorAction:
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[Action::Back, Action::Close, Action::Help];
