//! The actions of the graph view.

use super::Action::{self, InGraph};
use GraphAction::*;

table! {
    GraphAction:
    Pause "pause", "pause", "Pause once the running node ends";
    Continue "continue", "continue", "Go on where the graph stopped";
    Land "land", "land", "Merge the run's branch into your checkout";
    EarlierRun "earlier-run", "earlier", "Read the output of the run before";
    LaterRun "later-run", "later", "Read the output of the run after";
    Details "details", "details", "Read the run's notes, blocker and specs";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InGraph(Pause),
    InGraph(Continue),
    InGraph(Land),
    InGraph(EarlierRun),
    InGraph(LaterRun),
    InGraph(Details),
    Action::Close,
    Action::Detach,
];
