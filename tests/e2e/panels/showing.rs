//! Panels in the real TUI.

use rustix::process::Signal;
use serde_json::json;

use super::{agent, open, refusal, stored, titles, tui, world};
use crate::support::{PREFIX, Terminal, send_signal, wait_until};

fn await_gone(terminal: &mut Terminal, text: &str) {
    terminal.wait(&format!("no {text:?}"), |screen| !screen.contains(text));
}

#[test]
fn a_panel_opens_beside_its_agent_on_every_client_and_takes_no_focus() {
    let world = world();
    let mut it = agent(&world, "it");
    let mut tuis = [tui(&world, "it", &mut it), tui(&world, "it", &mut it)];
    let plan = open(&mut it, json!({"title": "Plan", "markdown": "# Steps\n\n- **read** it"}));
    for terminal in &mut tuis {
        assert!(terminal.find("• read it").0 > 49);
    }
    tuis[1].send("still here");
    wait_until("the keys to reach the agent", || world.read("input").contains("still here"));

    let updated =
        it.call("vista_update", json!({"tabId": plan, "table": [["job", "n"], ["a", 12]]}));
    assert_eq!(updated.unwrap(), json!({"updated": true}));
    tuis.iter_mut().for_each(|terminal| drop(terminal.wait_for("a    12")));
    assert_eq!(titles(&mut it), ["Plan"]);

    assert_eq!(it.call("vista_close", json!({"tabId": plan})).unwrap(), json!({"closed": true}));
    tuis.iter_mut().for_each(|terminal| await_gone(terminal, "from it"));
    assert_eq!(refusal(&mut it, "vista_close", json!({"tabId": plan})), "unknown-tab");
}

#[test]
fn an_agent_has_eight_tabs_and_no_way_to_anothers() {
    let world = world();
    let (mut it, mut other) = (agent(&world, "it"), agent(&world, "other"));
    let mut terminal = tui(&world, "it", &mut it);
    let ids: Vec<_> =
        (1..=8).map(|n| open(&mut it, json!({"markdown": format!("page {n}")}))).collect();
    assert_eq!(refusal(&mut it, "vista_open", json!({"markdown": "more"})), "tab-refused");

    assert_eq!(titles(&mut other), [""; 0]);
    assert_eq!(refusal(&mut other, "vista_close", json!({"tabId": ids[0]})), "unknown-tab");
    let stolen = json!({"tabId": ids[0], "title": "mine"});
    assert_eq!(refusal(&mut other, "vista_update", stolen), "unknown-tab");
    assert_eq!(titles(&mut it), ["markdown"; 8]);

    // Its session has no pane, so its panel waits for one.
    open(&mut other, json!({"markdown": "from the background"}));
    assert!(!terminal.wait_for("page 8").contains("from the background"));
    terminal.send(format!("{PREFIX}:other\r"));
    terminal.wait_for("from the background");
}

#[test]
fn a_person_switches_scrolls_copies_and_closes() {
    let world = world();
    let mut it = agent(&world, "it");
    let mut terminal = tui(&world, "it", &mut it);
    let long: String = (1..=99).map(|n| format!("- item {n}.\n")).collect();
    open(&mut it, json!({"title": "List", "markdown": long}));
    let patch = "--- a/f.rs\n+++ b/f.rs\n@@ -1 +1 @@\n-old\n+new \x1b]0;owned\x07\n";
    open(&mut it, json!({"title": "Fix\x1b[2J", "diff": patch}));
    terminal.wait_for("+ new ␛]0;owned␇");
    terminal.send(format!("{PREFIX}oy"));
    terminal.await_clipboard(&patch.replace(['\x1b', '\x07'], ""));
    assert!(!String::from_utf8_lossy(&terminal.received).contains("\x1b]0;owned"));

    let list = terminal.find("List");
    terminal.click(0, list, 1);
    terminal.wait_for("item 1.");
    terminal.send("G");
    terminal.wait_for("item 99.");
    terminal.send("x");
    terminal.wait_for("- old");
    assert_eq!(titles(&mut it), ["Fix [2J"]);
    terminal.send("q");
    wait_until("the panel to be closed", || titles(&mut it).is_empty());
    open(&mut it, json!({"markdown": "once more"}));
    terminal.wait_for("once more");
}

#[test]
fn a_panel_outlives_its_tui_and_the_daemon_and_goes_with_its_session() {
    let world = world();
    let mut it = agent(&world, "it");
    let mut terminal = tui(&world, "it", &mut it);
    let id = open(&mut it, json!({"markdown": "kept for later"}));
    terminal.send(format!("{PREFIX}d"));
    terminal.wait_for_exit();
    let killed = world.status()["pid"].as_u64().unwrap();
    send_signal(killed, Signal::KILL);
    wait_until("another daemon", || {
        world.status()["pid"].as_u64().is_some_and(|pid| pid != killed)
    });

    let mut terminal = tui(&world, "it", &mut it);
    terminal.wait_for("kept for later");
    world.canopy(&["daemon", "restart"]).ok();
    let change = json!({"tabId": id, "markdown": "changed since"});
    wait_until("the TUI to be back", || it.call("vista_update", change.clone()).is_ok());
    terminal.wait_for("changed since");

    world.canopy(&["session", "kill", "it"]).ok();
    await_gone(&mut terminal, "changed since");
    wait_until("the panel to be forgotten", || stored(&world).is_empty());
}
