//! Commands that wait, while the daemon is replaced under them.

use rustix::process::Signal;

use crate::support::{Project, Terminal, World, send_signal, wait_until};

/// Passes every review, and finishes its task once the file `go` is there.
const SLOW_AGENT: &str = r#"
case $(cat) in
*"Review the work"*) ;;
*) echo began >> "$HOME/began"; until [ -e "$HOME/go" ]; do sleep 0.05; done; echo 1 > one ;;
esac
canopy report pass --summary done"#;

pub fn add_slow_agent(world: &World) {
    world.add_script("my-agent", SLOW_AGENT);
    let config = "[[clis]]\nname = 'mine'\nbinary = 'my-agent'\nprompt_via_stdin = true\n";
    world.write(".canopy/config.toml", config);
    Project::new(world, &[("tasks/1.md", "# one\nWrite it.")]);
}

#[test]
fn run_and_log_follow_through_a_kill_and_a_restart_and_repeat_nothing() {
    let world = World::new();
    add_slow_agent(&world);
    let open = |args: &[&str]| Terminal::open(world.command(args), 200, 80);
    let mut run = open(&["-C", "project", "run", "tasks", "--check", "true", "--wait"]);
    wait_until("the agent to begin", || world.path("began").exists());
    let mut log = open(&["graph", "log", "tasks", "--follow"]);
    log.wait_for("SPEC_STARTED");

    send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    world.canopy(&["daemon", "restart"]).ok();
    world.write("go", "");

    assert_eq!((run.wait_for_exit(), log.wait_for_exit()), (0, 0), "{}", run.text());
    for (text, once) in
        [(run.text(), ["● one", "✓ one"]), (log.text(), ["SPEC_STARTED", "SPEC_COMPLETED"])]
    {
        assert_eq!(once.map(|line| text.matches(line).count()), [1, 1], "{text}");
    }
}

#[test]
fn a_wait_for_a_session_outlasts_restarts_but_not_a_stop() {
    let world = World::new();
    world.session("it", "until [ -e go ]; do sleep 0.05; done; echo finished; exec cat");
    let wait = |condition| {
        Terminal::open(world.command(&["session", "wait", "it", "--for", condition]), 120, 10)
    };
    let (mut for_text, mut in_vain) = (wait("text:finished"), wait("text:never"));
    for _ in 0..3 {
        world.canopy(&["daemon", "restart"]).ok();
    }
    world.write("go", "");
    assert_eq!(for_text.wait_for_exit(), 0, "{}", for_text.text());

    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert_ne!(in_vain.wait_for_exit(), 0);
}
