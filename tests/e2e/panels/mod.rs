//! Agents' panels, with agents in sessions whose tools the test calls.

mod live;
mod relaying;
mod showing;

use serde_json::{Value, json};

use crate::prompts::AGENT;
use crate::support::{Bridge, Socket, Terminal, World, wait_until};

/// At `ask`, so that a call which came before the gate would be parked.
fn world() -> World {
    let world = World::new();
    world.write(".canopy/config.toml", "[consent]\nautonomy = 'ask'\nhold_seconds = 0\n");
    world.add_script("claude", &format!("echo \"$CANOPY_CALLER\" > \"$HOME/token\"\n{AGENT}"));
    world
}

/// Starts a session, and gives the tools of its agent.
fn agent(world: &World, name: &str) -> Bridge {
    world.canopy(&["session", "new", "--cli", "claude", "--name", name]).ok();
    world.await_text(name, "❯");
    let mut command = world.command(&["stdio"]);
    Bridge::open(command.env("CANOPY_CALLER", world.read("token").trim()))
}

/// A TUI that shows the session, and has begun to acknowledge calls.
fn tui(world: &World, name: &str, agent: &mut Bridge) -> Terminal {
    let mut terminal = Terminal::open(world.command(&["attach", name]), 99, 30);
    terminal.wait_for("❯");
    wait_until("a panel to answer", || agent.call("vista_list", json!({})).is_ok());
    terminal
}

/// Gives the tab's id.
#[track_caller]
fn open(agent: &mut Bridge, arguments: Value) -> String {
    agent.call("vista_open", arguments).unwrap()["tabId"].as_str().unwrap().into()
}

#[track_caller]
fn titles(agent: &mut Bridge) -> Vec<String> {
    let listed = agent.call("vista_list", json!({})).unwrap();
    let tabs = listed["tabs"].as_array().unwrap().iter();
    tabs.map(|tab| tab["title"].as_str().unwrap().into()).collect()
}

/// The type that the refusal starts with.
#[track_caller]
fn refusal(agent: &mut Bridge, tool: &str, arguments: Value) -> String {
    agent.call(tool, arguments).unwrap_err().split(':').next().unwrap().into()
}

/// As the daemon has them. Asking makes the client a watcher, so it is a new one each time.
fn stored(world: &World) -> Vec<Value> {
    let listed = Socket::open(world).call(json!({"t": "panels_watch"}));
    listed["items"].as_array().unwrap().clone()
}
