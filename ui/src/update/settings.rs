//! Puts changed settings, themes and keymaps into force.

use canopy_protocol::settings::SettingRow;
use serde_json::Value;

use super::{Effect, Step};
use crate::appearance::{AUTOMATIC_THEME, Appearance, Names};
use crate::picture::Preference;
use crate::state::State;
use crate::state::settings::{KEYMAP, THEME, typed};
use crate::theme::Role;

impl Step<'_> {
    pub(super) fn put_settings(&mut self, mut rows: Vec<SettingRow>) {
        let state = &mut *self.state;
        // The window keeps this machine's look and keys, whichever host it shows.
        let is_of_window = |key: &str| key.starts_with("tui.") || key == "notifications.enabled";
        rows.retain(|row| !(state.host.remote && is_of_window(&row.key)));
        let before = std::mem::replace(&mut state.settings.rows, rows);
        let (settings, options) = (&state.settings, &mut state.options);
        let switch = |key| settings.value(key).and_then(Value::as_bool);
        if let Some(mouse) = switch("tui.mouse").filter(|&mouse| mouse != options.mouse) {
            options.mouse = mouse;
            self.effects.push(Effect::TakeMouse(mouse));
        }
        options.notifications = switch("notifications.enabled").unwrap_or(options.notifications);
        options.mission_toasts = switch("tui.mission_toasts").unwrap_or(options.mission_toasts);
        let step = settings.value("tui.scroll_step").and_then(Value::as_u64);
        options.scroll_step = step.map_or(options.scroll_step, |step| step as u16);
        let graphics = settings.value("tui.graphics").and_then(Value::as_str);
        options.graphics = graphics.map_or(options.graphics, Preference::named);
        for (key, name) in [(THEME, &mut options.names.theme), (KEYMAP, &mut options.names.keymap)]
        {
            settings.value(key).into_iter().for_each(|value| *name = typed(value));
        }
        if !before.is_empty() {
            self.replace_faults(faults_in(&before), faults_in(&self.state.settings.rows));
        }
        self.state.dirty = true;
    }

    /// Has the files read if another theme or keymap is wanted than was read last.
    pub(super) fn follow_names(&mut self) {
        let State { options, settings, host_background, .. } = self.state;
        let wanted = (options.names.theme_on(*host_background), &*options.names.keymap);
        if wanted != (&settings.loaded.theme, &settings.loaded.keymap) {
            settings.loaded = Names { theme: wanted.0.into(), keymap: wanted.1.into() };
            self.read_appearance();
        }
    }

    pub(super) fn read_appearance(&mut self) {
        self.effects.push(Effect::ReadAppearance(self.state.settings.loaded.clone()));
    }

    pub(super) fn put_appearance(&mut self, appearance: Appearance) {
        let before = self.file_faults();
        let (settings, options) = (&mut self.state.settings, &mut self.state.options);
        settings.themes.fault = appearance.theme.map(|theme| options.theme = theme).err();
        settings.keymaps.fault = appearance.keymap.map(|keymap| options.keymap = keymap).err();
        (settings.themes.names, settings.keymaps.names) = (appearance.themes, appearance.keymaps);
        settings.themes.names.push(AUTOMATIC_THEME.into());
        self.replace_faults(before, self.file_faults());
        self.state.dirty = true;
    }

    fn file_faults(&self) -> String {
        let settings = &self.state.settings;
        let faults = [&settings.themes.fault, &settings.keymaps.fault].into_iter().flatten();
        faults.map(|fault| format!("{fault}. The last good one stays in force.\n")).collect()
    }

    /// Tells of faults once, and takes that back when they are mended.
    fn replace_faults(&mut self, before: String, now: String) {
        if now.is_empty() {
            self.state.notice.take_if(|notice| notice.text == before);
        } else if now != before {
            self.state.notify(Role::Attention, now);
        }
    }
}

fn faults_in(rows: &[SettingRow]) -> String {
    let invalid = rows.iter().filter_map(|row| Some((row, row.status.strip_prefix("invalid: ")?)));
    invalid
        .map(|(row, cause)| format!("{}: {cause}. What was in force stays.\n", row.key))
        .collect()
}
