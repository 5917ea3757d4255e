//! The TUI in a real terminal, while its daemon is restarted, is killed or hangs.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;

use crate::support::{PREFIX, Terminal, World, eventually, is_alive, send_signal, wait_until};

const NOT_SENT: &str = "was not sent";

/// In the right pane of the second tab, whose shell has `$kept`.
fn at_work(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world.command(&["new", "--name", "work"]), 120, 30);
    terminal.wait_for("│$");
    terminal.send(format!("{PREFIX}c{PREFIX}%"));
    terminal.wait_for("││$");
    terminal.send("kept=4; echo se''t\r");
    terminal.wait_for("││set");
    terminal
}

fn pid(world: &World, field: &str) -> u64 {
    world.status()[field].as_u64().unwrap()
}

fn kill(pid: u64) {
    send_signal(pid, Signal::KILL);
    wait_until("the process is gone", || !is_alive(pid));
}

/// A session that is made after an outage shows only once the TUI is back.
fn await_return(world: &World, terminal: &mut Terminal, name: &str) {
    world.session(name, "exec cat");
    terminal.wait_for(name);
}

#[test]
fn the_focus_and_a_draft_outlive_a_restart_and_a_kill() {
    let world = World::new();
    world.add_script("claude", "exec cat");
    let mut terminal = at_work(&world);
    world.canopy(&["session", "new", "--cli", "claude", "--name", "helper"]).ok();
    terminal.wait_for("helper");
    terminal.send(format!("{PREFIX}mhalf a thought"));
    terminal.wait_for("half a thought");

    world.canopy(&["daemon", "restart"]).ok();
    await_return(&world, &mut terminal, "restarted");
    kill(pid(&world, "pid"));
    await_return(&world, &mut terminal, "killed");

    terminal.send(", and the rest");
    terminal.wait_for("half a thought, and the rest");
    terminal.send("\x1b[27uecho ${kept}2x\r");
    terminal.wait_for("││42x");
}

#[test]
fn a_line_typed_at_a_kill_arrives_whole_or_is_said_to_be_lost() {
    let world = World::new();
    let mut terminal = at_work(&world);
    for round in 0..5 {
        kill(pid(&world, "pid"));
        terminal.send(format!("echo ${{kept}}{round}x\r"));
        let output = format!("││4{round}x");
        let text = terminal.wait(&output, |it| it.contains(&output) || it.contains(NOT_SENT));
        assert!(!text.contains("not found"), "{text}");
        await_return(&world, &mut terminal, &format!("round-{round}"));
    }
}

#[test]
fn a_daemon_that_hangs_does_not_hold_the_tui() {
    let world = World::new();
    let mut terminal = at_work(&world);
    let daemon = pid(&world, "pid");
    send_signal(daemon, Signal::STOP);
    terminal.send(format!("{PREFIX}cls"));
    terminal.wait_for("Waiting for the daemon to answer");
    terminal.send(format!("{PREFIX}d"));
    assert_eq!(terminal.wait_for_exit(), 0);
    send_signal(daemon, Signal::CONT);
}

#[test]
fn a_keeper_that_gave_up_on_a_bad_upgrade_is_named_and_enter_tries_again() {
    let world = World::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (installed, good) = (folder.path().join("canopy"), folder.path().join("good"));
    fs::hard_link(env!("CARGO_BIN_EXE_canopy"), &installed).unwrap();
    assert!(world.program(&installed).args(["daemon", "start"]).output().unwrap().status.success());
    let mut terminal = at_work(&world);

    fs::rename(&installed, &good).unwrap();
    symlink(which::which("false").unwrap(), &installed).unwrap();
    kill(pid(&world, "pid"));
    terminal.wait_for("the keeper has given up");
    terminal.send("touch typed-blind");
    terminal.wait_for(NOT_SENT);

    fs::rename(&good, &installed).unwrap();
    terminal.send("\r");
    terminal.wait("its return", |text| !text.contains("given up") && !text.contains("Starting"));
    eventually(|| {
        terminal.send("echo ${kept}2x\r");
        let text = terminal.text();
        if text.contains("││42x") { Ok(()) } else { Err(text) }
    });
    assert!(!terminal.text().contains("typed-blind"));
}

#[test]
fn a_restored_pane_runs_its_command_again_only_after_a_yes() {
    let world = World::new();
    let script = "echo ran >>runs; echo \"run $(wc -l <runs).\"; exec cat";
    let command = ["new", "--name", "job", "--", "sh", "-c", script];
    let mut terminal = Terminal::open(world.command(&command), 160, 30);
    terminal.wait_for("1.");
    world.canopy(&["daemon", "stop", "--force"]).ok();
    terminal.wait_for_exit();

    let mut terminal = Terminal::open(world.command(&[]), 160, 30);
    assert!(terminal.wait_for("r runs it again").contains("echo ran >>runs"));
    terminal.send("r");
    terminal.wait_for("Run it again?");
    assert_eq!(world.read("runs"), "ran\n");
    terminal.send("y");
    terminal.wait("its second run", |text| text.contains("2.") && !text.contains("again"));
    terminal.send("typed\r");
    terminal.wait_for("│typed");
}
