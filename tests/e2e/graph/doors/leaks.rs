//! The short form of `benches/soak.py`.

use super::*;
use crate::support::eventually;

const ALWAYS_KEPT: [&str; 3] = ["layout.json", "missions.json", "standing.json"];

/// Of the keeper and the daemon: descriptors and threads. Then processes, and sessions' files.
fn holdings(world: &World, pids: [u64; 2]) -> [usize; 6] {
    let count =
        |folder| pids.map(|pid| fs::read_dir(format!("/proc/{pid}/{folder}")).unwrap().count());
    let ([a, b], [c, d]) = (count("fd"), count("task"));
    let files = ["sessions", "screens", "kept", "errands"]
        .map(|it| all_under(&world.path(".canopy").join(it)));
    [
        a,
        b,
        c,
        d,
        family_of(pids[0]).len(),
        files
            .iter()
            .flatten()
            .filter(|it| !ALWAYS_KEPT.iter().any(|name| it.ends_with(name)))
            .count(),
    ]
}

/// Runs nodes and hooks, and opens and closes sessions, under clients that leave without a word.
fn work(rig: &Rig, round: u32) {
    let mut watcher = Socket::open(&rig.world);
    rig.launch(&format!("task {round}"));
    for (kind, cli) in [("terminal", "sh"), ("agent", "gemini")] {
        let workdir = rig.world.path("project");
        let id =
            rig.must("spawn", json!({"kind": kind, "cli": cli, "workdir": workdir}))["id"].take();
        assert_ne!(watcher.call(json!({"t": "attach", "id": id, "format": "rows"}))["t"], "error");
        watcher.send(json!({"t": "session_wait", "req": "1", "id": id, "for": "text:never"}));
        rig.must("kill", json!({"id": id}));
    }
    for door in Door::both(&rig.world) {
        door.call_tool(&rig.world.read(".canopy/daemon.token"), "graph_list", json!({}));
        assert_eq!(door.websocket("wrong").err(), Some(401));
    }
    rig.graph("wait", &[]).ok();
}

#[test]
fn nodes_sessions_and_clients_leave_no_descriptor_thread_process_or_file() {
    let rig = Rig::new();
    rig.world.add_script("gemini", "exec cat");
    // The check runs long enough for its output to be watched.
    rig.import(GRAPH, &[agent("a", "pass"), check("b", "echo out; sleep 0.05")], &["a pass b"]);
    rig.must(
        "graph_update",
        json!({"graph_id": GRAPH, "hooks": {"on_completed": [{"command": "echo"}]}}),
    );
    work(&rig, 0);
    let status = rig.world.status();
    let pids = ["keeper_pid", "pid"].map(|key| status[key].as_u64().unwrap());
    // This may count a few that are on their way out, but far fewer than one for each round.
    let warm = holdings(&rig.world, pids);
    let most = [warm[0], warm[1], warm[2], warm[3], 2, 0];

    (1..=12).for_each(|round| work(&rig, round));

    eventually(|| match holdings(&rig.world, pids) {
        now if now.iter().zip(most).all(|(now, most)| *now <= most) => Ok(()),
        now => Err(format!("{now:?} after {warm:?}")),
    });
}
