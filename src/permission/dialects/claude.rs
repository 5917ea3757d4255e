//! Claude Code's `PermissionRequest` hook.

use std::path::{Path, PathBuf};

use canopy_protocol::consent::Decision;
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::permission::{AskPermission, Permission};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use similar::TextDiff;

use super::{Dialect, denial};

/// Their dialogs have choices of their own.
const INTERVIEWS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];
const LARGEST_FILE: u64 = 8 << 20;
/// After this, a diff is still right but no longer the shortest.
const DIFF_PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);

#[derive(Deserialize)]
pub struct Claude {
    tool_name: String,
    tool_input: Map<String, Value>,
    #[serde(default)]
    cwd: PathBuf,
    permission_suggestions: Option<Vec<Value>>,
}

impl Dialect for Claude {
    fn ask(&self) -> Option<AskPermission> {
        if INTERVIEWS.contains(&self.tool_name.as_str()) {
            return None;
        }
        let (mut arguments, diff) = (self.tool_input.clone(), self.diff());
        if diff.is_some() {
            let is_in_diff = ["content", "old_string", "new_string", "replace_all"];
            arguments.retain(|name, _| !is_in_diff.contains(&name.as_str()));
        }
        let mut details = Detail::of_arguments(&arguments);
        details.extend(diff.map(|diff| Detail::new("diff", &diff, Format::Diff)));
        let title = match (self.tool_name.as_str(), self.text("command"), self.text("file_path")) {
            ("Bash", Some(command), _) => {
                details.push(Detail::new("folder", &self.cwd.to_string_lossy(), Format::Code));
                format!("run {command}")
            }
            ("Edit" | "Write", _, Some(file)) => format!("edit {}", self.short(file)),
            (tool, ..) => format!("use {tool}"),
        };
        let rules = self.rules().into_iter().map(|(tool, content)| match content {
            Some(content) => format!("{tool}({content})"),
            None => tool.into(),
        });
        let always = Some(Vec::from_iter(rules).join("\n")).filter(|rules| !rules.is_empty());
        Some(AskPermission { title, details, always, ..AskPermission::default() })
    }

    fn reply(&self, permission: &Permission) -> Value {
        let decision = match denial(permission) {
            Some(message) => json!({"behavior": "deny", "message": message}),
            None if permission.decision == Decision::Always => {
                let rules = self.rules().into_iter().map(|(tool, content)| match content {
                    Some(content) => json!({"toolName": tool, "ruleContent": content}),
                    None => json!({"toolName": tool}),
                });
                // Its own suggestion would write them into the project's settings.
                let update = json!({
                    "type": "addRules", "behavior": "allow", "destination": "session",
                    "rules": Value::from_iter(rules),
                });
                json!({"behavior": "allow", "updatedPermissions": [update]})
            }
            None => json!({"behavior": "allow"}),
        };
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
    }
}

impl Claude {
    fn text(&self, argument: &str) -> Option<&str> {
        self.tool_input.get(argument)?.as_str()
    }

    fn short<'a>(&self, file: &'a str) -> &'a str {
        Path::new(file).strip_prefix(&self.cwd).ok().and_then(Path::to_str).unwrap_or(file)
    }

    /// The tools and patterns that it suggests allowing. A change of mode or a whole shell is more
    /// than one key should grant.
    fn rules(&self) -> Vec<(&str, Option<&str>)> {
        let suggestions = self.permission_suggestions.iter().flatten();
        let allowing =
            suggestions.filter(|it| it["type"] == "addRules" && it["behavior"] == "allow");
        let rules = allowing.filter_map(|it| it["rules"].as_array()).flatten();
        let rules =
            rules.filter_map(|it| Some((it["toolName"].as_str()?, it["ruleContent"].as_str())));
        let is_narrow = |(tool, content): &(&str, Option<&str>)| {
            content.map_or(tool.starts_with("mcp__"), |content| content != "*")
        };
        rules.filter(is_narrow).collect()
    }

    /// `None` if it is no edit, or if what it would make of the file cannot be told for sure.
    fn diff(&self) -> Option<String> {
        let file =
            self.text("file_path").filter(|_| ["Edit", "Write"].contains(&&*self.tool_name))?;
        let path = self.cwd.join(file);
        let before = match path.metadata() {
            Ok(found) if found.is_file() && found.len() <= LARGEST_FILE => {
                std::fs::read_to_string(&path).ok()?
            }
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => String::new(),
            _ => return None,
        };
        let after = if self.tool_name == "Write" {
            self.text("content")?.to_owned()
        } else {
            let old = self.text("old_string").filter(|it| !it.is_empty() && before.contains(it))?;
            let is_everywhere = self.tool_input.get("replace_all") == Some(&Value::Bool(true));
            let count = if is_everywhere { usize::MAX } else { 1 };
            before.replacen(old, self.text("new_string")?, count)
        };
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&before, &after);
        let name = self.short(file);
        Some(diff.unified_diff().header(name, name).to_string()).filter(|diff| !diff.is_empty())
    }
}
