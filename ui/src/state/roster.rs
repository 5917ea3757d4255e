//! What this client holds of the roster.

use super::State;
use crate::action::roster::RosterAction;

#[derive(Debug, Default)]
pub struct RosterView {}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn roster_refusal(&self, action: RosterAction) -> Option<&'static str> {
        match action {}
    }
}
