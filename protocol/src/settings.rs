//! Reading and writing `config.toml`.

use serde::{Deserialize, Serialize};

words! {
    /// When a change takes effect.
    ApplyTime {
        Now = "applied",
        NextRun = "applies on next run",
        RestartDaemon = "restart the daemon",
        RestartTui = "restart the TUI",
    }
}

words! {
    Source { Default = "default", File = "file" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SettingRow {
    pub key: String,
    pub default: serde_json::Value,
    /// The value in force, which is not the file's when that one is invalid.
    pub value: serde_json::Value,
    pub source: Source,
    pub apply: ApplyTime,
    /// `ok`, `invalid: …` or `unknown`.
    pub status: String,
    /// What may be written, in words.
    pub accepts: String,
    pub description: String,
}

operation! {
    /// Lists every setting with its value and where that came from.
    "config_list", Read, [Owner],
    ListSettings {}
    -> SettingRows, "config"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SettingRows {
    pub items: Vec<SettingRow>,
}

operation! {
    /// Writes a setting, given as a person would type it.
    "config_set", Critical, [Owner],
    SetSetting { key: String, value: String }
    -> SettingRow, "setting"
}

operation! {
    /// Removes a setting from the file, so that its default holds.
    "config_reset", Critical, [Owner],
    ResetSetting { key: String }
    -> SettingRow, "setting"
}
