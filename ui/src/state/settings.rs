//! The daemon's settings, and the themes and keymaps that there are.

use canopy_protocol::settings::SettingRow;
use serde_json::Value;

use crate::appearance::Names;

pub const THEME: &str = "tui.theme";
pub const KEYMAP: &str = "tui.keymap";

#[derive(Debug, Default)]
pub struct Settings {
    pub rows: Vec<SettingRow>,
    /// Whose files were read last.
    pub loaded: Names,
    pub themes: Files,
    pub keymaps: Files,
}

#[derive(Debug, Default)]
pub struct Files {
    pub names: Vec<String>,
    /// Why the chosen one is not in force.
    pub fault: Option<String>,
}

/// A value as a person would type it.
pub fn typed(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Settings {
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.rows.iter().find(|row| row.key == key).map(|row| &row.value)
    }

    fn files(&self, key: &str) -> Option<&Files> {
        match key {
            THEME => Some(&self.themes),
            KEYMAP => Some(&self.keymaps),
            _ => None,
        }
    }

    /// The values of a setting that is chosen, not typed.
    pub fn choices(&self, row: &SettingRow) -> Vec<String> {
        match self.files(&row.key) {
            Some(files) => files.names.clone(),
            None if row.default.is_boolean() => vec!["true".into(), "false".into()],
            None => Vec::new(),
        }
    }

    /// A word to mark the row with, and what is wrong.
    pub fn fault<'a>(&'a self, row: &'a SettingRow) -> Option<(&'static str, &'a str)> {
        match row.status.strip_prefix("invalid: ") {
            Some(cause) => Some(("invalid", cause)),
            None if row.status == "unknown" => {
                Some(("unknown", "Canopy has no such setting; check its spelling in config.toml."))
            }
            None => Some(("invalid", self.files(&row.key)?.fault.as_deref()?)),
        }
    }
}
