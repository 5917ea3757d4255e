//! What this client holds of the graph editor.

use super::State;
use crate::action::graph_editor::GraphEditorAction;

#[derive(Debug, Default)]
pub struct GraphEditorView {}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn graph_editor_refusal(&self, action: GraphEditorAction) -> Option<&'static str> {
        match action {}
    }
}
