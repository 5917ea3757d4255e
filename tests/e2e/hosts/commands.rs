//! A command on a server acts as it would if it were typed there.

use std::fs::{self, File};

use serde_json::json;

use super::{in_terminal_on_box, near_and_far, on_box};
use crate::support::{Bridge, Outcome, Sshd, World, wait_until};

#[test]
#[ignore = "needs sshd"]
fn output_errors_and_exit_codes_are_the_servers_own_whatever_its_login_prints() {
    let (near, far) = near_and_far();
    let noise = "echo Welcome; printf '\\377\\033[1m{\"Exit\":9}'; printf 'no mail' >&2\n";
    far.world.write("on-login", noise);
    far.world.write(".profile", &(far.world.read(".profile") + noise));
    on_box(&near, &["session", "new", "--name", "café", "--", "cat"]).ok();

    for args in
        [&["daemon", "status", "--json"][..], &["config", "list"], &["session", "read", "x"]]
    {
        let [over_ssh, there] = [on_box(&near, args), far.world.canopy(args)];
        let advice = there.stderr.replace("`canopy ", "`canopy --host box ");
        assert_eq!(
            (over_ssh.code, over_ssh.stdout, over_ssh.stderr),
            (there.code, there.stdout, advice)
        );
    }
    assert_eq!(far.world.item("café")["name"], "café");
    assert!(!near.path(".canopy").exists());

    near.write("todo.md", "# Only here");
    let mistaken = on_box(&near, &["spec", "import", "todo.md"]).stderr;
    assert!(
        mistaken.ends_with("todo.md is on this machine, and paths are box's: copy it there.\n")
    );
    near.await_no_ssh();
}

#[test]
#[ignore = "needs sshd"]
fn no_shell_reads_an_argument() {
    let (near, far) = near_and_far();
    let words =
        ["$(touch a)", "`touch b`", "'; touch c; '", "\"\\", "*", "", "x\ny", "-oX=1", "--host"];
    let start = ["session", "new", "--", "sh", "-c", "printf '<%s>' \"$@\" > got", "sh"];
    for shell in ["sh", "bash"] {
        far.world.write("login-shell", which::which(shell).unwrap().to_str().unwrap());
        far.world.write("got", "");
        on_box(&near, &[&start[..], &words].concat()).ok();
        let wanted = words.map(|word| format!("<{word}>")).concat();
        wait_until("the words as typed", || far.world.read("got") == wanted);
    }
    assert!(
        !["a", "b", "c"].iter().any(|it| far.world.path(it).exists() || near.path(it).exists())
    );
}

#[test]
#[ignore = "needs sshd"]
fn input_questions_and_the_editor_are_on_this_side() {
    let (mut near, far) = near_and_far();
    far.world.session("it", "exec cat");
    let input = File::open(near.write("body", "Piped from afar\n")).unwrap();
    let add = ["--host", "box", "spec", "create", "--name", "piped", "--description", "-"];
    Outcome::of(near.command(&add).stdin(input)).ok();
    assert!(far.world.canopy(&["spec", "show", "piped"]).ok().contains("Piped from afar"));

    near.add_script("edit", "sed -i s/Piped/Edited/ \"$1\"");
    near.env.insert("EDITOR".into(), "edit".into());
    let mut editing = in_terminal_on_box(&near, &["spec", "edit", "piped"]);
    assert_eq!(editing.wait_for_exit(), 0, "{}", editing.text());
    assert!(far.world.canopy(&["spec", "show", "piped"]).ok().contains("Edited from afar"));

    assert!(on_box(&near, &["daemon", "stop"]).refused().ends_with("pass --force to go ahead"));
    for (answer, code) in [("n\r", 1), ("y\r", 0)] {
        let mut stop = in_terminal_on_box(&near, &["daemon", "stop"]);
        stop.wait_for("this ends 1 session. Go ahead?");
        stop.send(answer);
        assert_eq!(stop.wait_for_exit(), code);
        assert_eq!(far.world.status()["running"], code == 1);
    }
}

#[test]
#[ignore = "needs sshd"]
fn an_agent_here_can_use_the_tools_of_a_server() {
    let (near, far) = near_and_far();
    far.world.session("afar", "exec cat");
    let mut bridge = Bridge::open(&mut near.command(&["--host", "box", "stdio"]));
    let listed = bridge.call("session_list", json!({})).unwrap();
    assert_eq!(listed["items"][0]["name"], "afar");
    drop(bridge.process.stdin.take());
    assert!(bridge.process.wait().unwrap().success());
}

#[test]
#[ignore = "needs sshd"]
fn canopy_is_found_where_only_a_login_or_hosts_toml_knows_of_it() {
    let (near, far) = near_and_far();
    let folder = far.world.path("my tools");
    fs::rename(far.world.path(".cargo/bin"), &folder).unwrap();
    let missing = on_box(&near, &["config", "path"]);
    assert!(missing.stderr.contains("Canopy was not found there; install it"), "{missing:?}");
    let there = far.world.canopy(&["config", "path"]).ok();

    for (name, path) in [("a", "~/my tools/canopy"), ("b", "my tools/canopy")] {
        near.canopy(&["host", "add", name, "box", "--canopy", path]).ok();
        assert_eq!(near.canopy(&["--host", name, "config", "path"]).ok(), there);
    }
    let wrong = near.canopy(&["host", "add", "c", "box", "--canopy", "$(touch made)"]);
    assert!(wrong.stderr.contains("Saved, but cannot reach c: $(touch made) is not a program"));
    assert!(!far.world.path("made").exists());

    far.world.write(".profile", &format!("echo Hello\nPATH='{}':$PATH\n", folder.display()));
    assert_eq!(on_box(&near, &["config", "path"]).ok(), there);
}

#[test]
#[ignore = "needs sshd"]
fn the_ssh_config_counts_with_itsjump_hosts_and_is_not_in_the_way() {
    let near = World::new();
    let jump = Sshd::start(&near, "jump", "");
    let options = "ProxyJump jump\nRequestTTY force\nRemoteCommand tmux attach\n";
    let far = Sshd::start(&near, "box", options);
    far.world.write("my app/README", "");
    near.canopy(&["host", "add", "box", "--folder", "~/my app"]).ok();
    on_box(&near, &["session", "new", "--name", "a", "--", "cat"]).ok();
    on_box(&near, &["-C", "~", "session", "new", "--name", "b", "--", "cat"]).ok();
    let folder = |name| std::path::PathBuf::from(far.world.item(name)["workdir"].as_str().unwrap());
    assert_eq!([folder("a"), folder("b")], [far.world.path("my app"), far.world.path("")]);
    assert_eq!(jump.connections(), 3);
    near.await_no_ssh();
}
