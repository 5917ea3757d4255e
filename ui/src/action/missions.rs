//! The actions of the list of missions.

use super::Action::{self, InMissions};
use MissionAction::*;

table! {
    MissionAction:
    Try "try-mission", "try it", "Take the mission's first step";
    NextLocked "next-locked", "next locked", "Go to the next mission that is still locked";
    Filter "filter-missions", "filter", "Narrow the list to what you type";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[InMissions(Try), InMissions(NextLocked), InMissions(Filter)];
