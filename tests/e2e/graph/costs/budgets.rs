use super::*;

fn budget(rig: &Rig) -> Value {
    let budget = rig.state()["budget"].take();
    json!([budget["max_cost"], budget["max_tokens"], budget["until"].is_string()])
}

#[test]
fn a_budget_comes_from_the_flags_or_the_project_and_is_said_at_launch() {
    let rig = Rig::new();
    let nodes = [spending("write", "hold; spend 1; pass"), agent("read", "pass")];
    rig.import(GRAPH, &nodes, &["write pass read"]);
    rig.bind_spec("one");
    let settings = |text| rig.project().write(".canopy/project.toml", text);
    for (flag, typed) in [("--max-cost", "-5"), ("--max-tokens", "lots"), ("--until", "7")] {
        assert_has(rig.graph("run", &[flag, typed]).refused(), &[&format!("`{typed}` is not")]);
    }
    let refusal = rig.call(json!({"t": "graph_run", "graph_id": GRAPH, "max_cost": 0}));
    assert_has(refusal, &["`0` is not a cost"]);
    settings("max_cost = 'five'");
    assert_has(rig.graph("run", &[]).refused(), &[".canopy/project.toml: `five` is not a cost"]);
    assert_eq!(rig.state()["status"], "draft");

    settings("\u{feff}max_cost = 2.5\r\nmax_tokens = '2M'\r\nuntil = '3h'\r\n");
    let said = rig.graph("run", &["--max-tokens", "500k"]).stderr;

    let figures = "once $2.50 is spent, or 500k tokens are spent, or it is ";
    assert_has(&said, &[figures, "warning: script reports no cost", "script reports no tokens"]);
    assert!(!said.contains("warm reports"), "{said}");
    assert_eq!(budget(&rig), json!([2.5, 500_000, true]));
    rig.held();
    let said = rig.graph("continue", &["--max-cost", "$4", "--until", "none"]).stderr;
    assert_has(
        said,
        &["changed.\nNo new work starts once $4.00 is spent, or 500k tokens are spent."],
    );
    rig.release();
    rig.stops(0, "write:pass read:pass");
    assert_has(rig.graph("continue", &["--max-cost", "9"]).refused(), &["nothing to continue"]);
    assert_eq!(budget(&rig), json!([4.0, 500_000, false]));
    assert_has(rig.graph("info", &[]).ok(), &["Budget: $0.01+ of $4.00, 1k of 500k tokens"]);
}

#[test]
fn each_kind_of_budget_stops_new_work_and_lets_the_spec_in_flight_go_forward() {
    let rig = Rig::new();
    let implement = "touch \"$CANOPY_SPEC_NAME\"; case $N in 3) touch bad;; 4) rm bad; hold;; esac; spend 30; pass";
    rig.world.write("script-implement", &format!("{SPEND}{implement}"));
    rig.world.write("script-review", &format!("{SPEND}spend 1; pass"));
    ["a", "b", "c", "d"]
        .iter()
        .for_each(|it| rig.project().write(&format!("tasks/{it}.md"), &format!("# {it}")));
    let run = ["run", "tasks", "--agent", "warm", "--check", "test ! -e bad", "--max-cost", "0.50"];
    let landed = || rig.project().subjects("main..canopy/tasks").concat();
    let blocks = |outcome: Outcome, sentence| {
        assert_eq!(
            (outcome.code, rig.state()["blocked"].as_bool()),
            (4, Some(true)),
            "{outcome:#?}"
        );
        assert_has(outcome.stdout, &[sentence, "canopy graph continue"]);
    };

    let outcome = rig.project().canopy(&run);
    assert_has(&outcome.stderr, &["No new work starts once $0.50 is spent."]);
    blocks(outcome, "The budget of $0.50 is reached, with $0.62 spent.");
    assert_eq!(
        (landed(), rig.specs()),
        ("ab".into(), "completed completed pending pending".into())
    );
    assert_has(rig.graph("report", &[]).ok(), &["is blocked: 2 of 4", "Budget: $0.62 of $0.50."]);

    let outcome = rig.graph("continue", &["--max-tokens", "1k", "--wait"]);
    blocks(outcome, "The budget of 1k tokens is reached, with 1k spent.");
    assert_eq!(rig.launches(), "implement review implement review implement");

    rig.graph("continue", &["--max-tokens", "none"]).ok();
    rig.held();
    rig.graph("continue", &["--until", "2s"]).ok();
    let until: jiff::Timestamp = rig.state()["budget"]["until"].as_str().unwrap().parse().unwrap();
    wait_until("the deadline", || jiff::Timestamp::now() > until);
    rig.release();
    blocks(rig.graph("wait", &[]), "The deadline of ");
    assert_eq!(landed(), "abc");

    let outcome = rig.graph("continue", &["--wait"]);
    assert_has(&outcome.stderr, &["has passed, and is dropped.", "once $0.50 is spent."]);
    outcome.ok();
    assert_eq!((landed(), figures(&rig.state())), ("abcd".into(), "9000 1.54".into()));
}

#[test]
fn sending_a_spec_back_keeps_the_count_until_the_budget_is_reached() {
    let rig = Rig::new();
    rig.import(GRAPH, &[spending("write", "spend 30; canopy report blocked --summary Why")], &[]);
    rig.bind_spec("one");
    let counted = |outcome: Outcome| {
        assert_has(outcome.stdout, &["blocked in "]);
        (rig.state()["launch_spend"]["cost_usd"].as_f64().unwrap() * 100.0).round()
    };
    let retry = || counted(rig.graph("retry", &["one", "--wait"]));
    assert_eq!(counted(rig.graph("run", &["--max-cost", "0.50", "--wait"])), 30.0);
    assert_eq!([retry(), retry()], [60.0, 30.0]);
}
