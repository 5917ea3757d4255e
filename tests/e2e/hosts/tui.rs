//! The TUI on this machine, with its daemons on others.

use std::fs;

use rustix::process::Signal;

use super::{in_terminal_on_box, near_and_far};
use crate::support::{PREFIX, Sshd, Terminal, World, eventually, send_signal, wait_until};

/// A shell on the server, once it has shown its prompt.
fn shell_on_box(near: &World) -> Terminal {
    let mut terminal = in_terminal_on_box(near, &["new", "--name", "work"]);
    terminal.wait_for("│$");
    terminal
}

/// An agent that asks for a permission, and then shows what it is told.
fn add_blocked_agent(world: &World, name: &str) {
    let ask = r"printf '\033]7501;state=blocked:kind=permission\007'";
    world.add_script("claude", &format!("echo 'May {name}?'; {ask}; exec cat"));
    world.canopy(&["session", "new", "--cli", "claude", "--name", name]).ok();
}

#[test]
#[ignore = "needs sshd"]
fn a_shell_on_a_server_is_the_same_after_a_drop_and_after_its_daemon_is_killed() {
    let (near, far) = near_and_far();
    let mut terminal = shell_on_box(&near);
    terminal.send("kept=4; echo \"in $HOME.\"\r");
    terminal.wait_for(&format!("in {}.", far.world.env["HOME"]));

    far.cut();
    terminal.wait_for("Cannot reach box");
    far.world.canopy(&["session", "send", "work", "echo mean''while", "--enter"]).ok();
    far.mend();
    terminal.wait("its return", |it| it.contains("meanwhile") && !it.contains("Cannot reach"));
    terminal.send("echo ${kept}1x\r");
    terminal.wait_for("41x");

    send_signal(far.world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    far.world.canopy(&["session", "send", "work", "echo ${kept}2x", "--enter"]).ok();
    terminal.wait_for("42x");

    terminal.send(format!("{PREFIX}d"));
    assert_eq!(terminal.wait_for_exit(), 0);
    terminal.wait_for("`canopy --host box` goes back");
    assert_eq!(near.status()["running"], false);
    near.await_no_ssh();
}

#[test]
#[ignore = "needs sshd"]
fn saved_hosts_share_one_sidebar_and_one_that_fails_spoils_nothing() {
    let near = World::new();
    let [build, gpu] = ["build", "gpu"].map(|name| Sshd::start(&near, name, ""));
    add_blocked_agent(&build.world, "linker");
    add_blocked_agent(&gpu.world, "trainer");
    near.write(".canopy/hosts.toml", "[build]\n[gpu]\n");
    let mut terminal = Terminal::open(near.command(&[]), 140, 40);
    // Each is under its host, and among what needs you.
    let in_sidebar = |text: &str, name: &str| {
        text.lines().filter(|line| line.chars().take(28).collect::<String>().contains(name)).count()
    };
    terminal.wait("both", |it| [in_sidebar(it, "linker"), in_sidebar(it, "trainer")] == [2, 2]);

    gpu.cut();
    terminal.wait("one", |it| it.contains("unreachable") && in_sidebar(it, "trainer") == 1);
    terminal.send(format!("{PREFIX} "));
    terminal.wait_for("May linker?");
    terminal.send("it may\r");
    build.world.await_text("linker", "it may");

    gpu.mend();
    terminal.wait("both again", |it| in_sidebar(it, "trainer") == 2);
    drop(terminal);
    near.await_no_ssh();
}

#[test]
#[ignore = "needs sshd"]
fn a_dropped_file_is_uploaded_and_its_path_there_is_typed_without_enter() {
    let (near, far) = near_and_far();
    let bytes: Vec<u8> = (0..=250).cycle().take(700_000).collect();
    fs::write(near.path("my shot.png"), &bytes).unwrap();
    let mut terminal = shell_on_box(&near);
    let dropped = near.path(r"my\ shot.png");
    terminal.send(format!("cp \x1b[200~{} \x1b[201~", dropped.display()));
    let text = terminal.wait_for("my shot.png'");
    assert!(text.contains(&format!("{}/.canopy/uploads/", far.world.env["HOME"])), "{text}");

    // An Enter would have run `cp` without its second word.
    terminal.send(" copy\r");
    wait_until("the copy", || fs::read(far.world.path("copy")).is_ok_and(|it| it == bytes));
}

#[test]
#[ignore = "needs sshd"]
fn a_refused_login_is_tried_again_only_when_the_person_asks() {
    let (near, far) = near_and_far();
    far.world.session("afar", "exec cat");
    near.write(".canopy/hosts.toml", "[box]\n");
    let key = near.read("ssh/key");
    fs::copy(far.world.path("host-key"), near.path("ssh/key")).unwrap();
    let mut terminal = Terminal::open(near.command(&[]), 140, 40);
    terminal.wait_for("unreachable");
    terminal.send(format!("{PREFIX})"));
    terminal.wait_for("it refused the login");

    near.write("ssh/key", &key);
    eventually(|| {
        terminal.send("\r");
        let text = terminal.text();
        if text.contains("afar") { Ok(()) } else { Err(text) }
    });
    assert_eq!(far.connections(), 2);
}
