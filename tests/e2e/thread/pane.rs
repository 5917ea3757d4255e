//! A thread in the real TUI, and its panel.

use serde_json::json;

use super::{Talk, spec};
use crate::support::{PREFIX, Terminal, wait_until};

fn tui(talk: &Talk) -> Terminal {
    let mut terminal = Terminal::open(talk.world.command(&[]), 99, 30);
    terminal.wait_for("Ask Canopy");
    terminal
}

fn reopen(talk: &Talk) -> Terminal {
    let mut terminal = tui(talk);
    terminal.send(format!("{PREFIX}:thread whole machine"));
    terminal.wait_for("about this whole machine");
    terminal.send("\r");
    terminal.wait_for("tools only");
    terminal
}

#[test]
fn a_person_asks_stops_switches_the_project_and_escalates() {
    let talk = Talk::new();
    talk.world.write("api/README", "");
    let mut terminal = tui(&talk);
    terminal.send("t");
    terminal.wait_for("EARLIER");
    terminal.send("Hello\ndo say 'It is **fine**.'\r");
    terminal.wait("the first turn to end", |it| it.contains("  It is fine.") && !it.contains("●"));
    terminal.send("do hold never\r");
    terminal.wait_for("● working");
    terminal.send("\x03");
    terminal.wait("the turn to stop", |text| text.contains("✗") && !text.contains("● working"));

    terminal.send("\x10nowhere\r");
    terminal.wait_for("/nowhere");
    terminal.send("\x15api\r");
    terminal.wait_for("about ~/api");
    terminal.send("half a thought");
    talk.kill_daemon();
    let id = talk.listed("thread")[0]["threadId"].as_str().unwrap().to_owned();
    talk.world.canopy(&["thread", "send", &id, "Sent from elsewhere"]).ok();
    terminal.wait_for("Sent from elsewhere");
    terminal.send("\x18it takes edits\r");
    terminal.wait_for("❯");
    assert!(talk.world.read("first-prompt").contains("It is **fine**."));
    assert_eq!(talk.world.read("opened").trim(), talk.world.path("api").to_str().unwrap());
    terminal.send(format!("{PREFIX}1"));
    for text in ["escalated", "it takes edits", "half a thought"] {
        terminal.wait_for(text);
    }
}

#[test]
fn a_parked_ask_leads_to_the_inbox() {
    let talk = Talk::new();
    talk.set("consent.autonomy", "ask");
    talk.set("consent.hold_seconds", "0");
    let (_, mut agent) = talk.hold();
    let mut terminal = reopen(&talk);
    assert_eq!(agent.call("spec_create", spec("cookie")).unwrap()["pending"], true);
    terminal.wait_for("waits for 1 answer");
    terminal.send("\x0f");
    terminal.wait_for("Make it so.");
}

#[test]
fn its_panel_opens_beside_it_and_goes_with_it() {
    let talk = Talk::new();
    let (turn, mut agent) = talk.hold();
    let note = json!({"title": "Note", "markdown": "shown *beside*"});
    let refusal = agent.call("vista_open", note.clone()).unwrap_err();
    assert!(refusal.starts_with("no-panel: no TUI is attached"), "{refusal}");

    let mut terminal = reopen(&talk);
    agent.call("vista_open", note.clone()).unwrap();
    assert!(terminal.find("shown beside").0 > 49 && terminal.find("✓ vista_open").0 < 49);
    let mut rows = talk.rows();
    rows.retain(|row| row["toolName"] == "vista_open" && row["turnId"] == turn);
    let told: Vec<_> = rows.iter().map(|row| row.get("arguments").unwrap_or(&row["ok"])).collect();
    assert_eq!(json!(told), json!([note, false, note, true]));

    terminal.send("\x11y");
    terminal.wait("both panes to close", |text| text.contains("Open a shell"));
    wait_until("the thread to be gone", || talk.listed("thread").is_empty());
}
