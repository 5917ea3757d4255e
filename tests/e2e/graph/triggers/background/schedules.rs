use super::*;

#[test]
fn missed_slots_make_one_run_with_its_variables_and_need_no_report() {
    let rig = Rig::for_background("pwd > ~/folder; echo All tidy.");
    let prompt = r"{{EVENT_TYPE}}|{{TASK_ID}}|{{LOG_PATH}}|{{FILE_PATH}}|\{{kept}}|{{TIMESTAMP}}";
    assert_has(
        rig.add(prompt, &["--cli", "script", RARELY[0], RARELY[1]]).ok(),
        &["`chore` runs at", "-02-29 00:00"],
    );
    let missed = "UPDATE armed_triggers SET mark = '2001-01-01T00:00:00Z'";
    rig.while_down(|| assert_eq!(rig.database().execute(missed, []).unwrap(), 1));
    assert_eq!(rig.await_runs("passed")[0]["summary"], "All tidy.");

    let id = rig.shown()["id"].as_str().unwrap().to_owned();
    let log = format!(".canopy/logs/agents/{id}.log");
    let told = format!("cron|{id}|{}||{{{{kept}}}}|20", rig.world.path(&log).display());
    assert!(rig.prompt_of_run(1).starts_with(&told), "{}", rig.prompt_of_run(1));
    assert_eq!(rig.world.read("folder").trim(), rig.shown()["workdir"]);
    wait_until("the log's entry", || rig.world.read(&log).contains("(cron): passed\nAll tidy."));
    assert_has(rig.agent("logs", &["--transcript"]).ok(), &["── Prompt ──\ncron|", "All tidy."]);
    rig.while_down(|| ());
    assert_eq!(
        (rig.launches().as_str(), rig.rows_of("firings"), rig.rows_of("specs")),
        ("agent", 0, 0)
    );
    assert_eq!(rig.shown()["status"], "idle");
}

#[test]
fn a_slot_during_a_run_is_passed_over_and_the_run_outlives_the_daemon() {
    let rig = Rig::with_agent("hold; echo Done.", &RARELY);
    rig.bring_slot();
    rig.held();
    assert_has(rig.agent("run", &[]).refused(), &["`chore` is running"]);
    rig.bring_slot();
    wait_until("the slot's passing", || rig.shown()["last"]["passed_over"] == 1);
    rig.crash();
    rig.release();
    rig.await_runs("passed");
    assert_eq!((rig.launches().as_str(), rig.rows_of("firings")), ("agent", 0));
}

#[test]
fn a_one_off_runs_once_even_if_its_time_came_while_the_daemon_was_down() {
    let rig = Rig::with_agent("echo Once.", &["--at", "in 3h"]);
    assert_eq!(
        rig.shown()["next_at"].as_str().unwrap()[..19],
        rig.shown()["at"].as_str().unwrap()[..19]
    );
    rig.let_time_pass();
    assert_eq!(rig.await_runs("passed")[0]["event"], "time");
    rig.while_down(|| ());
    assert_eq!((&rig.shown()["status"], &rig.shown()["next_at"]), (&json!("done"), &Value::Null));

    rig.agent("edit", &["--at", "in 1s"]).ok();
    rig.await_runs("passed passed");
    rig.agent("disable", &[]).ok();
    assert_has(rig.agent("enable", &[]).refused(), &["has passed"]);
    assert_eq!(rig.launches(), "agent agent");
}

#[test]
fn a_disabled_agent_fires_nothing_but_runs_by_hand() {
    let rig = Rig::with_agent("echo By hand.", &["--at", "in 3h"]);
    assert_eq!(rig.agent("disable", &[]).ok(), "`chore` is disabled.");
    assert_eq!((rig.rows_of("firings"), &rig.shown()["next_at"]), (0, &Value::Null));
    assert_eq!(rig.agent("run", &["--wait"]).ok(), "By hand.");
    assert_has(rig.agent("enable", &[]).ok(), &["runs at"]);
    assert_eq!((rig.rows_of("firings"), &rig.shown()["status"]), (1, &json!("idle")));
}

#[test]
fn it_takes_no_lease_and_is_not_among_the_graphs() {
    let rig = Rig::with_agent("echo draft > left.txt; hold; exit 1", &RARELY);
    rig.agent("run", &[]).ok();
    rig.held();
    rig.import(GRAPH, &[check("a", HOLD)], &[]);
    rig.launch("Beside it");
    let graphs = rig.world.canopy(&["graph", "list", "--json"]).json();
    assert_eq!((graphs.as_array().unwrap().len(), &graphs[0]["status"]), (1, &json!("running")));
    assert_has(rig.world.canopy(&["graph", "info", NAME]).refused(), &["there is no graph"]);
    rig.agent("stop", &[]).ok();
    rig.agent("run", &[]).ok();
    rig.release();
    rig.await_runs("stopped failed");
    rig.graph("wait", &[]).ok();
    rig.launch("After it");
}

#[test]
fn a_usage_limit_is_waited_out_in_the_same_run() {
    let rig = Rig::with_agent("echo After the limit.", &RARELY);
    let until = "2999-01-01T00:00:00Z";
    rig.world.canopy(&["roster", "set", "script", "--unavailable", "--until", until]).ok();
    rig.bring_slot();
    wait_until("the wait", || rig.shown()["status"] == "waiting");
    assert_eq!(rig.shown()["next_at"], until);
    rig.world.canopy(&["roster", "clear", "script"]).ok();
    assert_eq!(rig.await_runs("passed")[0]["summary"], "After the limit.");
}
