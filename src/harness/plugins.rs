//! What an agent needs in its terminal's environment to tell its status.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::home;

const OPENCODE_PLUGIN: &str = include_str!("plugins/opencode.js");
/// It names a file that adds to the user's settings. OpenCode's other way in, a server plugin,
/// holds up its start for over a minute when npm cannot be reached.
const OPENCODE_VARIABLE: &str = "OPENCODE_TUI_CONFIG";
const OPENCODE_SETTINGS: &str = "opencode-tui.json";

pub fn install(folder: &Path) -> Result<()> {
    home::create_private_folder(folder)?;
    let settings = r#"{"plugin": ["./opencode.js"]}"#;
    for (name, content) in [("opencode.js", OPENCODE_PLUGIN), (OPENCODE_SETTINGS, settings)] {
        if !fs::read(folder.join(name)).is_ok_and(|old| old == content.as_bytes()) {
            fs::write(folder.join(name), content)?;
        }
    }
    Ok(())
}

/// A variable that the user has set is left alone.
pub fn hand_over(folder: &Path, env: &mut BTreeMap<String, String>) {
    let settings = folder.join(OPENCODE_SETTINGS).display().to_string();
    env.entry(OPENCODE_VARIABLE.into()).or_insert(settings);
}
