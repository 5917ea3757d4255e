//! Each way of not reaching a server has its own words.

use std::fs;
use std::net::TcpListener;

use super::{near_and_far, on_box};
use crate::support::{Outcome, Sshd, World};

const STATUS: &[&str] = &["daemon", "status"];

#[track_caller]
fn assert_unreachable(outcome: Outcome, words: &str) {
    assert_eq!((outcome.code, outcome.stdout.as_str()), (3, ""), "{outcome:#?}");
    assert!(outcome.stderr.lines().count() == 1 && outcome.stderr.contains(words), "{outcome:#?}");
}

#[test]
fn a_target_is_never_an_option_and_ssh_must_be_there() {
    let world = World::new();
    assert_unreachable(on_box(&world, STATUS), "install the OpenSSH client");
    world.add_script("ssh", "touch called");
    for target in ["-oProxyCommand=x", "box -p 22", "", "a\nb"] {
        let outcome = world.canopy(&["--host", target, "daemon", "status"]);
        assert!(outcome.code == 2 && outcome.stderr.contains("not an SSH target"), "{outcome:?}");
    }
    assert!(!world.path("called").exists());
}

#[test]
#[ignore = "needs sshd"]
fn keys_that_do_not_fit_are_named() {
    let (near, far) = near_and_far();
    let known = near.read("ssh/known_hosts");
    near.write("ssh/known_hosts", "");
    assert_unreachable(on_box(&near, STATUS), "its host key is not known; check and accept it");
    let other = format!("[127.0.0.1]:{} {}", far.port, near.read("ssh/key.pub"));
    near.write("ssh/known_hosts", &other);
    assert_unreachable(on_box(&near, STATUS), "cannot reach box: its host key has changed");
    near.write("ssh/known_hosts", &known);
    fs::copy(far.world.path("host-key"), near.path("ssh/key")).unwrap();
    assert_unreachable(on_box(&near, STATUS), "it refused the login; load your key with `ssh-add`");
}

#[test]
#[ignore = "needs sshd"]
fn a_new_host_key_can_be_accepted_at_the_terminal() {
    let (near, _far) = near_and_far();
    near.write("ssh/known_hosts", "");
    let mut terminal = super::in_terminal_on_box(&near, &["config", "get", "tui.theme"]);
    terminal.wait_for("continue connecting");
    terminal.send("yes\r");
    terminal.wait_for("auto");
    assert_eq!(terminal.wait_for_exit(), 0);
}

#[test]
#[ignore = "needs sshd"]
fn a_server_that_is_not_there_is_named() {
    let near = World::new();
    let far = Sshd::start(&near, "box", "");
    far.cut();
    assert_unreachable(on_box(&near, STATUS), "; see that `ssh box` works");

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    near.add_ssh_host("closed", closed, "");
    let on = |host| near.canopy(&["--host", host, "daemon", "status"]);
    assert_unreachable(on("closed"), "Connection refused; check the port");
    // The resolver refuses an empty label without asking a name server.
    assert_unreachable(on("no..such"), "no such host is known; check the name");
    near.add_ssh_host("odd", closed, "Frobnicate yes");
    assert_unreachable(on("odd"), "Bad configuration option: frobnicate");
}

#[test]
#[ignore = "needs sshd"]
fn of_two_versions_the_older_is_named() {
    let (near, far) = near_and_far();
    let with_canopy = |script: &str| {
        let binary = far.world.path(".cargo/bin/canopy");
        fs::rename(far.world.add_script("other-version", script), binary).unwrap();
        on_box(&near, STATUS)
    };
    let ancient = with_canopy("echo \"error: unrecognized subcommand '$1'\" >&2; exit 2");
    assert_unreachable(ancient, "the `canopy` there is too old for --host; update it");

    let newer = with_canopy("echo --canopy-over-ssh--; echo '{\"Novelty\":1}'; cat >/dev/null");
    assert!(newer.refused().starts_with("the Canopy on box is newer"));

    // The real one, sent what a newer client would send.
    let changing = |from: &str, to: &str| {
        with_canopy(&format!("sed -u 's/{from}/{to}/' | {} over-ssh", env!("CARGO_BIN_EXE_canopy")))
    };
    let unknown_job = changing("Command", "Novelty");
    assert!(unknown_job.refused().contains(") is older than yours; update it"));
    let unknown_command = changing("115,116,97,116,117,115", "110,101,119");
    assert_eq!(unknown_command.code, 2);
    assert!(unknown_command.stderr.contains("is older than yours, and says: unrecognized"));
}
