//! Restarts, upgrades, and a daemon that cannot be started again.

use std::path::PathBuf;

use rustix::process::Signal;

use crate::support::{Outcome, World, is_alive, send_signal, wait_until};

/// Gives the pid of a session that echoes what it is sent.
fn start_session(world: &World) -> u64 {
    world.session("kept", "echo $$ > ~/pid; echo up; cat");
    world.await_text("kept", "up");
    world.read("pid").trim().parse().unwrap()
}

fn assert_answers(world: &World, word: &str) {
    world.canopy(&["session", "send", "kept", word, "--enter"]).ok();
    world.await_text("kept", &format!("{word}\n{word}"));
}

/// A name for the binary that can be replaced, as an upgrade does.
fn install(world: &World) -> PathBuf {
    let (path, fresh) = (world.path("canopy"), world.path("canopy.new"));
    let copied = world.program("cp").arg(env!("CARGO_BIN_EXE_canopy")).arg(&fresh).status();
    assert!(copied.unwrap().success());
    std::fs::rename(fresh, &path).unwrap();
    path
}

#[test]
fn a_restart_replaces_the_daemon_alone_even_one_that_hangs() {
    let world = World::new();
    world.canopy(&["daemon", "restart"]).ok();
    let (session, first) = (start_session(&world), world.status());
    world.canopy(&["daemon", "restart"]).ok();
    let second = world.status();
    assert_ne!(second["pid"], first["pid"]);
    assert_eq!([&second["keeper_pid"], &second["port"]], [&first["keeper_pid"], &first["port"]]);

    send_signal(second["pid"].as_u64().unwrap(), Signal::STOP);
    world.canopy(&["daemon", "restart"]).ok();
    assert_answers(&world, "again");
    assert!(is_alive(session) && !is_alive(second["pid"].as_u64().unwrap()));

    let mut as_agent = world.command(&["daemon", "restart"]);
    let refusal = Outcome::of(as_agent.env("CANOPY_CALLER", "any")).refused();
    assert!(refusal.starts_with("an agent may not restart"), "{refusal}");
}

#[test]
fn the_keeper_gives_up_on_a_broken_binary_and_keeps_the_sessions() {
    let world = World::new();
    let binary = install(&world);
    Outcome::of(world.program(&binary).args(["daemon", "start"])).ok();
    let session = start_session(&world);
    let break_it = || {
        std::fs::rename(
            world.add_script("broken", "echo >> ~/tries; echo no libc >&2; exit 9"),
            &binary,
        )
        .unwrap();
        send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
        wait_until("giving up", || world.status()["fault"].is_string());
    };
    break_it();
    let outcome = world.canopy(&["session", "list"]);
    assert_eq!((outcome.code, world.read("tries").len()), (3, 7));
    for said in [outcome.stderr, world.canopy(&["daemon", "logs"]).ok()] {
        let parts = ["given up", "code 9: no libc", "still running", "`canopy daemon restart`"];
        assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    }

    Outcome::of(world.program(install(&world)).args(["daemon", "restart"])).ok();
    assert_answers(&world, "mended");

    break_it();
    assert!(world.canopy(&["daemon", "stop"]).refused().contains("this ends 1 program"));
    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert!(!is_alive(session));
}
