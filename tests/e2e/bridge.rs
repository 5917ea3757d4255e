//! `canopy stdio`

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Bridge, World, send_signal, wait_until};

fn kill_daemon(world: &World) {
    send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
}

#[test]
fn it_starts_the_daemon_outlives_it_and_ends_with_its_input() {
    let world = World::new();
    let mut bridge = Bridge::open(&mut world.command(&["bridge"]));
    let first = world.status()["pid"].clone();
    assert_eq!(bridge.call("daemon_status", json!({})).unwrap()["pid"], first);
    assert_eq!(bridge.call("daemon_stop", json!({})).unwrap_err()[..16], *"there is no tool");

    kill_daemon(&world);
    assert_ne!(bridge.call("daemon_status", json!({})).unwrap()["pid"], first);
    world.canopy(&["daemon", "stop"]).ok();
    bridge.write("{not JSON");
    assert_eq!(bridge.call("daemon_status", json!({})).unwrap()["pid"], world.status()["pid"]);

    drop(bridge.process.stdin.take());
    assert!(bridge.process.wait().unwrap().success());
    assert_eq!(world.canopy(&["stdio"]).ok(), "");
}

#[test]
fn a_call_that_a_restart_cut_off_is_sent_again_only_if_twice_does_no_harm() {
    let world = World::new();
    // Making a worktree runs this hook, so the call that does it stays in flight.
    let project = crate::support::Project::new(&world, &[]);
    let hook = "echo >> ~/hooked; until test -e ~/go; do sleep 0.02; done";
    std::fs::rename(world.add_script("hook", hook), world.path("project/.git/hooks/post-checkout"))
        .unwrap();
    world.session("slow", "cat");
    let mut bridge = Bridge::open(&mut world.command(&["stdio"]));
    let made = json!({"name": "g", "workdir": project.0.path("project")});
    bridge.call("graph_create", made).unwrap();
    let _approver = crate::support::Approver::start(&world);
    let mut start =
        |name, arguments| bridge.send("tools/call", json!({"name": name, "arguments": arguments}));
    let reading = start("session_wait", json!({"id": "slow", "for": "text:at last"}));
    let writing = start("graph_run", json!({"graph_id": "g", "idea": "x", "sandbox": true}));
    wait_until("the hook runs", || world.path("hooked").exists());

    kill_daemon(&world);
    let refusal = bridge.answer(writing);
    world.write("go", "");
    assert!(refusal.to_string().contains("look whether it took effect"), "{refusal}");
    assert_eq!(world.read("hooked"), "\n");
    world.canopy(&["session", "send", "slow", "at last"]).ok();
    assert_eq!(bridge.answer(reading)["structuredContent"]["timed_out"], false);
}

#[test]
fn a_bad_token_never_falls_back_to_the_owners() {
    let mut world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    for token in ["ended", ""] {
        world.env.insert("CANOPY_CALLER".into(), token.into());
        let outcome = world.canopy(&["stdio"]);
        world.env.remove("CANOPY_CALLER");
        assert!(outcome.refused().contains("does not accept this token"));
    }
}

#[test]
fn a_client_of_2026_needs_no_handshake_and_a_made_up_cursor_is_refused() {
    let world = World::new();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let mut bridge = Bridge::start(&mut world.command(&["stdio"]));
    let found = bridge.request("server/discover", json!({"_meta": meta}));
    assert!(found["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    // Callers are shown different tools, so no list may be cached for another.
    let listed = bridge.request("tools/list", json!({"_meta": meta}));
    assert_eq!(
        (&listed["resultType"], &listed["cacheScope"]),
        (&json!("complete"), &json!("private"))
    );
    let refusal = bridge.request("tools/list", json!({"_meta": meta, "cursor": "next"}));
    assert_eq!(refusal["code"], -32602);
}
