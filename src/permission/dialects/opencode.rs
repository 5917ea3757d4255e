//! OpenCode's `permission.asked` event, as Canopy's plugins pass it on.

use canopy_protocol::consent::Decision;
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::permission::{AskPermission, Permission};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Dialect, denial};

#[derive(Deserialize)]
pub struct OpenCode {
    permission: String,
    patterns: Vec<String>,
    #[serde(default)]
    metadata: Map<String, Value>,
    #[serde(default)]
    always: Vec<String>,
    /// The arguments of the call, which the plugin adds. The event of an MCP tool has none.
    #[serde(default)]
    input: Map<String, Value>,
}

impl Dialect for OpenCode {
    fn ask(&self) -> Option<AskPermission> {
        let (permission, patterns) = (self.permission.as_str(), self.patterns.join(", "));
        let text = |name| self.metadata.get(name).and_then(Value::as_str);
        let title = match (permission, text("command")) {
            ("bash", command) => format!("run {}", command.unwrap_or(&patterns)),
            ("edit", _) => format!("edit {patterns}"),
            ("external_directory", _) => format!("reach outside its folder: {patterns}"),
            _ if patterns == "*" => format!("use {permission}"),
            _ => format!("use {permission}: {patterns}"),
        };
        let details = match text("diff") {
            Some(diff) => {
                let file = text("filepath").unwrap_or(&patterns);
                vec![
                    Detail::new("file", file, Format::Code),
                    Detail::new("diff", diff, Format::Diff),
                ]
            }
            None if self.input.is_empty() => Detail::of_arguments(&self.metadata),
            None => Detail::of_arguments(&self.input),
        };
        // For an edit it offers every file, which is more than one key should grant.
        let is_narrow = !self.always.is_empty() && self.always.iter().all(|it| it != "*");
        let rules = self.always.iter().map(|pattern| format!("{permission}: {pattern}"));
        let always = is_narrow.then(|| Vec::from_iter(rules).join("\n"));
        Some(AskPermission { title, details, always, ..AskPermission::default() })
    }

    /// A rejection with no message would end the agent's turn.
    fn reply(&self, permission: &Permission) -> Value {
        match denial(permission) {
            Some(message) => json!({"reply": "reject", "message": message}),
            None if permission.decision == Decision::Always => json!({"reply": "always"}),
            None => json!({"reply": "once"}),
        }
    }
}
