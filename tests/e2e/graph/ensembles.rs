//! Ensembles, crews and mutexes at work.

use super::*;

const THREE: &[&str] = &["script"; 3];

impl Rig {
    /// Members end in any order, so they are compared by number.
    #[track_caller]
    fn joined(&self, code: i32) -> Value {
        assert_eq!(self.graph("wait", &[]).code, code, "{}", self.graph("log", &[]).stdout);
        let runs = self.state()["runs"].take();
        let runs = runs.as_array().unwrap();
        let last_member = runs.iter().rposition(|run| !run["member"].is_null()).unwrap();
        self.output_of_run(last_member + 1)
    }
}

#[test]
fn parallel_members_run_together_and_the_next_node_reads_them_all() {
    let script = r#"touch ~/at-$M; until test -e ~/at-1 -a -e ~/at-2 -a -e ~/at-3; do sleep 0.02; done
        case $M in 2) fail "no {{spec_name}}";; *) pass "idea $M";; esac"#;
    let mut drafts = with(ensemble("drafts", "parallel", THREE, script), "min_pass", 2);
    drafts["config"]["members"][2]["prompt_override"] = "Only you: {{spec_name}}".into();
    let write = with(agent("write", "pass"), "prompt_template", "{{output:drafts (quorum)}}");
    let rig = Rig::started(&[drafts, write], &["drafts pass write"]);

    let join = rig.joined(0);

    assert_eq!((&join["passed"], &join["min_pass"]), (&json!(2), &json!(2)));
    let sections = ["## script #1 [pass]\nidea 1", "## script #2 [fail]\nno {{spec_name}}"];
    assert_has(join["consolidated_doc"].as_str().unwrap(), &sections);
    for (name, count) in [("drafts", 4), ("drafts [2]", 1), ("drafts (quorum)", 1)] {
        let listed = rig.must("graph_node_runs_list", json!({"graph_id": GRAPH, "node_id": name}));
        assert_eq!(listed["runs"].as_array().unwrap().len(), count);
    }
    assert_has(rig.world.read("prompt-write-1"), &["idea 3", "no {{spec_name}}"]);
    assert_has(rig.world.read("prompt-drafts3-1"), &["Only you: the task"]);
    assert!(!rig.world.read("prompt-drafts1-1").contains("Only you"));
}

#[test]
fn a_straggler_is_ended_and_so_is_whoever_outstays_the_quorum() {
    let script = "test $M = 1 || sleep 600; pass";
    for (key, minutes, reason) in [
        ("straggler_timeout_minutes", 0.1, "timed out"),
        ("quorum_grace_minutes", 0.0, "quorum met"),
    ] {
        let panel = with(ensemble("panel", "parallel", &THREE[..2], script), "min_pass", 1);
        let join = Rig::started(&[with(panel, key, minutes)], &[]).joined(0);
        assert_has(&join["members"][1]["reason"], &[reason]);
    }
}

#[test]
fn with_block_on_a_grave_finding_sends_the_work_back_and_a_note_does_not() {
    let script = "case $M$N in
        11) canopy report pass --finding 'major:src/a b.rs:12: It leaks';;
        2*) canopy report fail --finding 'note: Odd name';;
        *) pass;; esac";
    let panel = with(ensemble("panel", "parallel", &THREE[..2], script), "block_on", "major");
    let rig =
        Rig::started(&[agent("write", "pass"), panel], &["write pass panel", "panel fail write"]);

    assert_eq!(rig.joined(0)["findings"], json!([{"severity": "note", "text": "Odd name"}]));
    assert_has(rig.world.read("prompt-write-2"), &["major:src/a b.rs:12: It leaks"]);
    assert_has(rig.world.read("prompt-panel1-1"), &["`major` or graver"]);
}

#[test]
fn a_cascade_falls_through_and_a_bounce_resumes_its_winner() {
    let script = "case $M$N in 1*) fail no;; 22) fail 'gave up';; *) pass;; esac";
    let nodes = [
        ensemble("fix", "cascade", &["warm"; 3], script),
        check("test", "mkdir ~/once && exit 1; true"),
    ];
    let rig = Rig::with_specs(&nodes, &["fix pass test", "test fail fix"], &["One"]);

    rig.stops(0, "fix1:fail fix2:pass fix:pass test:fail fix2:fail fix3:pass fix:pass test:pass");

    assert_eq!(rig.world.read("resumed"), "One.fix2<One.fix2\n");
    let join = rig.output_of_run(2);
    assert_eq!((&join["members_tried"], &join["winner"]["platform"]), (&json!(2), &json!("warm")));
    assert_has(
        rig.world.read("prompt-fix3-1"),
        &["[CONTINUATION]", "[SPEC]", "[PREVIOUS FEEDBACK]"],
    );
}

