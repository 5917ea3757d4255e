//! Keys, clicks and replies in the backlog.

use canopy_protocol::backlog::Scope;
use canopy_protocol::{Error, Event};

use super::{Reply, Step};
use crate::action::backlog::BacklogAction;
use crate::state::backlog::{Intent, Spot};
use crate::state::dialog::Typed;
use crate::state::form::Answers;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {}

impl Step<'_> {
    pub(super) fn perform_in_backlog(&mut self, _id: &Scope, action: BacklogAction) {
        match action {}
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_backlog(&mut self, _id: &Scope, _lines: i64) {}

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(super) fn back_in_backlog(&mut self, _id: &Scope) -> bool {
        false
    }

    /// Asks for what is on screen and missing. It runs after every change.
    pub(super) fn follow_backlog(&mut self, _shown: &[Scope]) {}

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(super) fn outdate_backlog(&mut self) {}

    pub(super) fn backlog_pushed(&mut self, _event: &Event) {}

    pub(super) fn backlog_replied(&mut self, asked: Asked, _reply: Reply) -> Result<(), Error> {
        match asked {}
    }

    /// A form was submitted, or a confirmation given.
    pub(super) fn carry_out_in_backlog(
        &mut self,
        intent: Intent,
        _: &Answers,
    ) -> Result<(), String> {
        match intent {}
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_backlog(&mut self, spot: Spot, _clicks: u8) {
        match spot {}
    }

    /// What `read_line` took.
    pub(super) fn line_in_backlog(&mut self, _id: &Scope, _text: &str, _typed: Typed) {}
}
