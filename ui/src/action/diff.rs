//! The actions of a diff.

use super::Action;

table! {
    DiffAction:
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[Action::Back, Action::Close, Action::Help];