#[test]
fn a_round_robin_moves_on_with_each_spec_and_past_a_member_without_a_verdict() {
    let robin = ensemble("r", "round_robin", THREE, "test $M = 3 && exit 1; pass");
    let rig = Rig::with_specs(&[robin], &[], &["One", "Two"]);
    rig.graph("wait", &[]).ok();
    ["Three", "Four"].iter().for_each(|name| rig.bind_spec(name));
    rig.graph("run", &["--wait"]).ok();
    assert_eq!(rig.launches(), "r1 r2 r3 r1 r1");
}

#[test]
fn an_ensemble_with_no_verdict_blocks_unless_it_has_an_error_edge() {
    let nodes = [ensemble("e", "cascade", &["absent", "script"], "exit 1"), agent("next", "pass")];
    let rig = Rig::started(&nodes, &["e fail next"]);
    assert_has(
        rig.stops(4, "e1:error e2:error e:error"),
        &["no member gave a verdict", "not-installed"],
    );
    assert_eq!(
        (rig.specs().as_str(), &rig.output_of_run(2)["no_verdict"]),
        ("interrupted", &json!(true))
    );
    Rig::started(&nodes, &["e error next"]).stops(0, "e1:error e2:error e:error next:pass");
}

#[test]
fn members_live_through_a_crash_and_those_that_finished_are_not_run_again() {
    let script = "case $M$N in 21|31) hold;; esac; pass";
    let rig = Rig::started(&[ensemble("panel", "parallel", THREE, script)], &[]);
    wait_until("one member's end", || rig.state()["runs"][0]["status"] == "pass");
    wait_until("every member's start", || rig.launches().split(' ').count() == 3);
    rig.crash();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "panel1:pass panel2:interrupted panel3:interrupted");
    rig.graph("continue", &[]).ok();
    rig.stops(
        0,
        "panel1:pass panel2:interrupted panel3:interrupted panel2:pass panel3:pass panel:pass",
    );
}

#[test]
fn a_crew_is_read_at_each_visit_and_a_missing_one_blocks() {
    let mut bound = agent("a", "echo $1 >> ~/models; test $N = 1 && exit 1; pass");
    bound["config"] = json!({"crew": "night"});
    let rig = Rig::started(&[bound], &[]);
    assert_has(rig.stops(4, ""), &["there is no crew `night`"]);
    let members = json!([{"platform": "script"}, {"platform": "other"}]);
    rig.must("crew_create", json!({"name": "night", "members": members}));
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:error a:pass");
    assert_eq!(rig.state()["runs"][1]["platform"], "other");
}

#[test]
fn the_cap_and_a_mutex_each_let_one_member_run_at_a_time() {
    let script = "mkdir ~/inside || { fail overlap; exit; }; sleep 0.05; rm -r ~/inside; pass";
    let panel = ensemble("panel", "parallel", THREE, script);
    assert_eq!(
        Rig::started(&[with(panel.clone(), "mutex", json!(["db"]))], &[]).joined(0)["passed"],
        3
    );
    let rig = Rig::new();
    rig.world.canopy(&["config", "set", "ensemble_concurrency_cap", "1"]).ok();
    rig.import(GRAPH, &[panel], &[]);
    rig.launch("The task");
    assert_eq!(rig.joined(0)["passed"], 3);
}

#[test]
fn a_mutex_has_one_holder_across_graphs_and_crashes_and_a_waiter_has_no_timeout() {
    let locked = |node| with(node, "mutex", json!(["db"]));
    let rig = Rig::new();
    rig.import("holder", &[locked(agent("a", "hold; touch ~/done; pass"))], &[]);
    rig.import(GRAPH, &[with(locked(check("b", "test -e ~/done")), "timeout_seconds", 20)], &[]);
    rig.world.write("elsewhere/file", "");
    rig.world.canopy(&["graph", "run", "holder", "--idea", "Hold"]).ok();
    rig.held();
    rig.graph("run", &["--idea", "Wait", "--workdir", "elsewhere"]).ok();
    wait_until("a waiting run", || rig.state()["runs"][0]["status"] == "waiting");
    rig.crash();
    assert_has(rig.world.canopy(&["mutex", "list"]).ok(), &["db", "holder"]);
    rig.graph("pause", &[]).ok();
    rig.stops(4, "b:interrupted");
    rig.graph("continue", &[]).ok();
    rig.release();
    rig.stops(0, "b:interrupted b:pass");
    assert_has(rig.graph("log", &[]).ok(), &["MUTEX_WAITING", "MUTEX_ACQUIRED"]);
    assert_eq!(rig.world.canopy(&["mutex", "list", "--json"]).json(), json!([]));
}
