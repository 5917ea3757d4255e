//! The list of missions, which a pane and the hub share, and the toast.

use canopy_protocol::mission::Mission;
use jiff::Timestamp;

use super::State;
use super::dialog::Dialog;
use super::hub::{Hub, HubTab};
use crate::action::missions::MissionAction;
use crate::instructions::first_step;
use crate::text::has_words;

pub const TOO_OLD: &str = "This daemon is too old to have missions; upgrade it.";

#[derive(Debug, Default)]
pub struct MissionsView {
    /// Group by group.
    pub items: Vec<Mission>,
    /// Why the daemon could not list them.
    pub fault: Option<String>,
    /// They have been asked for, and events keep them current from then on.
    pub is_followed: bool,
    /// A mission's id. While that is not listed, the first is selected.
    pub selected: Option<String>,
    pub filter: String,
    pub toast: Option<Toast>,
}

/// Missions that are unlocked while it shows join it.
#[derive(Debug)]
pub struct Toast {
    pub titles: Vec<String>,
    pub until: Timestamp,
}

/// What a click can hit: a mission, by its id.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub String);

impl State {
    pub fn hub_on_missions(&self) -> Option<&Hub> {
        let Dialog::Hub(hub) = self.dialogs.last()? else { return None };
        Some(hub).filter(|hub| hub.tab == HubTab::Missions)
    }

    pub fn mission_rows(&self) -> Vec<&Mission> {
        let of_hub = self.hub_on_missions().map(|hub| &hub.filter.lines()[0]);
        let admits = |Mission { title, category, challenge, .. }: &&Mission| {
            has_words(
                &format!("{title} {category} {challenge}"),
                of_hub.unwrap_or(&self.missions.filter),
            )
        };
        self.missions.items.iter().filter(admits).collect()
    }

    pub fn mission_cursor(&self, rows: &[&Mission]) -> usize {
        let selected = self.missions.selected.as_ref();
        rows.iter().position(|mission| Some(&mission.id) == selected).unwrap_or_default()
    }

    pub fn selected_mission(&self) -> Option<&Mission> {
        let rows = self.mission_rows();
        rows.get(self.mission_cursor(&rows)).copied()
    }

    pub fn next_locked_mission(&self) -> Option<&Mission> {
        let rows = self.mission_rows();
        let onwards = rows.iter().cycle().skip(self.mission_cursor(&rows) + 1);
        onwards.take(rows.len()).find(|mission| !mission.is_unlocked()).copied()
    }

    pub fn mission_refusal(&self, action: MissionAction) -> Option<&'static str> {
        match (action, self.selected_mission()) {
            _ if !self.has_feature("missions") => Some(TOO_OLD),
            (MissionAction::Filter, _) if !self.missions.items.is_empty() => None,
            (_, None) => Some("No mission is listed."),
            (MissionAction::Try, Some(mission)) => match first_step(&mission.how) {
                Some(step) => self.refusal(step),
                None => Some("This mission starts outside the TUI."),
            },
            _ if self.next_locked_mission().is_none() => Some("All of these are unlocked."),
            _ => None,
        }
    }
}
