//! A connection that is lost under a command.

use super::{in_terminal_on_box, near_and_far};
use crate::support::{Sshd, Terminal, World, wait_until};
use crate::waiting::add_slow_agent;

#[test]
#[ignore = "needs sshd"]
fn what_follows_a_run_goes_on_after_a_drop_and_repeats_nothing() {
    let (near, far) = near_and_far();
    add_slow_agent(&far.world);
    let run = ["-C", "project", "run", "tasks", "--check", "true", "--wait"];
    let mut run = in_terminal_on_box(&near, &run);
    run.wait_for("● one");
    let mut log = in_terminal_on_box(&near, &["graph", "log", "tasks", "--follow"]);
    log.wait_for("SPEC_STARTED");

    far.cut();
    run.wait_for("The connection to box dropped. Reconnecting…");
    far.world.canopy(&["daemon", "restart"]).ok();
    far.world.write("go", "");
    far.world.canopy(&["graph", "wait", "tasks"]).ok();
    far.mend();

    assert_eq!((run.wait_for_exit(), log.wait_for_exit()), (0, 0), "{}", run.text());
    let text = run.wait_for("Land it with `canopy --host box land tasks`");
    assert_eq!(["● one", "✓ one"].map(|line| text.matches(line).count()), [1, 1], "{text}");
    let lines = |text: &str| text.lines().filter(|line| line.contains(" spec=")).count();
    assert_eq!(lines(&log.text()), lines(&far.world.canopy(&["graph", "log", "tasks"]).ok()));
    assert_eq!(far.world.read("began"), "began\n");
    near.await_no_ssh();
}

#[test]
#[ignore = "needs sshd"]
fn a_line_that_falls_silent_is_replaced() {
    let near = World::new();
    let far = Sshd::start(&near, "box", "ServerAliveInterval 1\nServerAliveCountMax 2");
    far.world.canopy(&["daemon", "start"]).ok();
    let log = || far.world.canopy(&["daemon", "logs"]).ok();
    let command = near.command(&["--host", "box", "daemon", "logs", "--follow"]);
    let mut following = Terminal::open(command, 400, 50);
    following.wait_for(log().lines().last().unwrap());

    far.fall_silent();
    far.world.canopy(&["daemon", "restart"]).ok();
    let text = following.wait_for(log().lines().last().unwrap());
    assert!(text.contains("Connected again."), "{text}");
    assert_eq!(text.matches(log().lines().next().unwrap()).count(), 1, "{text}");

    following.send("\x03");
    following.wait_for_exit();
    near.await_no_ssh();
}

#[test]
#[ignore = "needs sshd"]
fn a_command_that_changes_something_is_never_sent_twice() {
    let (near, far) = near_and_far();
    far.world.add_script("claude", crate::prompts::AGENT);
    far.world.write("busy", "");
    far.world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    let mut prompt = in_terminal_on_box(&near, &["session", "prompt", "it", "once", "--wait"]);
    wait_until("the prompt to arrive", || far.world.read("submitted") == "once;");
    far.cut();
    far.mend();
    assert_eq!(prompt.wait_for_exit(), 3);
    prompt.wait_for("it was not sent again, so see whether it took effect");
    assert_eq!(far.connections(), 0);
}
