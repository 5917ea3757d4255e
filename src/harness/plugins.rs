//! What an agent needs in its environment to tell its status, and to bring its prompts to the inbox.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::home;

/// Names the session or the run whose prompts may go to the inbox. A node that merely inherits it
/// has another id, and is refused.
pub const ASKER_VARIABLE: &str = "CANOPY_ASKER";

/// Each names a file that adds to the user's settings. OpenCode's other way in, a server plugin,
/// holds up its start for over a minute when npm cannot be reached.
const OPENCODE_VARIABLES: [&str; 2] = ["OPENCODE_TUI_CONFIG", "KILO_TUI_CONFIG"];
const OPENCODE_SETTINGS: &str = "opencode-tui.json";
/// A list of folders. Unlike a flag, it also reaches a Claude Code that is started by hand.
const CLAUDE_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_DIRS";

const FILES: [(&str, &str); 6] = [
    ("opencode.js", include_str!("plugins/opencode.js")),
    ("opencode-node.js", include_str!("plugins/opencode-node.js")),
    ("opencode-inbox.js", include_str!("plugins/opencode-inbox.js")),
    (OPENCODE_SETTINGS, r#"{"plugin": ["./opencode.js"]}"#),
    ("claude/.claude-plugin/plugin.json", r#"{"name": "canopy-inbox"}"#),
    ("claude/hooks/hooks.json", include_str!("plugins/claude-hooks.json")),
];

pub fn install(folder: &Path) -> Result<()> {
    for (name, content) in FILES {
        let file = folder.join(name);
        if !fs::read(&file).is_ok_and(|old| old == content.as_bytes()) {
            home::create_private_folder(file.parent().unwrap_or(folder))?;
            fs::write(file, content)?;
        }
    }
    Ok(())
}

/// What the user has set stays in force.
pub fn hand_over(folder: &Path, asker: &str, env: &mut BTreeMap<String, String>) {
    env.insert(ASKER_VARIABLE.into(), asker.into());
    let settings = folder.join(OPENCODE_SETTINGS).display().to_string();
    for variable in OPENCODE_VARIABLES {
        env.entry(variable.into()).or_insert(settings.clone());
    }
    let ours = folder.join("claude").display().to_string();
    let listed = env.remove(CLAUDE_VARIABLE).unwrap_or_default();
    let others = listed.split(':').filter(|other| !other.is_empty() && *other != ours);
    env.insert(CLAUDE_VARIABLE.into(), Vec::from_iter(others.chain([ours.as_str()])).join(":"));
}
