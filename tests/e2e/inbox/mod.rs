//! The gate and the inbox, with an agent in a session whose tools the test calls.

mod asks;
mod dial;
mod notifying;
mod questions;
mod rest;

use serde_json::{Value, json};

use crate::prompts::AGENT;
use crate::support::{Bridge, Outcome, World, eventually};

struct Desk {
    world: World,
}

impl Desk {
    /// At `ask`, and a parked call comes back at once.
    fn new() -> Self {
        let mut world = World::new();
        world.env.insert("CANOPY_POLICY".into(), world.path("policy.toml").display().to_string());
        world.write(".canopy/config.toml", "[consent]\nautonomy = 'ask'\nhold_seconds = 0\n");
        world.add_script("claude", &format!("echo \"$CANOPY_CALLER\" > \"$HOME/token\"\n{AGENT}"));
        world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
        world.await_text("it", "❯");
        Self { world }
    }

    fn hold_calls(&self) {
        self.world.canopy(&["config", "set", "consent.hold_seconds", "600"]).ok();
    }

    fn as_agent(&self, args: &[&str]) -> std::process::Command {
        let mut command = self.world.command(args);
        command.env("CANOPY_CALLER", self.world.read("token").trim());
        command
    }

    fn agent(&self) -> Bridge {
        Bridge::open(&mut self.as_agent(&["stdio"]))
    }

    fn json(&self, args: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.world.canopy(&[args, &["--json"]].concat()).json()).unwrap()
    }

    fn items(&self) -> Vec<Value> {
        self.json(&["inbox"])
    }

    #[track_caller]
    fn only_item(&self) -> Value {
        eventually(|| match &self.items()[..] {
            [item] => Ok(item.clone()),
            other => Err(format!("one item in {other:?}")),
        })
    }

    #[track_caller]
    fn answer(&self, words: &[&str]) -> Outcome {
        let item = self.only_item();
        self.world.canopy(&[&["inbox", "answer", &id_of(&item)[..8]], words].concat())
    }

    fn specs(&self) -> Vec<String> {
        let specs = self.json(&["spec", "list"]);
        specs.iter().map(|spec| spec["name"].as_str().unwrap().into()).collect()
    }

    /// The oldest first.
    fn decisions(&self) -> String {
        let entries = self.json(&["inbox", "log"]);
        let words: Vec<_> =
            entries.iter().rev().map(|it| it["decision"].as_str().unwrap()).collect();
        words.join(" ")
    }

    #[track_caller]
    fn await_told(&self, text: &str) -> String {
        eventually(|| {
            let told = self.world.read("submitted");
            if told.contains(text) { Ok(told) } else { Err(format!("{text:?} in {told:?}")) }
        })
    }
}

fn id_of(item: &Value) -> &str {
    item["id"].as_str().unwrap()
}

fn spec(name: &str) -> Value {
    json!({"name": name, "description": "Make it so."})
}

fn begin(agent: &mut Bridge, tool: &str, arguments: Value) -> u64 {
    agent.send("tools/call", json!({"name": tool, "arguments": arguments}))
}

#[track_caller]
fn park(agent: &mut Bridge, tool: &str, arguments: Value) {
    assert_eq!(agent.call(tool, arguments).unwrap()["pending"], true);
}
