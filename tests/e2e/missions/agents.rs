//! With a script in the place of Claude Code.

use super::*;
use crate::prompts::AGENT;
use crate::status::await_status;
use crate::support::{Bridge, PREFIX, Project, Terminal};

const START: [&str; 6] = ["session", "new", "--cli", "claude", "--name", "it"];

fn equipped() -> World {
    let world = started();
    world.add_script("claude", AGENT);
    world
}

pub fn first_agent(trial: Trial) -> Unlocked {
    let world = equipped();
    world.session("shell", "cat");
    trial.unlocked_by(&world, || world.canopy(&START).ok())
}

pub fn own_worktree(trial: Trial) -> Unlocked {
    let (world, apart) = (equipped(), ["session", "new", "--cli", "claude", "--worktree"]);
    let project = Project::new(&world, &[]);
    project.canopy(&START).ok();
    // The home folder is no repository.
    world.canopy(&apart).refused();
    trial.unlocked_by(&world, || project.canopy(&apart).ok())
}

pub fn prompt(trial: Trial) -> Unlocked {
    let world = equipped();
    world.canopy(&START).ok();
    let mut terminal = Terminal::open(world.command(&["attach", "it"]), 80, 24);
    await_status(&world, "it", "idle");
    terminal.wait_for("❯");
    world.canopy(&["session", "prompt", "nobody", "Hello"]).refused();
    trial.unlocked_by(&world, || terminal.send(format!("{PREFIX}mHello\x13")))
}

pub fn review(trial: Trial) -> Unlocked {
    let world = equipped();
    let project = Project::new(&world, &[("limit.rs", "one\n")]);
    let subject = json!({"session": project.canopy(&START).ok()});
    await_status(&world, "it", "idle");
    project.write("limit.rs", "two\n");
    let (mut socket, comment) = (Socket::open(&world), json!({"path": "limit.rs", "text": "Why?"}));
    let saved = socket.call(json!({"t": "comment_save", "subject": subject, "comment": comment}));
    assert_eq!(saved["t"], "ok", "{saved}");
    trial.unlocked_by(&world, || socket.call(json!({"t": "comments_send", "subject": subject})))
}

pub fn answer(trial: Trial) -> Unlocked {
    let world = started();
    let mut agent = Bridge::open(&mut world.command(&["stdio"]));
    agent.send("tools/call", json!({"name": "ask_user", "arguments": {"question": "Shall I?"}}));
    let id = eventually(|| {
        let items = world.canopy(&["inbox", "--json"]).json();
        items[0]["id"].as_str().map(String::from).ok_or("an item".into())
    });
    trial.unlocked_by(&world, || world.canopy(&["inbox", "answer", &id, "no"]).ok())
}
