//! What programs and the user's terminal get from each other through the real TUI.

use std::path::Path;

use crate::support::{Outcome, PREFIX, Terminal, World, eventually, wait_until};

/// Sets modes, says `ready`, and from then on keeps all that it reads in `file`.
fn recorder(modes: &str, file: &str) -> String {
    // A shell's prompt may come after the line that was typed ahead of it.
    format!("stty raw -echo; printf '\\r{modes}ready'; exec cat >{file}")
}

fn recording(world: &World, modes: &str) -> Terminal {
    let mut terminal = world.tui_running(&recorder(modes, "got"));
    terminal.wait_for("│ready");
    terminal
}

fn split_recording(terminal: &mut Terminal, world: &World, modes: &str) {
    world.add_script("record", &recorder(modes, "right"));
    terminal.send(format!("{PREFIX}%record\r"));
    terminal.wait("two programs", |text| text.matches("ready").count() == 2);
}

#[track_caller]
fn await_file(world: &World, file: &str, wanted: &str) {
    eventually(|| match world.read(file) {
        got if got == wanted => Ok(()),
        got => Err(format!("{wanted:?} in {file}, not {got:?}")),
    });
}

#[test]
fn each_pane_has_its_own_keyboard_mode_also_after_attaching_again() {
    let world = World::new();
    let mut terminal = recording(&world, "\\033[>1u");
    split_recording(&mut terminal, &world, "");
    drop(terminal);
    let mut terminal = Terminal::open(world.command(&["attach"]), 80, 24);
    terminal.wait_for("ready");
    terminal.send(format!("\x1b[97;5u\r{PREFIX}o\x1b[97;5u\x1b[13;2u\x1b[27;2;13~\r"));
    await_file(&world, "right", "\x01\r");
    await_file(&world, "got", "\x1b[97;5u\x1b[13;2u\x1b[13;2u\r");
}

#[test]
fn a_synchronized_repaint_is_never_seen_blank_and_an_open_one_times_out() {
    let world = World::new();
    let repaint = r"printf '\033[?2026h\033[2J\033[H'; sleep 0.01; printf 'steady %s\033[?2026l'";
    let mut terminal = world.tui_running(&format!(
        r"printf steady; head -c1 >/dev/null; for n in 1 2 3; do {repaint} $n; done; printf '\033[?2026h open'"
    ));
    terminal.wait_for("│steady");
    terminal.received.clear();
    terminal.send("x");
    terminal.wait_for("│steady 3 open");
    // Had the word been wiped from the terminal, it would have had to be written again.
    assert!(!String::from_utf8_lossy(&terminal.received).contains("steady"));
}

