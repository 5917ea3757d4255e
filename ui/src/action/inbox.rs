//! The actions of the inbox, with its dial and its log.

use super::Action::{self, InInbox};
use InboxAction::*;

table! {
    InboxAction:
    Allow "allow", "allow", "Allow it, this once";
    Always "always", "always", "Allow it, and its like from now on";
    Deny "deny", "deny", "Deny it";
    DenyWithNote "deny-with-note", "deny with a note", "Deny it, and tell the agent why";
    Write "type-answer", "type an answer", "Answer in your own words";
    Enter "open-item", "open", "Go to where the item comes from; on the dial, choose the level";
    Next "next-item", "next", "Go to the next item or row";
    Previous "previous-item", "previous", "Go to the item or row before";
    Top "top", "top", "Scroll to the first line";
    Bottom "bottom", "bottom", "Scroll to the last line";
    NextPage "next-page", "page", "Go round the items, the dial and the log";
    PreviousPage "previous-page", "page before", "Go round them the other way";
    Revoke "revoke", "revoke", "End the grant, so that the dial decides again";
    Refresh "refresh", "refresh", "Read the dial and the log again";
}

/// The actions worth a hint, the most useful first. An item shows its own answers, and the dial
/// says what the first of these does there.
pub const HINTED: &[Action] =
    &[InInbox(Enter), InInbox(Revoke), InInbox(Next), InInbox(NextPage), InInbox(Refresh)];
