//! What this client holds of a diff.

use super::State;
use crate::action::diff::DiffAction;

#[derive(Debug, Default)]
pub struct DiffView {}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn diff_refusal(&self, action: DiffAction) -> Option<&'static str> {
        match action {}
    }
}
