//! Document search in the TUI, on a real terminal.

use super::*;
use crate::support::{PREFIX, wait_until};

#[test]
fn a_folder_is_added_searched_as_one_types_and_a_hit_sent_to_an_agent() {
    let world = World::new();
    world.write("docs/limits.md", "# Limits\n\nRetry three times.\n");
    world.write("docs/other.md", "Return early.\n");
    let mut terminal = world.tui_with_shell("work");
    crate::shelf::add_agent(&world);
    terminal.send(format!("{PREFIX}S"));
    terminal.wait_for("No folder is indexed");
    terminal.send("\x0f\x15~/docs\r");
    terminal.wait_for("~/docs  2 documents");
    terminal.send("ret");
    terminal.wait("both", |it| it.contains("limits.md:3") && it.contains("other.md:1"));
    terminal.send("ry");
    terminal.wait("one", |it| it.contains("limits.md:3") && !it.contains("other.md:1"));
    world.write("docs/limits.md", "# Limits\n\n\nRetry four times.\n");
    terminal.wait_for("limits.md:4");

    terminal.send("\x19");
    terminal.await_clipboard(&format!("{}:4", world.path("docs/limits.md").display()));
    terminal.send("\x13Is it so?\r");
    let parts = ["docs/limits.md:4", "> Retry four times.", "Is it so?"];
    wait_until("the agent has it", || parts.iter().all(|it| world.read("submitted").contains(it)));
}

#[test]
fn an_agents_note_appears_and_is_read_and_deleted() {
    let world = World::new();
    let mut terminal = world.tui_with_shell("work");
    terminal.send(format!("{PREFIX}S"));
    terminal.wait_for("No folder is indexed");
    let mut agent = Bridge::open(&mut world.command(&["stdio"]));
    agent.call("rag", json!({"action": "remember", "text": "Ports\nStaging is on 8443"})).unwrap();
    terminal.wait("the note", |it| it.contains("Note by an agent") && it.contains("on 8443"));
    terminal.send("\x18");
    terminal.wait_for("Delete this note?");
    terminal.send("y");
    terminal.wait_for("No folder is indexed");
    assert_eq!(report(&world)["notes"], 0);
}
