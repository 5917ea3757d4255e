//! The actions of the backlog.

use super::Action;

table! {
    BacklogAction:
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[Action::Back, Action::Close, Action::Help];
