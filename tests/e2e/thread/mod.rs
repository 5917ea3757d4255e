//! Threads, with a script in the place of Claude Code.

mod asks;
mod escalating;
mod live;
mod pane;
mod surviving;
mod turns;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::prompts::AGENT;
use crate::support::{Bridge, Outcome, World, eventually, kill_tree, send_signal, wait_until};

/// Headless, it runs the last line of its prompt if that starts with `do `, and else answers.
pub const HEADLESS: &str = r#"
say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
hold() { echo "$CANOPY_CALLER" > "$HOME/token"; until [ -e "$HOME/$1" ]; do sleep 0.02; done; }
if [ "$1" = -p ]; then
    cat > "$HOME/prompt"
    echo "$*" > "$HOME/arguments"
    case "$*" in *--resume=*) [ -e "$HOME/forgotten" ] && exit 1 ;; esac
    echo '{"type":"system","subtype":"init","session_id":"talk-1"}'
    last=$(tail -n 1 "$HOME/prompt")
    case "$last" in "do "*) eval "${last#do }" ;; *) say Heard. ;; esac
    exit
fi
echo "$PWD" >> "$HOME/opened"
for last; do :; done
printf %s "$last" > "$HOME/first-prompt"
"#;

struct Talk {
    world: World,
    id: String,
}

impl Talk {
    fn new() -> Self {
        let mut world = World::new();
        world.env.insert("CANOPY_POLICY".into(), world.path("policy.toml").display().to_string());
        world.add_script("claude", &format!("{HEADLESS}{AGENT}"));
        Self::within(world, &[])
    }

    fn within(world: World, options: &[&str]) -> Self {
        let id = world.canopy(&[&["thread", "new"], options].concat()).ok();
        Self { world, id }
    }

    fn thread(&self, command: &str, rest: &[&str]) -> Outcome {
        self.world.canopy(&[&["thread", command, &self.id], rest].concat())
    }

    fn set(&self, key: &str, value: &str) {
        self.world.canopy(&["config", "set", key, value]).ok();
    }

    /// Gives the turn's id.
    fn begin(&self, message: &str) -> String {
        self.thread("send", &["--no-wait", message]).ok()
    }

    /// Begins a turn that lasts until `release`, and gives the tools of its agent.
    fn hold(&self) -> (String, Bridge) {
        ["token", "go"].iter().for_each(|file| _ = std::fs::remove_file(self.world.path(file)));
        let turn = self.begin("do say Before.; hold go; say After.");
        wait_until("the agent runs", || self.world.read("token").ends_with('\n'));
        let mut bridge = self.world.command(&["stdio"]);
        (turn, Bridge::open(bridge.env("CANOPY_CALLER", self.world.read("token").trim())))
    }

    fn release(&self) {
        self.world.write("go", "");
        self.await_rest();
    }

    fn shown(&self) -> Value {
        self.thread("show", &["--json"]).json()
    }

    fn rows(&self) -> Vec<Value> {
        serde_json::from_value(self.shown()["rows"].take()).unwrap()
    }

    /// Each row's type, or for an agent's text, that.
    fn story(&self) -> String {
        let word = |row: &Value| {
            let key = if row["type"] == "agent_text" { "text" } else { "type" };
            row[key].as_str().unwrap().to_owned()
        };
        self.rows().iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn await_story(&self, end: &str) {
        eventually(|| match self.story() {
            story if story.ends_with(end) => Ok(()),
            story => Err(format!("{end:?} at the end of {story:?}: {:?}", self.rows().last())),
        });
    }

    #[track_caller]
    fn await_rest(&self) {
        wait_until("the thread rests", || {
            let thread = &self.shown()["thread"];
            thread["runningTurnId"].is_null() && thread["waitingTurns"] == 0
        });
    }

    fn listed(&self, noun: &str) -> Vec<Value> {
        serde_json::from_value(self.world.canopy(&[noun, "list", "--json"]).json()).unwrap()
    }

    #[track_caller]
    fn only_item(&self) -> Value {
        eventually(|| match &self.listed("inbox")[..] {
            [item] => Ok(item.clone()),
            other => Err(format!("one item in {other:?} after {:#?}", self.rows())),
        })
    }

    #[track_caller]
    fn answer(&self, word: &str) {
        let item = self.only_item();
        self.world.canopy(&["inbox", "answer", item["id"].as_str().unwrap(), word]).ok();
    }

    fn kill_daemon(&self) {
        let old = self.world.status()["pid"].as_u64().unwrap();
        send_signal(old, Signal::KILL);
        wait_until("another daemon", || {
            self.world.status()["pid"].as_u64().is_some_and(|it| it != old)
        });
    }

    fn reboot(&self) {
        kill_tree(self.world.status()["keeper_pid"].as_u64().unwrap(), &mut rand::rng());
        self.world.canopy(&["daemon", "start"]).ok();
    }
}

fn spec(name: &str) -> Value {
    json!({"name": name, "description": "Make it so."})
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
