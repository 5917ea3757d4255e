//! The hub: numbered tabs over one list with a filter.

use canopy_protocol::settings::SettingRow;

use super::State;
use super::editor::{Editor, line_editor};
use crate::text::has_words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HubTab {
    Settings,
    Keys,
    Missions,
    Shelf,
    Remote,
}

/// Each with the key that goes to it.
pub const HUB_TABS: &[(char, HubTab, &str)] = &[
    ('1', HubTab::Settings, "Settings"),
    ('2', HubTab::Keys, "Keys"),
    ('3', HubTab::Missions, "Missions"),
    ('4', HubTab::Shelf, "Shelf"),
    ('5', HubTab::Remote, "Remote"),
];

#[derive(Debug)]
pub struct Hub {
    pub tab: HubTab,
    /// The selected row, or in a tab that is only read, the first one in view.
    pub cursor: usize,
    pub filter: Editor,
    pub typing: Typing,
    /// The key of a setting that could not be changed, and why not.
    pub refusal: Option<(String, String)>,
}

/// Where typed text goes.
#[derive(Debug)]
pub enum Typing {
    Nowhere,
    Filter,
    Value { key: String, editor: Editor },
}

impl Hub {
    pub fn new(tab: HubTab) -> Self {
        Self { tab, cursor: 0, filter: line_editor(""), typing: Typing::Nowhere, refusal: None }
    }

    pub fn admits(&self, text: &str) -> bool {
        has_words(text, &self.filter.lines()[0])
    }

    pub fn settings<'a>(&self, state: &'a State) -> Vec<&'a SettingRow> {
        let rows = state.settings.rows.iter();
        let mut rows: Vec<_> =
            rows.filter(|row| self.admits(&format!("{} {}", row.key, row.description))).collect();
        // First what a person here most likely came for, and then what needs mending.
        rows.sort_by_key(|row| {
            let is_usual =
                ["tui.", "notifications."].iter().any(|group| row.key.starts_with(group));
            (row.key != "config.toml", !is_usual, row.status == "ok")
        });
        rows
    }

    pub fn selected_setting<'a>(&self, state: &'a State) -> Option<&'a SettingRow> {
        self.settings(state).into_iter().take(self.cursor + 1).next_back()
    }
}
