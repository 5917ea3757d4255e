//! Missions, which teach the product. The daemon unlocks them from what happens, and no request can.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mission {
    pub id: String,
    pub title: String,
    /// One column wide, in any font.
    pub icon: String,
    pub category: String,
    /// What unlocks it, in a sentence.
    pub challenge: String,
    /// How to do that. `{action}` and `{section.action}` stand for the keys of the client's keymap.
    pub how: String,
    /// How many of `goal` there are so far.
    pub progress: usize,
    /// 1, unless it counts something.
    pub goal: usize,
    pub unlocked_at: Option<Timestamp>,
}

impl Mission {
    pub fn is_unlocked(&self) -> bool {
        self.unlocked_at.is_some()
    }
}

pub fn count_unlocked<'a>(missions: impl IntoIterator<Item = &'a Mission>) -> usize {
    missions.into_iter().filter(|mission| mission.is_unlocked()).count()
}

operation! {
    /// Lists the missions, group by group. Each step of one is pushed as `mission_advanced`.
    "mission_list", Read, [Owner, Agent],
    ListMissions {}
    -> Missions, "missions"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Missions {
    pub missions: Vec<Mission>,
}
