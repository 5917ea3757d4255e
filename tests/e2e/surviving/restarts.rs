//! Another daemon takes the place of one that left or was killed.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::json;

use super::{
    arrange, await_saved, crash, history, layout, restart, stop, stop_and_start, type_line,
};
use crate::prompts::AGENT;
use crate::status::{await_fields, await_status};
use crate::support::{Socket, World, wait_until};

/// Sets its modes once, and then keeps what it is sent.
const EDITOR: &str = r"seq 1 300; stty raw -echo
printf '\033]0;notes\007\033[?1049h\033[?1002h\033[?1006h\033[?2004h\033[?1h\033[>1u\033[>3u'
printf '\033[5;9H\033[1;31m模块 ready'; head -c 29 > typed
printf '\033[<u\033[?u\033[?1049l'; head -c 5 > flags; echo left; cat";

fn keeps_screen_and_modes(replace_daemon: fn(&World)) {
    let world = World::new();
    let id = world.session("editor", EDITOR);
    let layout_before = arrange(&world, &id, &world.session("other", "cat"));
    world.await_text("editor", "ready");
    await_saved(&world, &format!("screens/{id}"), "ready");
    let (before, shown) = (world.item("editor"), history(&world, "editor"));

    replace_daemon(&world);

    assert_eq!((history(&world, "editor"), layout(&world)), (shown, layout_before));
    await_fields(&world, "editor", json!({"pid": before["pid"], "title": "notes"}));
    let mut socket = Socket::open(&world);
    socket.send(json!({"t": "attach", "id": id, "format": "rows"}));
    let modes = socket.next("rows")["update"]["state"]["modes"].take();
    assert_eq!(modes, json!({"alternate_screen": true, "mouse": "drags"}));
    let inputs = json!([{"paste": "pasted"}, {"key": "ctrl+c"}, {"text": "done"}]);
    socket.call(json!({"t": "keys", "id": id, "inputs": inputs}));
    assert!(world.await_text("editor", "left").contains("300"));
    assert_eq!(world.read("typed"), "\x1b[200~pasted\x1b[201~\x1b[99;5udone");
    assert_eq!(world.read("flags"), "\x1b[?1u");
}

#[test]
fn a_restart_keeps_screens_modes_and_layout() {
    keeps_screen_and_modes(restart);
}

#[test]
fn a_crash_keeps_screens_modes_and_layout() {
    keeps_screen_and_modes(crash);
}

#[test]
fn restarts_in_a_flood_lose_no_byte() {
    let world = World::new();
    world.canopy(&["config", "set", "sessions.scrollback_lines", "100000"]).ok();
    let line = r"\033[32m模块 %s\033[m\n";
    let batch = format!("printf '{line}' $(seq $((n + 1)) $((n + 500))); n=$((n + 500))");
    let script = format!("n=0; until [ -e enough -o $n = 90000 ]; do {batch}; sleep 0.01; done");
    world.session("flood", &format!("{script}; echo counted $n; cat"));
    world.await_text("flood", "模块");
    (0..4).for_each(|_| restart(&world));
    world.write("enough", "");
    world.await_text("flood", "counted");

    let text = world.canopy(&["session", "read", "flood", "--history"]).ok();
    let (lines, count) = text.split_once("counted ").unwrap();
    assert_eq!(lines.lines().count().to_string(), count);
    for (number, line) in (1..).zip(lines.lines()) {
        assert_eq!(line, format!("模块 {number}"));
    }
}

#[test]
fn a_flood_leaves_a_small_file_that_catches_up_by_itself() {
    let world = World::new();
    let id = world.session("flood", "seq 1 400000; echo the end; cat");
    await_saved(&world, &format!("screens/{id}"), "the end");
    let shown = history(&world, "flood");
    crash(&world);
    assert_eq!(history(&world, "flood"), shown);
    assert!(world.path(format!(".canopy/screens/{id}")).metadata().unwrap().len() < 1 << 20);
}

