//! Keys and clicks in the hub.

use canopy_protocol::input::{Key, KeyCode, Modifiers};
use canopy_protocol::settings::{ListSettings, ResetSetting, SetSetting, SettingRow};

use super::dialog::{cancels, edit_text, list_step};
use super::perform::moved;
use super::{Purpose, Step};
use crate::state::AWAY;
use crate::state::dialog::Dialog;
use crate::state::editor::line_editor;
use crate::state::hub::{HUB_TABS, Hub, HubTab, Typing};
use crate::state::settings::typed;
use crate::theme::Role;

impl Step<'_> {
    pub(super) fn open_hub(&mut self, tab: HubTab) {
        self.state.dialogs.push(Dialog::Hub(Hub::new(tab)));
        self.read_appearance();
        if self.state.connected {
            self.ask(&ListSettings {}, Purpose::Settings);
        }
    }

    fn hub(&mut self) -> Option<&mut Hub> {
        let Dialog::Hub(hub) = self.state.dialogs.last_mut()? else { return None };
        Some(hub)
    }

    pub(super) fn hub_key(&mut self, key: Key) {
        use KeyCode::*;
        let step = list_step(key, self.state.size);
        let is_looking = self.state.hub_on_shelf().and(self.state.shelf.looking).is_some();
        let Some(hub) = self.hub() else { return };
        let at = HUB_TABS.iter().position(|(_, tab, _)| *tab == hub.tab).unwrap_or_default();
        match (&mut hub.typing, key.code) {
            (Typing::Value { .. }, _) if cancels(key) => {
                (hub.typing, hub.refusal) = (Typing::Nowhere, None)
            }
            (Typing::Value { key, editor }, Enter) => {
                let (key, value) = (key.clone(), editor.lines().concat());
                self.write_setting(key, Some(value));
            }
            (Typing::Value { editor, .. }, _) => edit_text(editor, key),
            _ if let Some(rows) = step => self.move_in_hub(rows),
            (Typing::Filter, _) if cancels(key) => *hub = Hub::new(hub.tab),
            (Typing::Filter, Enter) => hub.typing = Typing::Nowhere,
            (Typing::Filter, _) => {
                edit_text(&mut hub.filter, key);
                hub.cursor = 0;
            }
            (_, Esc) if is_looking => self.state.shelf.looking = None,
            (_, Esc) if !hub.filter.is_empty() => *hub = Hub::new(hub.tab),
            _ if cancels(key) => drop(self.state.dialogs.pop()),
            (_, F(1) | Char('q' | '?')) => drop(self.state.dialogs.pop()),
            (_, Char('/')) if hub.tab != HubTab::Remote => hub.typing = Typing::Filter,
            (_, Char(typed)) if let Some(to) = HUB_TABS.iter().position(|it| it.0 == typed) => {
                self.go_to_hub_tab(to)
            }
            (_, Tab) => {
                let back = key.modifiers.contains(Modifiers::SHIFT);
                let step = if back { HUB_TABS.len() - 1 } else { 1 };
                self.go_to_hub_tab((at + step) % HUB_TABS.len());
            }
            (_, Char('j')) => self.move_in_hub(1),
            (_, Char('k')) => self.move_in_hub(-1),
            _ if hub.tab == HubTab::Missions => self.mission_key_in_hub(key),
            _ if hub.tab == HubTab::Shelf => self.shelf_key_in_hub(key),
            _ if hub.tab == HubTab::Remote => self.remote_tab_key(key),
            _ => self.setting_key(key),
        }
    }

    pub(super) fn go_to_hub_tab(&mut self, index: usize) {
        if let Some((hub, &(_, tab, _))) = self.hub().zip(HUB_TABS.get(index)) {
            *hub = Hub::new(tab);
        }
    }

    pub(super) fn move_in_hub(&mut self, rows: i64) {
        let Some(Dialog::Hub(hub)) = self.state.dialogs.last() else { return };
        let count = match hub.tab {
            HubTab::Settings => hub.settings(self.state).len(),
            HubTab::Keys => self.state.measures.dialog_overflow + 1,
            HubTab::Missions => return self.scroll_missions(rows),
            HubTab::Shelf => return self.scroll_shelf(rows),
            HubTab::Remote => return self.scroll_remote(rows),
        };
        if let Some(hub) = self.hub().filter(|hub| !matches!(hub.typing, Typing::Value { .. })) {
            hub.cursor = moved(hub.cursor, rows, count);
        }
    }

    /// A click selects a row, and a second one changes it.
    pub(super) fn click_in_hub(&mut self, row: usize) {
        let Some(hub) = self.hub() else { return };
        if hub.cursor != row {
            (hub.cursor, hub.typing) = (row, Typing::Nowhere);
        } else if !matches!(hub.typing, Typing::Value { .. }) {
            hub.typing = Typing::Nowhere;
            self.setting_key(KeyCode::Enter.into());
        }
    }

    fn selected_setting(&self) -> Option<SettingRow> {
        let Dialog::Hub(hub) = self.state.dialogs.last()? else { return None };
        hub.selected_setting(self.state).filter(|_| hub.tab == HubTab::Settings).cloned()
    }

    fn setting_key(&mut self, key: Key) {
        use KeyCode::*;
        let Some(row) = self.selected_setting() else { return };
        let (choices, value) = (self.state.settings.choices(&row), typed(&row.value));
        let at = choices.iter().position(|choice| *choice == value);
        match key.code {
            // It is in the file, and is no setting.
            _ if row.default.is_null() => {}
            Char('r') => self.write_setting(row.key, None),
            Enter | Char('e') if choices.is_empty() => {
                let mut editor = line_editor(&value);
                editor.select_all();
                if let Some(hub) = self.hub() {
                    hub.typing = Typing::Value { key: row.key, editor };
                }
            }
            _ if choices.is_empty() => {}
            Enter | Right | Char(' ' | 'l') => {
                self.choose_setting(at.map_or(0, |at| (at + 1) % choices.len()))
            }
            Left | Char('h') => {
                self.choose_setting((at.unwrap_or_default() + choices.len() - 1) % choices.len())
            }
            _ => {}
        }
    }

    pub(super) fn choose_setting(&mut self, choice: usize) {
        if let Some(row) = self.selected_setting()
            && let Some(value) = self.state.settings.choices(&row).into_iter().nth(choice)
        {
            self.write_setting(row.key, Some(value));
        }
    }

    /// With no value, the default.
    fn write_setting(&mut self, key: String, value: Option<String>) {
        let purpose = Purpose::Setting(key.clone());
        match value {
            _ if !self.state.connected => self.setting_refused(key, AWAY.into()),
            Some(value) => self.ask(&SetSetting { key, value }, purpose),
            None => self.ask(&ResetSetting { key }, purpose),
        }
    }

    pub(super) fn setting_written(&mut self, written: SettingRow) {
        if let Some(hub) = self.hub() {
            hub.refusal = None;
            if matches!(&hub.typing, Typing::Value { key, .. } if *key == written.key) {
                hub.typing = Typing::Nowhere;
            }
        }
        let mut rows = self.state.settings.rows.clone();
        if let Some(row) = rows.iter_mut().find(|row| row.key == written.key) {
            *row = written;
        }
        self.put_settings(rows);
    }

    pub(super) fn setting_refused(&mut self, key: String, cause: String) {
        match self.hub() {
            Some(hub) => hub.refusal = Some((key, cause)),
            None => self.state.notify(Role::Failed, cause),
        }
    }
}
