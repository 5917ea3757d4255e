//! What the engine does about an agent that cannot work.

use super::*;

const LIMIT: &str = r#"echo "You've hit your weekly limit · resets 5pm (Europe/Vilnius)""#;

impl Rig {
    #[track_caller]
    fn waits(&self) -> Value {
        wait_until("a graph that waits", || !self.state()["waiting"].is_null());
        self.state()["waiting"].take()
    }
}

#[test]
fn a_limit_in_a_review_commits_nothing_and_the_graph_goes_on_at_that_node() {
    let review = format!("test $N = 1 && {{ {LIMIT}; exit 0; }}; pass");
    let nodes = [
        agent("write", "touch work; pass"),
        with(agent("review", &review), "platform", "other"),
        commit(),
    ];
    let rig =
        Rig::started(&nodes, &["write pass review", "review pass commit", "review fail write"]);

    assert_has(rig.waits(), &["weekly limit"]);
    rig.crash();
    assert_has(rig.graph("info", &[]).ok(), &["waiting", "Goes on at"]);
    assert_eq!((rig.specs().as_str(), rig.project().subjects("HEAD").len()), ("running", 1));
    assert_has(rig.world.canopy(&["roster", "list"]).ok(), &["other", "unavailable"]);

    rig.world.canopy(&["roster", "clear", "other"]).ok();
    rig.stops(0, "write:pass review:error review:pass commit:pass");
}

#[test]
fn a_lost_network_and_a_limit_with_no_time_are_tried_again_by_themselves() {
    for words in [
        "Error: connect ECONNREFUSED 127.0.0.1:9",
        "Error from provider (Console): Rate limit exceeded",
    ] {
        let script = format!("test $N = 1 && {{ echo '{words}' >&2; exit 1; }}; pass");
        let rig = Rig::started(&[with(agent("a", &script), "infra_retry_limit", 0)], &[]);
        assert_has(rig.stops(0, "a:error a:pass"), &["`a` waits until"]);
    }
}

#[test]
fn a_cascade_meets_a_limit_once_for_the_whole_backlog() {
    let script = format!("test $M = 1 && {{ {LIMIT}; exit 1; }}; pass");
    let rig = Rig::with_specs(
        &[ensemble("e", "cascade", &["script", "other"], &script)],
        &[],
        &["A", "B", "C"],
    );
    rig.stops(0, "e2:pass e:pass");
    assert_eq!(rig.launches(), "e1 e2 e2 e2");
}

#[test]
fn a_limit_that_needs_paying_and_a_rejected_login_block_with_what_to_do() {
    let spend = "You have hit your monthly spend limit · raise it at claude.ai/settings/usage";
    for (words, told) in
        [(spend, "raise it at"), ("Invalid API key · Please run /login", "`harness`")]
    {
        let script = format!("test $N = 1 && {{ echo '{words}'; exit 1; }}; pass");
        let rig = Rig::started(&[agent("a", &script)], &[]);
        assert_has(rig.stops(4, "a:error"), &["no agent is available", told]);
        assert_eq!(rig.specs(), "interrupted");
        rig.import("unrelated", &[check("a", "true")], &[]);
        rig.world.canopy(&["graph", "run", "unrelated", "--idea", "It", "--wait"]).ok();
        assert_has(rig.world.canopy(&["roster", "list"]).ok(), &["unavailable"]);
        rig.graph("continue", &[]).ok();
        rig.stops(0, "a:error a:pass");
    }
}

#[test]
fn the_words_of_a_limit_mean_nothing_from_a_check_or_beside_a_verdict() {
    let nodes = [agent("a", &format!("pass; {LIMIT}")), check("b", &format!("{LIMIT}; false"))];
    let rig = Rig::started(&nodes, &["a pass b"]);
    rig.stops(1, "a:pass b:fail");
    assert_eq!(rig.world.canopy(&["roster", "list", "--json"]).json(), json!([]));
}

#[test]
fn an_agent_that_a_person_has_taken_off_the_roster_is_not_started() {
    let rig = Rig::new();
    rig.world.canopy(&["roster", "set", "script", "--unavailable", "--reason", "on leave"]).ok();
    let panel = ensemble("panel", "parallel", &["other", "script"], "pass");
    rig.import(GRAPH, &[panel], &[]);
    rig.launch("The task");
    assert_has(rig.stops(4, ""), &["on leave"]);
    rig.must("graph_update_ensemble", json!({"ensemble_id": "panel", "min_pass": 1}));
    rig.graph("continue", &[]).ok();
    rig.stops(0, "panel1:pass panel:pass");
}

#[test]
fn a_running_graph_holds_off_idle_sleep() {
    let rig = Rig::new();
    for tool in ["systemd-inhibit", "caffeinate"] {
        rig.world.add_script(tool, "touch ~/awake; cat; rm ~/awake");
    }
    rig.import(GRAPH, &[agent("a", "hold; pass")], &[]);
    rig.launch("The task");
    wait_until("the hold", || rig.world.path("awake").exists());
    rig.release();
    wait_until("its end", || !rig.world.path("awake").exists());
}