#[test]
fn input_that_a_program_has_not_read_outlives_a_restart() {
    let world = World::new();
    let script = "stty raw -echo; echo deaf; until [ -e go ]; do sleep 0.01; done";
    let id = world.session("slow", &format!("{script}; head -c 500000 | wc -c; cat"));
    world.await_text("slow", "deaf");
    Socket::open(&world)
        .call(json!({"t": "keys", "id": id, "inputs": [{"text": "x".repeat(500_000)}]}));
    restart(&world);
    world.write("go", "");
    world.await_text("slow", "500000");
}

#[test]
fn an_ended_session_keeps_its_screen_and_code_and_a_closed_one_leaves_no_file() {
    let world = World::new();
    let id = world.session("failed", "echo last words; exit 3");
    await_fields(&world, "failed", json!({"exit_code": 3}));
    let files = || ["kept", "screens"].map(|it| world.path(".canopy").join(it).read_dir().unwrap());
    for file in files().into_iter().flatten().flatten() {
        assert!(
            file.metadata().map_or(true, |it| it.permissions().mode() & 0o077 == 0),
            "{file:?}"
        );
    }
    for interruption in [restart, stop_and_start] {
        interruption(&world);
        await_fields(&world, "failed", json!({"exit_code": 3, "offer": null, "unseen": true}));
        assert_eq!(history(&world, "failed"), "last words");
    }

    // This one is still dying when the daemon does.
    let stubborn =
        world.session("stubborn", "trap '' TERM HUP; echo up; while :; do sleep 1; done");
    world.await_text("stubborn", "up");
    world.canopy(&["session", "kill", "failed"]).ok();
    world.canopy(&["session", "kill", "stubborn"]).ok();
    crash(&world);
    assert_eq!(world.canopy(&["session", "list", "--json"]).json(), json!([]));
    wait_until("their files are gone", || {
        let mut names = files().into_iter().flatten().flatten().map(|it| format!("{it:?}"));
        !names.any(|name| name.contains(&id) || name.contains(&stubborn))
    });
}

fn world_with_an_agent() -> World {
    let world = World::new();
    world.add_script("claude", AGENT);
    world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    await_status(&world, "it", "idle");
    world
}

fn in_background(world: &World, args: &[&str]) -> Child {
    world.command(&[&["session"], args].concat()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn assert_succeeds(command: Child) {
    let output = command.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_turn_and_whoever_waits_for_it_ride_through_a_crash() {
    let world = world_with_an_agent();
    world.write("busy", "");
    let mut first = in_background(&world, &["prompt", "it", "first", "--wait"]);
    await_status(&world, "it", "working");
    let second = in_background(&world, &["prompt", "it", "second"]);
    let idle = in_background(&world, &["wait", "it", "--for=idle"]);
    await_fields(&world, "it", json!({"waiting_prompts": 1}));

    crash(&world);

    assert_eq!(world.item("it")["status"], "working");
    await_fields(&world, "it", json!({"waiting_prompts": 1}));
    assert!(first.try_wait().unwrap().is_none());
    std::fs::remove_file(world.path("busy")).unwrap();
    [first, second, idle].into_iter().for_each(assert_succeeds);
    assert_eq!(world.read("submitted"), "first;second;");
}

#[test]
fn a_prompt_that_is_cut_off_in_the_input_box_is_submitted_once() {
    let world = world_with_an_agent();
    world.write("deaf", "");
    let asker = in_background(&world, &["prompt", "it", "only once"]);
    world.await_text("it", "only once");
    crash(&world);
    std::fs::remove_file(world.path("deaf")).unwrap();
    assert_succeeds(asker);
    assert_eq!(world.read("submitted"), "only once;");
    assert_eq!(world.read("input").matches("only once").count(), 1);
}

#[test]
fn a_stop_fails_a_waiting_prompt_and_says_why() {
    let world = world_with_an_agent();
    world.write("busy", "");
    type_line(&world, "it", "");
    await_status(&world, "it", "working");
    let asker = in_background(&world, &["prompt", "it", "never"]);
    await_fields(&world, "it", json!({"waiting_prompts": 1}));
    stop(&world);
    let said = String::from_utf8(asker.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("it stopped before it could answer"), "{said}");
}
