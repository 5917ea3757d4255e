use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::{World, is_alive, send_signal, wait_until};

#[test]
fn it_starts_reports_and_stops() {
    let world = World::new();
    assert_eq!(world.canopy(&["daemon", "status"]).code, 3);
    world.canopy(&["daemon", "start"]).ok();
    let status = world.status();
    assert_eq!(status["version"], env!("CARGO_PKG_VERSION"));
    assert!(world.canopy(&["daemon", "logs"]).ok().contains("is ready"));
    let mode = |name| world.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(".canopy"), mode(".canopy/daemon.token")), (0o700, 0o600));

    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert!(!is_alive(status["pid"].as_u64().unwrap()));
    assert_eq!(world.status()["running"], false);
}

#[test]
fn a_second_daemon_is_refused_and_the_first_goes_on() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let first = world.status();
    for args in [&["daemon", "start"][..], &["daemon", "start", "--foreground"]] {
        let refusal = world.canopy(args).refused();
        assert_eq!(
            refusal,
            "a daemon is already running; use it, or replace it with `canopy daemon restart`"
        );
    }
    assert_eq!(world.status(), first);
}

#[test]
fn commands_that_race_to_start_it_share_one() {
    let world = World::new();
    let start =
        |_| world.command(&["config", "set", "tui.mouse", "off"]).stdout(Stdio::null()).spawn();
    let racers: Vec<_> = (0..6).map(start).collect();
    assert!(racers.into_iter().all(|racer| racer.unwrap().wait().unwrap().success()));
    assert_eq!(world.canopy(&["daemon", "logs"]).ok().matches("is ready").count(), 1);
}

#[test]
fn in_the_foreground_it_ends_on_term() {
    let world = World::new();
    let mut command = world.command(&["daemon", "start", "--foreground"]);
    let keeper = command.stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the daemon runs", || world.status()["running"] == true);
    send_signal(keeper.id().into(), Signal::TERM);
    let output = keeper.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("is ready"));
}

#[test]
fn a_port_that_was_asked_for_and_is_taken_is_an_error() {
    let world = World::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let refusal = world.canopy(&["daemon", "start", "--port", &port]).refused();
    assert!(refusal.ends_with("choose another with --port"), "{refusal}");
}

#[test]
fn a_home_too_long_for_a_socket_address_works() {
    let mut world = World::new();
    let home = world.path("a very long name ".repeat(8));
    world.env.insert("CANOPY_HOME".into(), home.to_str().unwrap().into());
    let temporary = world.write(format!("{}/keep", "t".repeat(90)), "");
    world.env.insert("TMPDIR".into(), temporary.parent().unwrap().to_str().unwrap().into());
    let name = "n".repeat(40);
    world.session(&name, "echo alive; cat");
    world.await_text(&name, "alive");
}

/// How often any thread of these processes has been put on a core.
pub fn wake_ups(pids: &[u64]) -> u64 {
    let threads =
        pids.iter().flat_map(|pid| std::fs::read_dir(format!("/proc/{pid}/task")).unwrap());
    let statuses =
        threads.filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("status")).ok());
    let counts = |status: String| -> u64 {
        let counts = status.lines().filter_map(|line| line.split_once("ctxt_switches:"));
        counts.map(|(_, count)| count.trim().parse::<u64>().unwrap()).sum()
    };
    statuses.map(counts).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn with_twenty_idle_sessions_on_show_nothing_wakes() {
    let world = World::new();
    (0..20).for_each(|number| drop(world.session(&format!("s{number}"), "echo idle; cat")));
    let mut terminal = crate::support::Terminal::open(world.command(&["attach", "s0"]), 160, 45);
    terminal.wait_for("│idle");
    let status = world.status();
    let pids =
        [status["pid"].as_u64().unwrap(), status["keeper_pid"].as_u64().unwrap(), terminal.pid()];
    wait_until("three seconds pass with no wake-up", || {
        let before = wake_ups(&pids);
        std::thread::sleep(std::time::Duration::from_secs(3));
        wake_ups(&pids) == before
    });
}

#[test]
fn a_token_typed_in_the_wrong_place_is_not_repeated() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let token = world.read(".canopy/daemon.token");
    for words in [&["daemon", &token][..], &["--port", &token], &["-C", &token, "session", "list"]]
    {
        let said = world.canopy(words).stderr;
        assert!(said.contains("[redacted]") && !said.contains(&token), "{said}");
    }
}
