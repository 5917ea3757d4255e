//! The actions of a graph's report.

use super::Action;

table! {
    ReportAction:
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[Action::Back, Action::Close, Action::Help];
