//! The TUI in a real terminal, against a real daemon.

use rustix::process::Signal;

use crate::support::{PREFIX, Terminal, World, eventually, send_signal, wait_until};

fn open(world: &World, args: &[&str]) -> Terminal {
    Terminal::open(world.command(args), 120, 30)
}

/// A new shell, once it has shown its prompt.
fn shell(world: &World) -> Terminal {
    let mut terminal = open(world, &["new", "--name", "work"]);
    terminal.wait_for("│$");
    terminal
}

/// A script in raw mode, once it is ready for input.
fn raw_program(world: &World, modes: &str, script: &str) -> Terminal {
    let script = format!("stty raw -echo; printf '{modes}ready'; {script}; exec cat");
    let mut terminal = open(world, &["new", "--name", "raw", "--", "sh", "-c", &script]);
    terminal.wait_for("│ready");
    terminal
}

#[test]
fn the_first_run_shows_the_agents_found_and_opens_a_shell() {
    let world = World::new();
    world.add_script("codex", "exec cat");
    let mut terminal = open(&world, &[]);
    assert!(terminal.wait_for("✓ codex").contains("○ claude"));
    terminal.send("cecho $((6 * 7))x\r");
    terminal.wait_for("42x");
    terminal.send("exit\r");
    terminal.wait_for("Start an agent");
    terminal.send("q");
    assert_eq!(terminal.wait_for_exit(), 0);
    assert!(!terminal.screen().alternate_screen() && !terminal.screen().hide_cursor());
}

#[test]
fn closing_the_terminal_and_attaching_again_shows_the_same_screen() {
    let world = World::new();
    world.write(".canopy/config.toml", "tui.mission_toasts = false");
    let mut first = shell(&world);
    first.send(format!("printf '\\033[31mle%s 模块\\033[0m\\n' ft\r{PREFIX}%"));
    first.wait_for("││$");
    first.send("echo ri''ght\r");
    let settled = |text: &str| {
        text.contains("left 模块") && text.contains("││right") && text.matches("│$  ").count() == 2
    };
    let before = first.wait("both outputs and prompts", settled);
    let cursor = first.screen().cursor_position();
    drop(first);

    let mut second = open(&world, &["attach"]);
    second.wait(&before, |text| text.split_whitespace().eq(before.split_whitespace()));
    wait_until("the cursor is back", || second.screen().cursor_position() == cursor);
    assert_eq!(second.screen().cell(3, 29).unwrap().fgcolor(), vt100::Color::Idx(1));
}

#[test]
fn two_tuis_share_the_layout_and_keep_their_own_focus() {
    let world = World::new();
    let mut large = shell(&world);
    let mut small = Terminal::open(world.command(&["attach"]), 80, 24);
    small.wait_for("90×26");
    small.send("stty size\r");
    large.wait_for("20 78");

    small.send(format!("{PREFIX}c"));
    large.wait_for(" 2 ");
    large.send("echo fir''st\r");
    small.send("echo sec''ond\r");
    assert!(!small.wait_for("second").contains("first"));
    assert!(!large.wait_for("first").contains("second"));
}

#[test]
fn the_dialog_shows_an_error_in_place_and_then_starts_the_agent() {
    let world = World::new();
    world.add_script("claude", "echo \"agent in $PWD\"; exec cat");
    let mut terminal = open(&world, &[]);
    terminal.wait_for("Start an agent");
    terminal.send("a\t/my app\tfixer\r");
    assert!(terminal.wait_for("not a").contains("New agent"));
    world.write("my app/README", "");
    terminal.send("\r");
    assert!(!terminal.wait_for("│agent in /").contains("New agent"));

    terminal.send(format!("{PREFIX}x"));
    terminal.wait_for("End fixer?");
    terminal.send("y");
    terminal.wait_for("Start an agent");
    assert!(!world.canopy(&["session", "list"]).ok().contains("fixer"));
}

