//! Keys, clicks and replies in a graph's report.

use canopy_protocol::{Error, Event};

use super::{Reply, Step};
use crate::action::report::ReportAction;
use crate::state::dialog::Typed;
use crate::state::form::Answers;
use crate::state::report::{Intent, Spot};

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {}

impl Step<'_> {
    pub(super) fn perform_in_report(&mut self, _id: &str, action: ReportAction) {
        match action {}
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_report(&mut self, _id: &str, _lines: i64) {}

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(super) fn back_in_report(&mut self, _id: &str) -> bool {
        false
    }

    /// Asks for what is on screen and missing. It runs after every change.
    pub(super) fn follow_report(&mut self, _shown: &[String]) {}

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(super) fn outdate_report(&mut self) {}

    pub(super) fn report_pushed(&mut self, _event: &Event) {}

    pub(super) fn report_replied(&mut self, asked: Asked, _reply: Reply) -> Result<(), Error> {
        match asked {}
    }

    /// A form was submitted, or a confirmation given.
    pub(super) fn carry_out_in_report(
        &mut self,
        intent: Intent,
        _: &Answers,
    ) -> Result<(), String> {
        match intent {}
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_report(&mut self, spot: Spot, _clicks: u8) {
        match spot {}
    }

    /// What `read_line` took.
    pub(super) fn line_in_report(&mut self, _id: &str, _text: &str, _typed: Typed) {}
}