#[test]
fn a_program_learns_of_synchronized_output_and_the_terminals_colours() {
    let world = World::new();
    let ask = r"printf '\033[?2026$p\033]11;?\007'";
    let mut terminal =
        world.tui_running(&format!("printf ready; head -c1 >/dev/null; {ask}; exec cat >got"));
    terminal.wait_for("│ready");
    terminal.await_bytes("\x1b]10;?\x1b\\\x1b]11;?\x1b\\");
    terminal.send("\x1b]10;rgb:00/00/00\x07\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\");
    terminal.send(format!("{PREFIX}?"));
    terminal.wait_for("Keys");
    terminal.send("\x1b[27ux");
    await_file(&world, "got", "\x1b[?2026;2$y\x1b]11;rgb:fdfd/f6f6/e3e3\x07");
}

#[test]
fn lines_pushed_through_a_partial_region_can_all_be_copied() {
    let world = World::new();
    let mut terminal = world.tui_running(r"printf '\033[1;16r\033[16;1H'; seq 300");
    terminal.wait_for("│300");
    terminal.send(format!("{PREFIX}[gwVGy"));
    let lines: Vec<_> = (1..=300).map(|number| number.to_string()).collect();
    terminal.await_clipboard(&lines.join("\n"));
}

#[test]
fn a_fullscreen_program_gets_the_mouse_in_its_own_coordinates() {
    let world = World::new();
    let mut terminal = recording(&world, "");
    world.add_script("record", &recorder(r"\033[?1049h\033[?1002h\033[?1006h", "right"));
    terminal.send(format!("{PREFIX}%record\r"));
    terminal.wait_for("││ready");
    terminal.mouse(64, (45, 6), true);
    terminal.drag((42, 3), (10, 4));
    await_file(&world, "right", "\x1b[<64;5;5M\x1b[<0;2;2M\x1b[<32;1;3M\x1b[<0;1;3m");
}

#[test]
fn a_burst_of_plain_keys_arrives_whole() {
    let world = World::new();
    let mut terminal = recording(&world, "");
    let burst = "the quick 模块 fox 1\r".repeat(120);
    terminal.send(&burst);
    await_file(&world, "got", &burst);
}

#[test]
fn a_paste_has_markers_only_for_the_program_that_asked() {
    let world = World::new();
    let mut terminal = recording(&world, "\\033[?2004h");
    split_recording(&mut terminal, &world, "");
    let paste = "\x1b[200~a\rb\x1b[201~";
    terminal.send(format!("{paste}{PREFIX}o{paste}"));
    await_file(&world, "right", "a\rb");
    await_file(&world, "got", paste);
}

#[test]
fn emoji_and_wide_titles_leave_the_border_straight() {
    let world = World::new();
    let mut terminal = recording(&world, "");
    split_recording(&mut terminal, &world, "\u{27a1}\u{fe0f}x");
    terminal.send(format!("{PREFIX}o{PREFIX}$\x151 模块组织模块组织模块组织模块组织模块组织\r"));
    terminal.wait("a title that is cut", |text| {
        text.contains("○ 1 模块组织") && !text.contains("Rename")
    });
    let (col, row) = terminal.find("xready");
    let screen = terminal.screen();
    let shown = |col, row| screen.cell(row, col).unwrap().contents();
    assert_eq!((col, shown(39, 1), shown(40, 1)), (43, "╮", "╭"));
    assert_eq!([shown(39, row), shown(40, row), shown(79, row)], ["│"; 3]);
}

#[test]
fn reports_split_across_reads_type_nothing_and_a_lone_escape_still_works() {
    let world = World::new();
    let mut terminal = recording(&world, r"\033[?1000h\033[?1006h");
    let mut wanted = String::new();
    let reports = [("\x1b[<64;10;5M", "\x1b[<64;9;3M"), ("\x1b]11;rgb:0000/0000/0000\x1b\\", "")];
    for (report, passed_on) in reports {
        // The dot's arrival shows that the first part has been read. Earlier cuts race a timer.
        for cut in 3..report.len() {
            terminal.send(format!(".{}", &report[..cut]));
            wanted.push('.');
            await_file(&world, "got", &wanted);
            terminal.send(&report[cut..]);
            wanted.push_str(passed_on);
        }
    }
    terminal.send("\x1b");
    await_file(&world, "got", &format!("{wanted}\x1b"));
}

#[test]
fn a_large_clipboard_write_arrives_and_a_huge_one_is_refused_in_view() {
    let world = World::new();
    let write = |times| {
        format!(
            r"head -c1 >/dev/null; printf '\033]52;c;'; yes YWJj | head -n {times} | tr -d '\n'; printf '\a'"
        )
    };
    let mut terminal =
        world.tui_running(&format!("printf ready; {}; {}", write(100_000), write(3_000_000)));
    terminal.wait_for("│ready");
    terminal.send("x");
    terminal.await_clipboard(&"abc".repeat(100_000));
    terminal.wait_for("raw copied 300000 characters.");
    terminal.send("x");
    terminal.wait_for("was dropped");
}

#[test]
fn a_small_terminal_that_only_looks_resizes_nothing() {
    let world = World::new();
    let mut desk = Terminal::open(world.command(&["new", "--name", "work"]), 160, 40);
    desk.wait_for("│$");
    desk.send("trap 'echo re''sized' WINCH; seq 100\r");
    desk.wait_for("│100");
    let mut phone = Terminal::open(world.command(&["attach"]), 65, 35);
    phone.wait_for("130×36");
    phone.send("\x1b[I");
    phone.mouse(64, (10, 10), true);
    phone.wait_for("↑ ");
    desk.send("stty size\r");
    assert!(!desk.wait_for("│36 130").contains("resized"));
}

#[test]
fn styles_links_the_cursor_and_the_title_reach_the_terminal() {
    let world = World::new();
    let styles =
        r"\033[38;2;1;2;3;9ma\033[0;4:3;58:2::4:5:6mb\033[m\033]8;;file:///c\033\\c\033]8;;\033\\";
    let mut terminal = world.tui_running(&format!(r"printf '{styles}\033[5 q\033]2;my title\007'"));
    let passed =
        ["38;2;1;2;3;9m", "\x1b[4:3m", "58:2::4:5:6m", "\x1b]8;;file:///c\x1b\\c", "\x1b[5 q"];
    passed.into_iter().for_each(|sequence| terminal.await_bytes(sequence));
    terminal.wait_for("raw · my title");
    terminal.await_bytes("\x1b]2;raw · my title · canopy\x1b\\");
    terminal.await_bytes("\x1b[22;2t");
    terminal.send(format!("{PREFIX}d"));
    terminal.await_bytes("\x1b[23;2t");
}

#[test]
fn a_program_is_told_when_its_pane_or_the_window_has_the_focus() {
    let world = World::new();
    let mut terminal = recording(&world, r"\033[?1004h");
    terminal.send(format!("a\x1b[O\x1b[I{PREFIX}%"));
    terminal.wait_for("││$");
    terminal.send(format!("{PREFIX}ob"));
    wait_until("each change of focus, before the next key", || {
        world.read("got").ends_with("a\x1b[O\x1b[I\x1b[O\x1b[Ib")
    });
}

/// A tmux server of the test's own, which ends with it.
struct Tmux<'a>(&'a World, &'a Path);

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        Outcome::of(self.0.program("tmux").arg("-S").arg(self.1).arg("kill-server"));
    }
}

#[test]
#[ignore = "needs tmux"]
fn it_works_inside_tmux() {
    let world = World::new();
    which::which("tmux").unwrap();
    world.add_tool("tmux");
    let settings = "set -g prefix C-a\nset -g set-clipboard on\nset -g extended-keys on\n";
    let (config, socket) = (world.write("tmux.conf", settings), world.path("tmux"));
    let mut command = world.program("tmux");
    command.arg("-S").arg(&socket).arg("-f").arg(config).arg("new-session");
    command.args([env!("CARGO_BIN_EXE_canopy"), "new", "--", "sh", "-c"]);
    command.arg(recorder(r"\033[>1u\033[?2004h模块 ", "got"));
    let mut terminal = Terminal::open(command, 80, 24);
    let _server = Tmux(&world, &socket);
    let word = terminal.find("模块 ready");
    terminal.send("\x1b[13;2u\x1b[200~a\rb\x1b[201~");
    await_file(&world, "got", "\x1b[13;2u\x1b[200~a\rb\x1b[201~");
    terminal.click(0, word, 2);
    terminal.await_clipboard("模块");
    terminal.wait_for("set-clipboard on");
    terminal.send(format!("{PREFIX}%"));
    terminal.wait_for("││$");
}
