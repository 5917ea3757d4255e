//! The actions of the browser view, on its recordings.

use super::Action::{self, InReplay};
use ReplayAction::*;

table! {
    ReplayAction:
    Play "play", "play", "Play the recording, or pause it";
    Earlier "earlier-step", "earlier", "Go to the step before";
    Later "later-step", "later", "Go to the step after";
    First "first-step", "first", "Go to the first step";
    Last "last-step", "last", "Go to the last step";
    FilterTab "filter-tab", "one tab", "Show only the next tab's steps, or all again";
    Enlarge "enlarge", "enlarge", "Let the picture fill the view, or put it back";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] =
    &[InReplay(Play), InReplay(Earlier), InReplay(Later), InReplay(FilterTab), InReplay(Enlarge)];
