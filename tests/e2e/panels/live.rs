//! The real agent CLIs show panels, from a thread that is typed in the TUI.

use serde_json::json;

use crate::support::{ScriptedModel, Terminal, World};

fn shows_a_table(agent: &str) {
    let mut world = World::new();
    let table = json!({"title": "Runs", "table": [["spec", "tries"], ["FIX-9", "3"]]});
    let steps = json!([{"mcp": "vista_open", "args": table}, {"mcp": "vista_list", "args": {}}, {"say": "It is **there**."}]);
    let model =
        ScriptedModel::start(&mut world, json!([{"when": "Show the runs", "steps": steps}]));
    world.canopy(&["config", "set", "threads.agent", agent]).ok();
    let mut terminal = Terminal::open(world.command(&[]), 99, 30);
    terminal.wait_for("Ask Canopy");
    terminal.send("tShow the runs\r");
    let screen = terminal.wait_for("It is there.");
    assert!(
        screen.contains("FIX-9      3") && screen.matches("vista_open").count() == 1,
        "{screen}"
    );
    let results = json!(model.requests(&world)).to_string();
    assert!(results.contains("tabId") && results.contains("updatedAt"), "{results}");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_shows_a_table() {
    shows_a_table("claude");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_shows_a_table() {
    shows_a_table("opencode");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_shows_a_table() {
    shows_a_table("gemini");
}
