//! What this client holds of the backlog.

use super::State;
use crate::action::backlog::BacklogAction;

#[derive(Debug, Default)]
pub struct BacklogView {}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn backlog_refusal(&self, action: BacklogAction) -> Option<&'static str> {
        match action {}
    }
}
