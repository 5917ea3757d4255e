//! Specs, notes and queues, by the CLI and as MCP tools.

mod draining;
mod import;
mod queues;
mod specs;
mod views;

use serde_json::{Value, json};

use super::Rig;
use crate::doors::post;
use crate::support::Outcome;

const TAGGED: &str = "<spec>\n<objective>Wrap rows</objective>
<functional_requirements>At the pane's width</functional_requirements>
<guidelines>Keep it small</guidelines>\n<out_of_scope>Reflow</out_of_scope>\n</spec>";

struct Desk(Rig);

impl Desk {
    fn new() -> Self {
        Self(Rig::new())
    }

    /// Runs `canopy` in the project, with its arguments written as for a shell.
    fn run(&self, line: &str) -> Outcome {
        let words = shlex::split(line).unwrap();
        self.0.project().canopy(&Vec::from_iter(words.iter().map(String::as_str)))
    }

    #[track_caller]
    fn spec(&self, name: &str, flags: &str) -> String {
        self.run(&format!("spec create --name '{name}' --description 'Do it' {flags}")).ok()
    }

    /// One field of each spec, oldest first.
    #[track_caller]
    fn column(&self, field: &str) -> Value {
        let specs = self.run("spec list --json").json();
        specs.as_array().unwrap().iter().map(|spec| spec[field].clone()).collect()
    }

    /// The names in a queue, each with `:group` if it has one.
    #[track_caller]
    fn order(&self, queue: &str) -> String {
        let queue = self.run(&format!("queue show {queue} --json")).json();
        let word = |spec: &Value| match (spec["name"].as_str().unwrap(), spec["group"].as_str()) {
            (name, Some(group)) => format!("{name}:{group}"),
            (name, None) => name.to_owned(),
        };
        queue["specs"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(" ")
    }

    fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        self.0.tool_with(".canopy/daemon.token", name, arguments)
    }
}

impl Rig {
    pub(super) fn tool_with(
        &self,
        token_file: &str,
        name: &str,
        arguments: Value,
    ) -> Result<Value, String> {
        let token = self.world.read(token_file);
        let headers = format!("Host: localhost\r\nAuthorization: Bearer {}\r\n", token.trim());
        let params = json!({"name": name, "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let reply = post(&self.world, "/mcp", &headers, &request).1;
        let mut parsed: Value = serde_json::from_str(&reply).unwrap();
        match parsed["error"].is_null() && parsed["result"]["isError"] != true {
            true => Ok(parsed["result"]["structuredContent"].take()),
            false => Err(reply),
        }
    }
}
