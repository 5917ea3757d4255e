//! Arranging panes, and reading, searching and copying their text, through the real TUI.

use crate::support::{PREFIX, Terminal, World, eventually};

/// Two shells side by side, `left` and `right`, with the focus on the right.
fn side_by_side(world: &World) -> Terminal {
    let mut terminal = world.tui_with_shell("left");
    terminal.send(format!("{PREFIX}%{PREFIX}$\x15right\r"));
    terminal.wait("two named shells", |text| text.contains("○ right") && text.contains("││$"));
    terminal
}

#[track_caller]
fn await_size(world: &World, session: &str, wanted: (u64, u64)) {
    eventually(|| {
        let list = world.canopy(&["session", "list", "--json"]).json();
        let items = list.as_array().or(list["items"].as_array()).unwrap();
        let item = items.iter().find(|item| item["name"] == session).unwrap();
        let size = (item["cols"].as_u64().unwrap(), item["rows"].as_u64().unwrap());
        if size == wanted { Ok(()) } else { Err(format!("{session} at {wanted:?}, not {size:?}")) }
    });
}

#[test]
fn panes_are_arranged_by_key_and_come_back_so() {
    let world = World::new();
    let mut terminal = side_by_side(&world);
    terminal.send(format!("{PREFIX}\x1b[1;5D\x1b[1;5D\x1b[1;5D"));
    await_size(&world, "right", (44, 20));
    terminal.send(format!("{PREFIX}{{{PREFIX},build\r{PREFIX}z"));
    await_size(&world, "right", (78, 20));
    drop(terminal);

    let mut terminal = Terminal::open(world.command(&["attach"]), 80, 24);
    let zoomed = terminal.wait_for("zoomed");
    assert!(zoomed.contains("1 build Z") && !zoomed.contains("○ left"), "{zoomed}");
    terminal.send(format!("{PREFIX}\x1b[C"));
    assert_eq!([terminal.find("○ left"), terminal.find("○ right")], [(36, 1), (2, 1)]);
    await_size(&world, "right", (32, 20));
}

#[test]
fn panes_are_arranged_by_mouse() {
    let world = World::new();
    let mut terminal = side_by_side(&world);
    terminal.drag((39, 10), (49, 12));
    await_size(&world, "left", (48, 20));
    terminal.drag((50, 10), (0, 10));
    await_size(&world, "left", (6, 20));
    terminal.drag((8, 10), (30, 10));
    terminal.wait_for("○ left");

    let title = terminal.find("right ─");
    terminal.drag(title, (5, 10));
    await_size(&world, "right", (28, 20));
    terminal.wait_for("\n╭ ○ right");
    terminal.click(0, (5, 1), 2);
    terminal.wait_for("zoomed");

    terminal.click(2, (5, 1), 1);
    let entry = terminal.find("split below");
    terminal.click(0, entry, 1);
    await_size(&world, "right", (28, 9));

    terminal.click(2, (11, 0), 1);
    let entry = terminal.find("rename tab");
    terminal.click(0, entry, 1);
    terminal.send("模块\r");
    terminal.wait_for(" 1 模块 ");
}

#[test]
fn a_name_that_is_taken_is_refused_in_place() {
    let world = World::new();
    let mut terminal = side_by_side(&world);
    terminal.send(format!("{PREFIX}$\x15left\r"));
    assert!(terminal.wait_for("`left`").contains("Rename the session"));
    terminal.send("over\r");
    terminal.wait_for("○ leftover");
}

#[test]
fn copy_mode_finds_and_copies_far_back_and_pastes() {
    let world = World::new();
    let mut terminal = world.tui_running("seq -f 'row %g end' 6000");
    terminal.wait_for("row 6000 end");
    terminal.send(format!("{PREFIX}[?row 12\rnnNwvee\r"));
    terminal.await_clipboard("1298 end");
    terminal.wait_for("Copied 8 characters.");
    terminal.send(format!("{PREFIX}]"));
    terminal.wait_for("│1298 end");

    terminal.send(format!("{PREFIX}[gVGky"));
    let rows: Vec<_> = (1..=6000).map(|number| format!("row {number} end")).collect();
    terminal.await_clipboard(&rows.join("\n"));

    terminal.send(format!("{PREFIX}[/row 1 \ry"));
    terminal.await_clipboard("row 1 end");
    terminal.send(format!("{PREFIX}[/nowhere\r"));
    terminal.wait_for("“nowhere” is not in this session.");
}

#[test]
fn copy_mode_holds_still_under_output_and_keeps_its_selection_through_a_reflow() {
    let world = World::new();
    let long = "-".repeat(100);
    let script = format!("mkfifo go; seq -f 'a%g{long}z' 4000; cat go; seq 3000; echo over");
    let mut terminal = world.tui_running(&script);
    terminal.wait_for("a4000-");
    terminal.send(format!("{PREFIX}[?a3500-\rv/a3502\rh"));
    terminal.wait_for("select  a3502");
    let before = terminal.find("a3500-");
    world.write("go", "");
    world.await_text("raw", "over");
    terminal.wait_for("new output");
    assert_eq!(terminal.find("a3500-"), before);

    terminal.resize(130, 30);
    terminal.wait_for(&format!("│a3502{}│", &long[..95]));
    terminal.send("y");
    terminal.await_clipboard(&format!("a3500{long}z\na3501{long}z\na"));
    terminal.wait_for("│over");
}

#[test]
fn the_mouse_copies_cells_words_and_wrapped_lines() {
    let world = World::new();
    let long = format!("see src/模块.rs:12 {} end", "x".repeat(90));
    let mut terminal = world.tui_running(&format!("echo '{long}'; echo next"));
    terminal.wait_for("│next");
    let (col, row) = terminal.find("模");
    terminal.drag((col + 1, row), (col + 2, row));
    terminal.await_clipboard("模块");
    terminal.click(0, (col, row), 2);
    terminal.await_clipboard("src/模块.rs:12");
    terminal.click(0, (3, row + 1), 3);
    terminal.await_clipboard(&long);
    terminal.drag((2, row + 2), (1, row));
    terminal.await_clipboard(&format!("{long}\nne"));
    terminal.send("typed");
    terminal.wait_for("│typed");
}

#[test]
fn a_drag_past_the_edge_scrolls_until_the_button_comes_up() {
    let world = World::new();
    let mut terminal = world.tui_running("seq 101 160");
    let last = terminal.find("160");
    terminal.mouse(0, (3, last.1), true);
    terminal.mouse(32, (0, 0), true);
    terminal.wait_for("│101");
    terminal.mouse(0, (0, 0), false);
    let rows: Vec<_> = (101..=160).map(|number| number.to_string()).collect();
    terminal.await_clipboard(&rows.join("\n"));
}

#[test]
fn a_hit_in_another_session_opens_there_in_copy_mode() {
    let world = World::new();
    let filler = format!("seq -f '%g{}' 300", ".".repeat(90));
    world.session("logs", &format!("{filler}; echo 'the needle 7'; {filler}; echo over; exec cat"));
    world.await_text("logs", "over");
    let mut terminal = world.tui_with_shell("work");
    terminal.resize(60, 20);
    terminal.send(format!("{PREFIX}fNeedle"));
    terminal.wait_for("No session has that text.");
    terminal.send("\x15needle");
    terminal.wait_for("1 hit in 1 session");
    terminal.send("\r");
    terminal.wait_for("│the needle 7");
    terminal.send("v$y");
    terminal.await_clipboard("needle 7");
}
