//! The inbox in real terminals, with an agent's calls through the real gate.

use serde_json::{Value, json};

use crate::support::{Bridge, PREFIX, Terminal, World, eventually};

const NOTIFIED: &[u8] = b"\x1b]777;notify;";

fn attach(world: &World) -> Terminal {
    let mut command = world.command(&[]);
    command.env("TERM", "foot");
    let mut terminal = Terminal::open(command, 120, 30);
    terminal.wait_for("f1 hub");
    terminal
}

fn agent(world: &World) -> Bridge {
    Bridge::open(&mut world.command(&["stdio"]))
}

fn begin(agent: &mut Bridge, tool: &str, arguments: Value) -> u64 {
    agent.send("tools/call", json!({"name": tool, "arguments": arguments}))
}

fn add_spec(agent: &mut Bridge, name: &str) -> u64 {
    begin(agent, "spec_edit", json!({"action": "create", "name": name, "description": "Its goal."}))
}

fn specs(world: &World) -> String {
    world.canopy(&["spec", "list"]).ok()
}

/// A key is drawn muted, like the words of a hint, until it would answer.
fn press_when_ready(terminal: &mut Terminal, button: &str) {
    eventually(|| {
        let text = terminal.text();
        let colour = |terminal: &mut Terminal, wanted: &str| {
            let mut lines = text.lines().zip(0..);
            let (before, row) =
                lines.find_map(|(line, row)| Some((line.split_once(wanted)?.0, row)))?;
            Some(terminal.screen().cell(row, before.chars().count() as u16)?.fgcolor())
        };
        let (key, live) = (colour(terminal, button), colour(terminal, "f1 hub"));
        (key.is_some() && key == live).then_some(()).ok_or(format!("{button:?} ready in:\n{text}"))
    });
    terminal.send(&button[..1]);
}

#[test]
fn an_answer_in_one_tui_clears_the_item_in_the_other_whose_key_then_answers_nothing() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["autonomy", "ask"]).ok();
    let (mut desk, mut laptop, mut agent) = (attach(&world), attach(&world), agent(&world));
    let first = add_spec(&mut agent, "Rate limits");
    laptop.wait_for("1 needs you");
    let second = add_spec(&mut agent, "Drop the table");
    let told = |it: &mut Terminal| {
        it.wait_for("2 need you");
        it.received.windows(NOTIFIED.len()).filter(|bytes| *bytes == NOTIFIED).count()
    };
    eventually(|| match told(&mut desk) + told(&mut laptop) {
        2 => Ok(()),
        count => Err(format!("one notification for each item, not {count} in all")),
    });

    for terminal in [&mut desk, &mut laptop] {
        terminal.send(format!("{PREFIX}i"));
        assert!(terminal.wait_for("│ Rate limits").contains("because the dial is at ask"));
    }
    press_when_ready(&mut desk, "y allow once");
    desk.wait_for("Allowed and done");
    assert_ne!(agent.answer(first)["isError"], true);
    laptop.wait_for("Answered elsewhere");
    laptop.send("y");
    laptop.wait_for("Nothing was answered");

    laptop.send("j");
    laptop.wait_for("│ Drop the table");
    laptop.send("Nwe still need it\r");
    assert!(agent.answer(second).to_string().contains("we still need it"));
    desk.wait_for("Nothing waits for you");
    let listed = specs(&world);
    assert!(listed.matches("Rate limits").count() == 1 && !listed.contains("Drop"), "{listed}");
    desk.send(format!("{PREFIX}I"));
    desk.wait_for("we still need it");
}

#[test]
fn the_dial_shows_its_ceiling_and_a_grant_is_made_and_revoked() {
    let mut world = World::new();
    let policy = world.write("policy.toml", "");
    world.env.insert("CANOPY_POLICY".into(), policy.display().to_string());
    let (mut terminal, mut agent) = (attach(&world), agent(&world));
    let announced = add_spec(&mut agent, "Rate limits");
    terminal.wait_for("» an agent outside Canopy");
    agent.answer(announced);

    world.write("policy.toml", "max_autonomy = \"ask\"");
    terminal.send(format!("{PREFIX}A"));
    terminal.wait_for("You chose flow, but your organisation caps the dial at ask.");
    terminal.send("j\r");
    terminal.wait_for("You chose trusted, but");
    assert_eq!(world.canopy(&["autonomy", "--json"]).json()["requested"], "trusted");

    let asked = add_spec(&mut agent, "Paging");
    terminal.send("\x1b[Z");
    press_when_ready(&mut terminal, "a always allow");
    agent.answer(asked);
    terminal.send("\t");
    terminal.wait_for("spec_create  up to low risk");
    terminal.send("jxy");
    terminal.wait_for("None. Answering");
    assert_eq!(world.canopy(&["inbox", "grants", "--json"]).json(), json!([]));
}

#[test]
fn a_question_is_answered_in_words_after_the_daemon_was_killed() {
    let world = World::new();
    let (mut terminal, mut agent) = (attach(&world), agent(&world));
    let asked =
        begin(&mut agent, "ask_user", json!({"question": "Which store?", "options": ["Redis"]}));
    terminal.wait_for("1 needs you");
    terminal.send(format!("{PREFIX} "));
    terminal.wait_for("1 Redis");
    let daemon = world.status()["pid"].as_u64().unwrap();
    crate::support::send_signal(daemon, rustix::process::Signal::KILL);
    // Only the next daemon can tell of this one.
    let mut other = self::agent(&world);
    begin(&mut other, "ask_user", json!({"question": "Which port?"}));
    terminal.wait_for("2 waiting");
    press_when_ready(&mut terminal, "t type an answer");
    terminal.send("SQLite will do\r");
    assert_eq!(agent.answer(asked)["structuredContent"]["answer"], "SQLite will do");
    terminal.wait_for("1 waiting");
}
