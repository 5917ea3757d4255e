//! The actions of the roster.

use super::Action;

table! {
    RosterAction:
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[Action::Back, Action::Close, Action::Help];