#[test]
fn canopy_inside_its_own_pane_does_not_type_into_itself() {
    let world = World::new();
    let mut terminal = shell(&world);
    terminal.send("canopy; canopy new --name second\r");
    assert!(terminal.wait_for("It is open in tab 2.").contains("you are in Canopy already"));
    terminal.wait_for(" 2 second");
    terminal.send("env -u CANOPY_SESSION_ID canopy attach $CANOPY_SESSION_ID\r");
    terminal.wait_for("runs inside this session");
    terminal.send(format!("x{PREFIX}{PREFIX}d"));
    terminal.wait_for("│Detached.");
}

#[test]
fn a_failed_session_stays_readable_until_it_is_closed() {
    let world = World::new();
    let mut terminal = open(&world, &["new", "--", "sh", "-c", "echo broken; exit 3"]);
    terminal.wait("the output and the code", |text| {
        text.contains("│broken") && text.contains("ended with code 3")
    });
    terminal.send("\r");
    terminal.wait_for("Start an agent");
}

#[test]
fn the_wheel_scrolls_back_and_typing_returns() {
    let world = World::new();
    let mut terminal = shell(&world);
    terminal.send("seq 1000 1099\r");
    assert!(!terminal.wait_for("│1099").contains("│1003"));
    terminal.send("\x1b[<64;50;10M".repeat(40));
    terminal.wait_for("│1003");
    terminal.send("x");
    terminal.wait_for("│$ x");
}

#[test]
fn shift_enter_and_a_large_paste_reach_the_program_whole() {
    let world = World::new();
    let paste = format!("\x1b[200~{}\x1b[201~", "0123456789".repeat(500_000));
    let expected = format!("\x1b[13;2u\x1b[13;2u\r{paste}");
    let script = format!("head -c {} >got; printf done", expected.len());
    let mut terminal = raw_program(&world, "\\033[>1u\\033[?2004h", &script);
    terminal.send(format!("\x1b[13;2u\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[27;2;13~\r{paste}"));
    terminal.wait_for("readydone");
    assert!(world.read("got") == expected);
}

#[test]
fn a_programs_bell_and_clipboard_reach_the_terminal() {
    let world = World::new();
    let mut terminal =
        raw_program(&world, "", "head -c 1 >/dev/null; printf '\\a\\033]52;c;aGk=\\a'");
    terminal.send("x");
    wait_until("a bell, and the clipboard write with its own", || {
        terminal.screen();
        let received = String::from_utf8_lossy(&terminal.received);
        received.contains("\x1b]52;c;aGk=\x07") && received.matches('\x07').count() == 2
    });
}

#[test]
fn the_tui_outlives_a_crash_of_the_daemon_and_ends_when_it_is_stopped() {
    let world = World::new();
    let mut terminal = shell(&world);
    terminal.send(format!("{PREFIX}%kept=4; echo se''t\r"));
    terminal.wait_for("set");
    send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    eventually(|| {
        terminal.send("\x15echo ${kept}2x\r");
        let text = terminal.text();
        if text.contains("││42x") { Ok(()) } else { Err(text) }
    });
    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert_eq!(terminal.wait_for_exit(), 0);
    terminal.wait_for("The daemon was stopped.");

    // The next start brings both panes back, with what they showed.
    let mut terminal = open(&world, &[]);
    terminal.wait_for("││42x");
    terminal.wait_for("A new shell.");
}

#[test]
fn the_terminal_is_restored_on_suspend_and_on_a_signal() {
    let world = World::new();
    let script = "stty -g >before; sh -c 'echo $$ >pid; exec \"$0\"' \"$0\"; stty -g >after";
    let mut command = world.program("/bin/sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_canopy")]);
    let mut terminal = Terminal::open(command, 80, 24);
    terminal.wait_for("Start an agent");
    let pid = world.read("pid").trim().parse().unwrap();

    terminal.send(format!("{PREFIX}\x1a"));
    wait_until("the normal screen", || !terminal.screen().alternate_screen());
    wait_until("the TUI is back", || {
        send_signal(pid, Signal::CONT);
        terminal.text().contains("Start an agent")
    });

    send_signal(pid, Signal::TERM);
    terminal.wait_for_exit();
    assert!(!terminal.screen().alternate_screen() && !terminal.screen().bracketed_paste());
    assert_eq!(world.read("after"), world.read("before"));
}

