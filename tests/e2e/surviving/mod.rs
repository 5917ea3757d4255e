//! What sessions keep when the daemon goes, and when everything does.

mod damage;
mod real_agents;
mod reboots;
mod restarts;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Socket, World, is_running, send_signal, wait_until};

fn restart(world: &World) {
    world.canopy(&["daemon", "restart"]).ok();
}

pub fn crash(world: &World) {
    let daemon = world.status()["pid"].clone();
    send_signal(daemon.as_u64().unwrap(), Signal::KILL);
    wait_until("a new daemon runs", || ![&daemon, &Value::Null].contains(&&world.status()["pid"]));
}

fn stop(world: &World) {
    world.canopy(&["daemon", "stop", "--force"]).ok();
}

fn start(world: &World) {
    world.canopy(&["daemon", "start"]).ok();
}

fn stop_and_start(world: &World) {
    stop(world);
    start(world);
}

/// Ends the keeper and all below it, and lets none of them see the end of another.
fn cut_power(world: &World) {
    let keeper = world.status()["keeper_pid"].as_i64().unwrap();
    let (mut tree, mut next) = (vec![Pid::from_raw(keeper as i32).unwrap()], 0);
    while let Some(&pid) = tree.get(next) {
        // Any of them may have ended by itself.
        let _ = kill_process(pid, Signal::STOP);
        for thread in std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten()
        {
            let listed =
                std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            tree.extend(listed.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?)));
        }
        next += 1;
    }
    // Children first, since the kernel wakes a stopped group that loses its parent.
    tree.iter().rev().for_each(|&pid| _ = kill_process(pid, Signal::KILL));
    wait_until("all have ended", || !tree.iter().any(|pid| is_running(pid.as_raw_pid() as u64)));
}

fn history(world: &World, name: &str) -> String {
    world.canopy(&["session", "read", name, "--history", "--ansi"]).ok()
}

fn type_line(world: &World, name: &str, line: &str) {
    world.canopy(&["session", "send", name, line, "--enter"]).ok();
}

/// Files are written a moment after what they hold.
#[track_caller]
fn await_saved(world: &World, file: &str, text: &str) {
    wait_until(&format!("{file} holds {text:?}"), || {
        let bytes = std::fs::read(world.path(".canopy").join(file)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(text)
    });
}

/// Shows two sessions side by side in a named tab, and gives the layout.
fn arrange(world: &World, left: &str, right: &str) -> Value {
    let mut socket = Socket::open(world);
    let mut edit = |edit: Value| socket.call(json!({"t": "layout_edit", "edit": edit}));
    let pane = edit(json!({"open": {"view": {"terminal": left}}}))["focus"].take();
    edit(json!({"split": {"pane": pane, "side": "right", "view": {"terminal": right}}}));
    let arranged = edit(json!({"rename_tab": {"pane": pane, "name": "workbench"}}));
    assert!(arranged.to_string().contains(right), "{arranged}");
    layout(world)
}

fn layout(world: &World) -> Value {
    Socket::open(world).call(json!({"t": "layout_get"}))
}
