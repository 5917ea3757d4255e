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
    assert_eq!(budget(&rig), json!([4.0, 500_000, false]));
    assert_has(rig.graph("info", &[]).ok(), &["Budget: $0.01+ of $4.00, 1k of 500k tokens"]);
}