#[test]
fn a_users_keymap_applies_and_a_broken_theme_names_its_line() {
    let world = World::new();
    world.write(".canopy/keymaps/default.toml", "\u{feff}prefix = \"ctrl+a\"\r\n");
    world.write(".canopy/themes/default.toml", "\naccent = \"purpel\"\n");
    let mut terminal = Terminal::open(world.command(&[]), 200, 30);
    terminal.wait_for("default.toml: line 2: `purpel` is not a colour");
    terminal.send("\x01d");
    assert_eq!(terminal.wait_for_exit(), 0);
}

#[test]
fn with_no_terminal_it_says_so_and_starts_nothing() {
    let world = World::new();
    for command in [&[][..], &["new"], &["attach"]] {
        assert!(world.canopy(command).refused().contains("needs a terminal"), "{command:?}");
    }
    assert!(!world.path(".canopy/canopy.db").exists());
}

#[test]
fn the_demo_is_watched_to_its_end_and_landed() {
    let mut world = World::new();
    world.env.insert("CANOPY_DEMO_PACE_MS".into(), "50".into());
    let mut terminal = open(&world, &[]);
    terminal.wait_for("Watch the demo");
    terminal.send("w");
    terminal.wait_for("implement");
    terminal.wait_for("Finished, with 5 commits");
    terminal.send("i");
    terminal.wait_for("NOTES");
    terminal.send("qL");
    terminal.wait_for("This merges 5 commits");
    terminal.send("y");
    terminal.wait_for("✓ Landed");
}

#[test]
fn a_session_follows_the_size_of_its_window() {
    let world = World::new();
    let mut terminal = open(&world, &["new", "--name", "sized"]);
    terminal.wait_for("│$");
    terminal.resize(70, 20);
    terminal.wait("a narrower border", |text| {
        text.lines().nth(18).is_some_and(|row| row.ends_with('╯'))
    });
    terminal.send("stty size\r");
    terminal.wait_for("│16 68");
}

#[test]
fn a_split_opens_where_the_shell_has_just_gone_and_one_key_goes_back() {
    let world = World::new();
    world.write("deeper/marker-file", "");
    let mut terminal = shell(&world);
    terminal.send("cd deeper && echo mo''ved\r");
    terminal.wait_for("moved");
    terminal.send(format!("{PREFIX}%ls\r"));
    terminal.wait_for("marker-file");
    terminal.send(format!("{PREFIX};echo ba''ck\r"));
    assert!(world.await_text("work", "back").contains("moved"));
}

#[test]
fn drafts_outlast_detaching_and_two_windows_lose_neither() {
    let world = World::new();
    world.add_script("codex", "exec cat");
    world.canopy(&["session", "new", "--cli", "codex", "--name", "work"]).ok();
    let windows = ["first thought", "second thought"].map(|text| {
        let mut terminal = open(&world, &["attach", "work"]);
        terminal.wait_for("work");
        terminal.send(format!("{PREFIX}m{text}"));
        terminal.wait_for(text);
        terminal
    });
    for mut terminal in windows {
        terminal.send(format!("\x03{PREFIX}d"));
        assert_eq!(terminal.wait_for_exit(), 0);
    }
    let mut terminal = open(&world, &["attach", "work"]);
    terminal.wait_for("work");
    terminal.send(format!("{PREFIX}m"));
    assert!(terminal.wait_for("second thought").contains("first thought"));
}

#[test]
fn an_agent_starts_beside_a_pane_and_the_sidebar_brings_one_from_its_tab() {
    let world = World::new();
    world.add_script("codex", "echo coding; exec cat");
    let mut terminal = shell(&world);
    terminal.send(format!("{PREFIX}a\x1b[Z\x1b[C\r"));
    terminal.wait_for("││coding");
    terminal.send(format!("{PREFIX}cecho sec''ond\r"));
    assert!(!terminal.wait_for("second").contains("coding"));
    terminal.send(format!("{PREFIX}sk%"));
    assert!(terminal.wait_for("││coding").contains("second"));
}
