//! The actions of the roster.

use super::Action::{self, InRoster};
use RosterAction::*;

table! {
    RosterAction:
    MarkOut "mark-out", "mark out", "Have graphs pass over the agent, for good or until a time";
    MarkIn "mark-in", "back in", "Let graphs use the agent again";
    NewCrew "new-crew", "new crew", "Make a crew";
    AddMember "add-member", "add member", "Add an agent to the crew";
    Edit "edit-crew", "edit", "Change the crew or the member";
    MoveUp "member-up", "move up", "Move the member up its crew";
    MoveDown "member-down", "move down", "Move the member down its crew";
    Delete "delete-entry", "delete", "Delete the crew, the member or the agent's mark";
    Read "read-entry", "open", "Read why the agent is out, or go to the graph";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InRoster(MarkIn),
    InRoster(MarkOut),
    InRoster(Edit),
    InRoster(AddMember),
    InRoster(NewCrew),
    InRoster(MoveUp),
    InRoster(MoveDown),
    InRoster(Delete),
    InRoster(Read),
];
