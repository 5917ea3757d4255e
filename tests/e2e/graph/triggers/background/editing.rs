use super::*;

#[test]
fn what_could_never_run_is_refused_with_its_cause() {
    let rig = Rig::for_background("");
    for (prompt, flags, said) in [
        ("Go", &["--schedule", "daily"][..], "is not a cron schedule"),
        ("Go", &["--at", "2001-01-01 09:00"], "has passed"),
        ("Go", &["--at", "soon"], "is not a time"),
        (" ", &RARELY, "the prompt is empty"),
        ("See {{FILE}}", &RARELY, "{{FILE}} is an unknown variable"),
        (&"x".repeat(70_000), &RARELY, "64 KiB"),
        ("Go", &["--path", "*.md"], "patterns are not matched"),
        ("Go", &["--path", "in", "--debounce", "9999"], "give 0 to 3600"),
        ("Go", &["--at", "2am", "--cli", "scrip"], "did you mean \"script\""),
        ("Go", &["--at", "2am", "--dir", "nowhere"], "nowhere is not a folder"),
        ("Go", &["--at", "2am", "--timeout", "0"], "above zero"),
        ("Go", &["--at", "2am", "--session", "nobody"], "there is no session"),
    ] {
        assert_has(rig.add(prompt, flags).refused(), &[said]);
    }
    assert_eq!(rig.add("Go", &[]).code, 2);
    assert_eq!(rig.add("Go", &["--at", "2am", RARELY[0], RARELY[1]]).code, 2);
    assert_eq!(rig.world.canopy(&["agent", "list", "--json"]).json(), json!([]));
    rig.add("Go", &RARELY).ok();
    assert_eq!(rig.shown()["platform"], "script");
    assert_has(rig.add("Again", &RARELY).refused(), &["there is already an agent `chore`"]);
}

#[test]
fn an_edit_keeps_what_it_leaves_out_and_show_needs_no_daemon() {
    let rig = Rig::with_agent("", &["--path", "in", "--recursive", "--timeout", "5"]);
    let file = rig.world.write("prompt.md", "\u{feff}Línea one\r\ntwo\r\n");
    let mut edit = rig.world.command(&["agent", "edit", NAME, "--prompt", "-", "--debounce", "9"]);
    Outcome::of(edit.stdin(std::fs::File::open(file).unwrap())).ok();
    assert_eq!(rig.shown()["prompt"], "Línea one\ntwo");
    rig.world.canopy(&["daemon", "stop"]).ok();
    let shown = rig.agent("show", &[]).ok();
    assert_has(
        shown,
        &["watch in, with the folders inside, after 9 s", "script, for up to 5 min", "Línea one"],
    );
    assert_eq!(rig.world.canopy(&["agent", "list"]).code, 3);

    rig.world.canopy(&["daemon", "start"]).ok();
    rig.agent("edit", &RARELY).ok();
    assert_eq!(
        (&rig.shown()["watch"], &rig.shown()["timeout_minutes"]),
        (&Value::Null, &json!(5.0))
    );
    assert_has(rig.agent("edit", &["--recursive"]).refused(), &["watches no files"]);
}

#[test]
fn removing_asks_first_ends_the_run_and_leaves_nothing() {
    let rig = Rig::with_agent("test $N = 1 || hold", &RARELY);
    rig.agent("run", &["--wait"]).ok();
    rig.agent("run", &[]).ok();
    let pid = rig.held();
    assert_has(rig.agent("remove", &[]).refused(), &["pass --yes"]);
    rig.agent("remove", &["--yes"]).ok();
    assert!(!is_alive(pid));
    let tables = ["graphs", "specs", "queues", "node_runs", "graph_events", "armed_triggers"];
    assert_eq!(tables.map(|table| rig.rows_of(table)), [0; 6]);
    let logs = || std::fs::read_dir(rig.world.path(".canopy/logs/agents")).unwrap().count();
    wait_until("the log's removal", || logs() == 0);
}

#[test]
fn the_log_file_rotates_at_5_mb() {
    let rig = Rig::with_agent("echo Newest.", &RARELY);
    let log = format!(".canopy/logs/agents/{}.log", rig.shown()["id"].as_str().unwrap());
    rig.world.write(&log, &"x".repeat((5 << 20) + 1));
    rig.agent("run", &["--wait"]).ok();
    wait_until("a new file", || rig.world.read(&log).starts_with("## "));
    assert_eq!(rig.world.read(format!("{log}.1")).len(), (5 << 20) + 1);
}

#[test]
fn an_agent_adds_one_by_mcp_once_a_person_has_seen_all_of_it() {
    let rig = Rig::for_background("echo Through MCP.");
    rig.world.canopy(&["config", "set", "consent.hold_seconds", "0"]).ok();
    let tool = |name: &str, arguments: Value| {
        crate::doors::mcp(&rig.world, "tools/call", json!({"name": name, "arguments": arguments}))
            .to_string()
    };
    let add = json!({
        "action": "add", "name": NAME, "prompt": "Tidy up.", "at": "in 1s", "platform": "script",
        "workdir": rig.world.path("project"),
    });
    let mut misspelt = add.clone();
    misspelt["shedule"] = "@daily".into();
    assert_has(tool("agent_edit", misspelt), &["shedule", "schedule"]);
    let mut unbounded = add.clone();
    unbounded["yolo"] = true.into();
    assert_has(tool("agent_edit", unbounded), &["yolo", "\"isError\":true"]);
    assert_eq!(rig.items(), [Value::Null; 0]);

    tool("agent_edit", add);
    let item = rig.items().remove(0);
    assert_has(&item, &["add the background agent `chore`", "Tidy up.", "runs commands unasked"]);
    assert_eq!(rig.rows_of("graphs"), 0);
    rig.must("inbox_answer", json!({"id": item["id"], "answer": "allow"}));
    wait_until("the agent", || rig.rows_of("graphs") == 1);
    rig.await_runs("passed");
    assert_has(tool("agent", json!({"action": "logs", "id": NAME})), &["Through MCP."]);
    assert_has(tool("agent", json!({"action": "list"})), &["Tidy up.", "done"]);
}

#[test]
fn a_cli_or_a_path_that_is_missing_is_warned_of() {
    let added = Rig::for_background("").add("Go", &["--cli", "absent", "--path", "inbxo"]);
    assert_has(&added.stderr, &["not installed", "inbxo does not exist yet"]);
    added.ok();
}
