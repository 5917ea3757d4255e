//! The actions of the background agents' view.

use super::Action::{self, InBackground};
use BackgroundAction::*;

table! {
    BackgroundAction:
    Read "read-runs", "open", "Go into the agent's history, and then a run's transcript";
    New "new-background", "new", "Make a background agent";
    Edit "edit-background", "edit", "Change the agent's prompt, trigger or harness";
    Run "run-background", "run now", "Run the agent now";
    Stop "stop-background", "stop", "End the agent's run";
    Disable "disable-background", "disable", "Keep the agent from firing";
    Enable "enable-background", "enable", "Let the agent fire again";
    Delete "delete-background", "delete", "Delete the agent with its history";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InBackground(Read),
    InBackground(Run),
    InBackground(Stop),
    InBackground(New),
    InBackground(Edit),
    InBackground(Disable),
    InBackground(Enable),
    InBackground(Delete),
];
