//! What this client holds of a graph's report.

use super::State;
use crate::action::report::ReportAction;

#[derive(Debug, Default)]
pub struct ReportView {}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn report_refusal(&self, action: ReportAction) -> Option<&'static str> {
        match action {}
    }
}
