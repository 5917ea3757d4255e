//! The shelf in the TUI, on a real terminal.

use super::*;
use crate::support::{Bridge, PREFIX, Sshd, Terminal};

#[test]
fn what_an_agent_sends_is_announced_previewed_copied_sent_on_and_deleted() {
    let mut world = World::new();
    world.env.insert("COLORTERM".into(), "truecolor".into());
    let mut terminal = world.tui_with_shell("work");
    write_picture(&world.path("shot.png"), 400, 200);
    world.write("notes.txt", "first\x1b[2J\x1b]0;taken\x07 line\nsecond line");
    let mut agent = Bridge::open(&mut world.command(&["stdio"]));
    let sent =
        agent.call("session_send_file", json!({"paths": ["notes.txt", "shot.png"]})).unwrap();
    terminal.wait_for("An agent sent shot.png.");

    terminal.send(format!("{PREFIX}F"));
    terminal.wait("the picture", |it| it.contains("400×200") && it.contains("▀▀▀▀"));
    let (col, row) = terminal.find("▀▀▀▀");
    assert_eq!(terminal.screen().cell(row, col).unwrap().fgcolor(), vt100::Color::Rgb(255, 0, 0));
    terminal.send("j");
    terminal
        .wait("the text", |it| it.contains("first[2J]0;taken line") && it.contains("second line"));
    terminal.send("y");
    terminal.await_clipboard(path_of(&sent["items"][0]));
    terminal.send("s");
    terminal.wait_for("with no Enter");
    terminal.send("\r");
    terminal.wait_for("Typed the file's path into work");
    world.await_text("work", "$ /");

    terminal.send("x");
    terminal.wait_for("Delete this file?");
    terminal.send("y");
    terminal.wait_for("The file is deleted.");
    assert_eq!(names(&world), ["shot.png"]);
}

#[test]
fn the_hub_adds_a_typed_file_and_opens_it() {
    let mut world = World::new();
    add_desktop(&mut world);
    world.write("plan.md", "Step one");
    let mut terminal = world.tui_with_shell("work");
    terminal.send("\x1bOP4");
    terminal.wait_for("The shelf is empty");
    terminal.send("n~/plan\r");
    terminal.wait_for("no such file");
    terminal.send(".md\r");
    terminal.wait("its preview", |it| it.contains("4 Shelf") && it.contains("Step one"));
    terminal.send("o");
    wait_until("it opens", || world.read("opened") == "Step one");
}

#[test]
#[ignore = "needs sshd"]
fn a_file_dropped_on_a_servers_shelf_is_uploaded_and_opens_here() {
    let mut near = World::new();
    add_desktop(&mut near);
    let (far, text) = (Sshd::start(&near, "box", ""), "A long log.\n".repeat(50_000));
    add_agent(&far.world);
    let mut terminal = Terminal::open(near.command(&["--host", "box", "attach", "it"]), 120, 30);
    terminal.wait_for("❯");
    terminal.send(format!("{PREFIX}F"));
    terminal.wait_for("The shelf is empty");
    terminal.send(format!("\x1b[200~'{}' \x1b[201~", near.write("my run.log", &text).display()));
    terminal.wait_for("is uploaded");
    terminal.send(" \r");
    terminal.wait_for("A long log.");
    let there = format!("→ {}/.canopy/shelf/", far.world.env["HOME"]);
    wait_until("the agent is told", || far.world.read("submitted").contains(&there));
    terminal.send("o");
    wait_until("it opens here", || near.read("opened") == text);
}
