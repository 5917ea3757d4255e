//! Pausing, and going on after the daemon has died or was stopped.

use super::*;

const BOTH: &[&str] = &["a pass b"];

#[test]
fn a_pause_waits_for_the_node_and_can_be_taken_back() {
    let rig = Rig::started(&[agent("a", "hold; pass"), agent("b", "pass")], BOTH);
    rig.held();
    rig.graph("pause", &[]).ok();
    assert_has(rig.graph("pause", &[]).stderr, &["pause already pending"]);
    rig.graph("continue", &[]).ok();
    rig.graph("pause", &[]).ok();
    rig.crash();
    assert_eq!(rig.state()["status"], "running");
    rig.release();
    assert_has(rig.stops(4, "a:pass"), &["Paused. Go on with `canopy graph continue"]);
    assert_has(rig.graph("pause", &[]).refused(), &["is not running"]);
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:pass b:pass");
    assert_has(rig.graph("continue", &[]).refused(), &["nothing to continue"]);
}

#[test]
fn an_interrupt_ends_the_node_and_only_that_one_runs_again() {
    let rig = Rig::started(&[agent("a", "pass"), agent("b", "hold; pass")], BOTH);
    let pid = rig.held();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "a:pass b:interrupted");
    assert!(!is_alive(pid));
    rig.release();
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:pass b:interrupted b:pass");
    assert_has(rig.world.read("prompt-b-2"), &["[CONTINUATION]"]);
}

#[test]
fn a_daemon_killed_in_mid_node_still_gets_the_verdict_and_commits_once() {
    let rig = Rig::new();
    rig.hook("post-commit", "touch ~/committed; until test -e ~/end; do sleep 0.02; done");
    rig.import(GRAPH, &[agent("a", "touch one; hold; pass"), commit()], &["a pass commit"]);
    rig.launch("One");
    rig.held();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| rig.graph("wait", &[]));
        rig.crash();
        rig.release();
        wait_until("the commit", || rig.world.path("committed").exists());
        rig.crash();
        rig.world.write("end", "");
        assert_eq!(waiting.join().unwrap().ok().matches("a: started").count(), 1);
    });
    rig.stops(0, "a:pass commit:pass");
    assert_eq!(rig.world.read("launches"), "a\n");
    assert_eq!(rig.project().subjects("main"), ["By the user", "One"]);
}

#[test]
fn a_stopped_daemon_leaves_the_graph_paused_at_its_unfinished_node() {
    let rig = Rig::started(&[agent("a", "pass"), agent("b", "hold; pass")], BOTH);
    let pid = rig.held();
    rig.world.canopy(&["daemon", "stop", "--force"]).ok();
    assert!(!is_alive(pid));
    let state = rig.state();
    assert_eq!([&state["status"], &state["runs"][1]["status"]], ["paused", "interrupted"]);
    assert_has(rig.world.canopy(&["graph", "list"]).ok(), &["paused"]);

    rig.world.canopy(&["daemon", "start"]).ok();
    rig.stops(4, "a:pass b:interrupted");
    rig.release();
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:pass b:interrupted b:pass");
}

#[test]
fn a_verdict_given_before_the_daemon_stopped_stands() {
    let rig = Rig::started(&[agent("a", "pass; hold"), agent("b", "pass")], BOTH);
    rig.held();
    rig.world.canopy(&["daemon", "stop", "--force"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.stops(4, "a:pass");
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:pass b:pass");
}

#[test]
fn what_outlives_a_killed_keeper_is_ended_before_the_graph_can_go_on() {
    let rig = Rig::started(&[agent("a", "test $N = 1 && { trap '' TERM; hold; }; pass")], &[]);
    let (node, status) = (rig.held(), rig.world.status());
    send_signal(status["keeper_pid"].as_u64().unwrap(), Signal::KILL);
    wait_until("the daemon's end", || !is_alive(status["pid"].as_u64().unwrap()));
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.stops(0, "a:interrupted a:pass");
    wait_until("the node's end", || !is_alive(node));
}

#[test]
fn later_nodes_get_the_launchers_environment_after_a_restart_and_the_logins_after_a_reboot() {
    let tell = "echo $CANOPY_NODE_NAME:$COLOUR >> ~/seen";
    let second =
        agent("b", &format!("{tell}; test $N = 1 && {{ touch ~/second; sleep 600; }}; pass"));
    let mut rig = Rig::new();
    rig.world.write(".profile", "export COLOUR=login");
    rig.import(GRAPH, &[agent("a", "hold; pass"), second], BOTH);
    rig.world.env.insert("COLOUR".into(), "launcher".into());
    rig.graph("run", &["--idea", "One"]).ok();
    rig.held();
    rig.world.canopy(&["daemon", "restart"]).ok();
    rig.release();
    wait_until("the second node", || rig.world.path("second").exists());
    rig.reboot();
    rig.stops(0, "a:pass b:interrupted b:pass");
    assert_eq!(rig.world.read("seen"), "b:launcher\nb:login\n");
}

#[test]
fn a_commit_that_a_reboot_cuts_off_is_made_once_whatever_locks_it_left() {
    for (hook, runs) in [
        ("pre-commit", "a:pass commit:interrupted commit:pass"),
        ("post-commit", "a:pass commit:pass"),
    ] {
        let rig = Rig::new();
        let locks = ".git/index.lock .git/HEAD.lock .git/refs/heads/main.lock";
        rig.hook(hook, &format!("test -e ~/cut || {{ touch {locks} ~/cut; sleep 600; }}"));
        rig.import(GRAPH, &[agent("a", "touch one; pass"), commit()], &["a pass commit"]);
        rig.launch("One");
        wait_until("the hook", || rig.world.path("cut").exists());
        rig.reboot();
        rig.stops(0, runs);
        assert_eq!(rig.project().subjects("main"), ["By the user", "One"]);
    }
}

#[test]
fn a_node_whose_time_ran_out_while_the_machine_was_off_has_not_timed_out() {
    let rig = Rig::started(&[agent("a", "echo working; test $N = 1 && hold; pass")], &[]);
    rig.held();
    crate::support::kill_tree(rig.world.status()["keeper_pid"].as_u64().unwrap(), &mut rand::rng());
    let db = rusqlite::Connection::open(rig.world.path(".canopy/canopy.db")).unwrap();
    let long_ago =
        "UPDATE lanes SET flight = json_set(flight, '$.alarms[0][1]', '2020-01-01T00:00:00Z')";
    assert_eq!(db.execute(long_ago, []), Ok(1));
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.stops(0, "a:interrupted a:pass");
}
