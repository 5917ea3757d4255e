use super::*;

const BOTH: &[&str] = &["a pass b"];

fn two_nodes(second: &str) -> Rig {
    let nodes = [agent("a", "pass"), agent("b", second)];
    Rig::standing(&nodes, BOTH, json!({"description": "two nodes"}))
}

#[test]
fn an_autorun_takes_a_failed_graph_on_once_without_repeating_finished_nodes() {
    let rig = two_nodes("test $N = 1 && fail limit || pass");
    rig.launch("One");
    rig.stops(1, "a:pass b:fail");
    assert_has(
        rig.graph("autorun", &["--at", "tomorrow 2am"]).ok(),
        &["`tasks` goes on at", "02:00"],
    );
    assert!(rig.state()["autorun_at"].is_string());
    rig.must("graph_schedule_autorun", json!({"graph_id": GRAPH, "at": from_now(1000)}));
    rig.crash();
    rig.await_entries("graph_completed", 1);
    assert_eq!(rig.world.read("launches"), "a\nb\nb\n");
    wait_until("no autorun", || rig.state()["autorun_at"].is_null());
}

#[test]
fn an_autorun_starts_a_draft_in_its_maker_s_environment_and_leaves_a_completed_graph() {
    let rig = Rig::standing(&[check("a", "echo $MINE >> ~/ran")], &[], json!({"description": "d"}));
    rig.bind_spec("One");
    let mut now = rig.world.command(&["graph", "autorun", GRAPH, "--at", "now"]);
    assert_eq!(Outcome::of(now.env("MINE", "given")).ok(), "`tasks` starts now.");
    rig.await_entries("graph_completed", 1);
    rig.bind_spec("Two");
    rig.graph("autorun", &["--at", "now"]).ok();
    assert_has(&rig.await_entries("warning", 1)[0], &["The autorun did nothing", "completed"]);
    assert_eq!(rig.world.read("ran"), "given\n");
}

#[test]
fn a_launch_that_is_put_off_keeps_its_lanes_sandbox_and_budget() {
    let rig = Rig::standing(&[check("a", "pwd > ~/folder")], &[], json!({"description": "d"}));
    rig.bind_spec("One");
    let later = |cost| rig.graph("run", &["--at", "now", "--lanes", "2", "--max-cost", cost]);
    let run = json!({"graph_id": GRAPH, "max_cost": "plenty"});
    assert_has(
        rig.call(json!({"t": "graph_schedule_run", "at": from_now(200), "run": run})),
        &["error", "plenty"],
    );
    assert!(rig.state()["autorun_at"].is_null());
    rig.graph("run", &["--at", "in 9h", "--until", "3h"]).ok();
    assert_eq!(rig.state()["status"], "draft");
    assert_has(later("$5").ok(), &["`tasks` starts"]);
    rig.await_entries("graph_completed", 1);
    assert_has(rig.world.read("folder"), &["worktrees"]);
    let state = rig.state();
    assert_eq!(state["lanes"].as_array().unwrap().len(), 2);
    assert_eq!(state["budget"]["max_cost"], 5.0);
}

#[test]
fn a_node_schedules_its_own_graph_from_a_limit_message() {
    let call = |message: &str| {
        let params = json!({"name": "graph_schedule_autorun", "arguments": {"quota_reset_message": message}});
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    };
    let rig = two_nodes("echo $CANOPY_CALLER > ~/token; hold; fail limit");
    rig.launch("One");
    rig.held();
    let token = rig.world.read("token");
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {}\r\n", token.trim());
    let ask = |message| crate::doors::post(&rig.world, "/mcp", &headers, &call(message)).1;
    assert_has(ask("You've hit your monthly spend limit"), &["could not derive", "paid for"]);
    assert_has(ask("the tests failed"), &["could not derive"]);
    assert!(rig.state()["autorun_at"].is_null());
    for message in ["You've hit your weekly limit · resets 1pm (UTC)", "resets 1pm (UTC)"] {
        assert_has(ask(message), &["If `tasks` fails"]);
        assert_has(&rig.state()["autorun_at"], &["T13:0"]);
    }
    assert_eq!(rig.graph("autorun", &["--cancel"]).ok(), "The autorun is cancelled.");
    assert_eq!(rig.graph("autorun", &["--cancel"]).ok(), "Nothing was scheduled.");
    assert!(rig.state()["autorun_at"].is_null());
}

#[test]
fn only_a_scheduled_continue_ends_a_pause_that_was_asked_for() {
    let rig = two_nodes("hold; pass");
    rig.launch("One");
    rig.held();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "a:pass b:interrupted");
    rig.release();
    assert_has(rig.graph("autorun", &["--at", "now"]).ok(), &["does not end a pause"]);
    rig.while_down(|| ());
    rig.stops(4, "a:pass b:interrupted");
    rig.graph("autorun", &["--at", "in 1s", "--continue"]).ok();
    rig.await_entries("graph_completed", 1);
    assert_eq!(rig.world.read("launches"), "a\nb\nb\n");
}

#[test]
fn an_autorun_ends_the_pause_that_a_stopped_daemon_left() {
    let rig = two_nodes("hold; pass");
    rig.launch("One");
    rig.held();
    rig.graph("autorun", &["--at", "now"]).ok();
    rig.while_down(|| rig.release());
    rig.await_entries("graph_completed", 1);
    assert_eq!(rig.world.read("launches"), "a\nb\nb\n");
}

#[test]
fn a_scheduled_continue_can_skip_the_spec() {
    let rig = two_nodes("canopy report blocked --summary stuck");
    rig.launch("One");
    assert_eq!(rig.graph("wait", &[]).code, 4);
    let skip = json!({"graph_id": GRAPH, "at": from_now(100), "action": "skip_next_spec"});
    rig.must("graph_schedule_continue", skip);
    rig.await_entries("graph_completed", 1);
    assert_eq!(rig.state()["specs"][0]["status"], "skipped");
}

#[test]
fn an_unclear_request_schedules_nothing() {
    let rig = two_nodes("pass");
    assert_has(rig.graph("autorun", &["--at", "soon"]).refused(), &["`soon` is not a time", "2am"]);
    assert_has(rig.graph("autorun", &["--at", "2020-01-01 09:00"]).refused(), &["has passed"]);
    assert_has(
        rig.graph("autorun", &["--quota-reset-message", ""]).refused(),
        &["could not derive"],
    );
    assert_eq!(rig.graph("autorun", &[]).code, 2);
    assert_has(rig.call(json!({"t": "graph_schedule_autorun", "at": "2am"})), &["name the graph"]);
    assert!(rig.state()["autorun_at"].is_null());
}
