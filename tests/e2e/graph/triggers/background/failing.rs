use super::*;

#[test]
fn a_failure_is_retried_by_the_settings_and_only_the_last_needs_a_person() {
    let rig = Rig::with_agent("test -e ~/mended || { echo no such host >&2; exit 3; }", &RARELY);
    for (key, value) in [("scheduler.retry_max", "2"), ("scheduler.retry_delay_minutes", "90")] {
        rig.world.canopy(&["config", "set", key, value]).ok();
    }
    rig.bring_slot();
    for results in ["failed", "failed failed"] {
        assert_eq!(rig.await_runs(results)[0]["summary"], "exited with 3: no such host");
        let shown = rig.shown();
        let next_at: jiff::Timestamp = shown["next_at"].as_str().unwrap().parse().unwrap();
        assert_eq!(next_at.duration_since(jiff::Timestamp::now()).as_mins(), 89, "{shown}");
        assert_eq!((&shown["status"], rig.items()), (&json!("retrying"), vec![]));
        wait_until("the retry's booking", || rig.rows_of("firings") == 1);
        rig.let_time_pass();
    }
    assert_eq!(rig.await_runs("failed failed failed")[2]["retry"], 2);
    wait_until("an item", || rig.items().len() == 1);
    let item = rig.items().remove(0);
    assert_has(&item, &["chore has failed", "agent chore", "no such host", "run it again now"]);
    assert_eq!((rig.rows_of("firings"), &rig.shown()["status"]), (0, &json!("failed")));

    rig.world.write("mended", "");
    rig.must("inbox_answer", json!({"id": item["id"], "answer": "continue"}));
    rig.await_runs("failed failed failed passed");
    assert_eq!((rig.items(), rig.rows_of("specs")), (vec![], 0));
}

#[test]
fn slots_that_come_before_the_retries_replace_them_and_still_reach_a_person() {
    let rig = Rig::with_agent("exit 1", &RARELY);
    rig.world.canopy(&["config", "set", "scheduler.retry_max", "1"]).ok();
    for results in ["failed", "failed failed"] {
        rig.bring_slot();
        rig.await_runs(results);
        wait_until("one retry", || rig.rows_of("firings") == 1);
    }
    wait_until("an item", || rig.items().len() == 1);
}

#[test]
fn with_retries_off_a_timeout_ends_the_process_and_is_told_at_once() {
    let rig = Rig::with_agent("hold", &[RARELY[0], RARELY[1], "--timeout", "0.02"]);
    rig.world.canopy(&["config", "set", "scheduler.retry_enabled", "false"]).ok();
    rig.bring_slot();
    assert_has(&rig.await_runs("failed")[0]["summary"], &["timed out"]);
    wait_until("an item", || rig.items().len() == 1);
    assert!(!is_alive(rig.held()));
}

#[test]
fn a_verdict_outranks_the_exit_and_a_blocker_does_not_end_the_schedule() {
    let script =
        "case $N in 1) fail 'Not found';; 2) canopy report blocked --summary 'No key';; esac";
    let rig = Rig::with_agent(script, &RARELY);
    assert_has(rig.agent("run", &["--wait"]).refused(), &["`chore` failed: Not found"]);
    assert_eq!(rig.rows_of("firings"), 0);
    assert_eq!(rig.agent("run", &["--wait"]).code, 4);
    wait_until("an item", || rig.items().iter().any(|item| item["title"] == "chore is blocked"));
    rig.bring_slot();
    rig.await_runs("failed blocked passed");
    wait_until("no item", || rig.items().is_empty());
}

#[test]
fn a_folder_that_is_gone_is_a_failure_that_says_so() {
    let rig = Rig::for_background("");
    rig.project().write("docs/a", "");
    rig.add("Tidy.", &["--cli", "script", "--dir", "docs", RARELY[0], RARELY[1]]).ok();
    std::fs::remove_dir_all(rig.world.path("project/docs")).unwrap();
    rig.bring_slot();
    assert_has(&rig.await_runs("failed")[0]["summary"], &["project/docs is gone"]);
    assert_eq!(rig.shown()["status"], "retrying");
}

#[test]
fn a_run_that_a_reboot_or_a_stop_cuts_off_is_made_again() {
    let rig = Rig::with_agent("test $N = 3 || hold", &RARELY);
    rig.bring_slot();
    rig.held();
    std::fs::remove_file(rig.world.path("held")).unwrap();
    rig.reboot();
    rig.held();
    assert_has(rig.world.canopy(&["daemon", "stop"]).refused(), &["1 running background agent"]);
    rig.while_down(|| ());
    assert_has(&rig.await_runs("failed passed")[0]["summary"], &["was stopped while it ran"]);
    assert_eq!(rig.launches(), "agent agent agent");
}

#[test]
fn a_rejected_login_says_where_the_run_gets_its_keys_and_how_to_go_on() {
    let script = "test -e ~/key || { echo 'Not logged in · Please run /login'; exit 1; }; echo In.";
    let rig = Rig::with_agent(script, &RARELY);
    let told = rig.agent("run", &["--wait"]).stderr;
    assert_has(&told, &["login rejected", "/login. This run has only your login shell's"]);
    assert_has(told, &["answer `retry`", "`canopy inbox`"]);

    rig.world.write("key", "");
    let item = crate::support::eventually(|| {
        let items = rig.world.canopy(&["inbox", "--json"]).json();
        items[0]["id"].as_str().map(str::to_owned).ok_or("an item".into())
    });
    rig.world.canopy(&["inbox", "answer", &item, "retry"]).ok();
    assert_eq!(rig.await_runs("blocked passed")[1]["summary"], "In.");
}
