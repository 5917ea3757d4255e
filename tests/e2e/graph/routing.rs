//! Gates, routers, and what an agent is told on the way.

use super::*;

fn node(name: &str, kind: &str, config: Value, script: &str) -> Value {
    json!({"name": name, "kind": kind, "config": config, "script": script})
}

fn router(script: &str) -> Value {
    let routes = json!([{"label": "simple", "description": "a typo"}, {"label": "hard", "description": "the rest"}]);
    node("r", "router", json!({"platform": "script", "routes": routes, "fallback": "hard"}), script)
}

const ROUTES: &[&str] = &["first pass r", "r route:simple a", "r route:hard b", "r fail c"];

fn around(router: Value) -> [Value; 5] {
    [
        check("first", "echo evidence"),
        router,
        agent("a", "pass"),
        agent("b", "pass"),
        agent("c", "pass"),
    ]
}

#[test]
fn a_router_takes_its_answer_or_its_fallback_and_passes_its_input_on() {
    let rig = Rig::started(&around(router("echo ' simple '")), ROUTES);
    rig.stops(0, "first:pass r:pass a:pass");
    assert_has(rig.world.read("prompt-r-1"), &["- simple: a typo", "evidence", "the task"]);
    assert_has(rig.world.read("prompt-a-1"), &["evidence"]);

    let rig = Rig::started(&around(router("echo 'It is simple.'")), ROUTES);
    rig.stops(0, "first:pass r:pass b:pass");
    assert_eq!(rig.output_of_run(1)["used_fallback"], true);
    Rig::started(&around(router("echo simple; exit 3")), ROUTES)
        .stops(0, "first:pass r:fail c:pass");
}

#[test]
fn a_gate_and_a_value_router_need_no_model() {
    let routes = json!([{"label": "fix"}, {"label": "other"}]);
    let by_type =
        json!({"mode": "value", "source": "spec_type", "routes": routes, "default_route": "other"});
    let nodes = [
        check("a", "test {{spec_name}} = late || echo READY"),
        node("gate", "gate", json!({"value": "READY"}), ""),
        node("type", "router", by_type, ""),
        check("mend", "true"),
        check("rest", "true"),
    ];
    let edges = ["a pass gate", "gate pass type", "type route:fix mend", "type route:other rest"];
    let rig = Rig::started(&nodes, &edges);
    rig.stops(0, "a:pass gate:pass type:pass rest:pass");
    rig.launch("fix: it");
    rig.stops(0, "a:pass gate:pass type:pass mend:pass");
    rig.launch("late");
    rig.stops(1, "a:pass gate:fail");
}

#[test]
fn a_simulation_shows_the_route_and_runs_nothing() {
    let rig = Rig::new();
    let mut nodes = around(router("")).to_vec();
    nodes.extend([
        node("gate", "gate", json!({"value": "x"}), ""),
        ensemble("e", "parallel", &["script"; 2], ""),
        commit(),
    ]);
    let onward =
        ["a pass gate", "gate pass e", "gate fail b", "b pass e", "e pass commit", "e fail b"];
    rig.import(GRAPH, &nodes, &[ROUTES, &onward].concat());
    rig.graph("export", &["--output", "it.toml"]).ok();
    rig.world.canopy(&["daemon", "stop"]).ok();
    let route = |flags: &[&str]| {
        let mut result =
            rig.world.canopy(&[&["graph", "simulate", "--json"], flags].concat()).json();
        let stops = result["route"].take();
        let nodes = stops.as_array().unwrap().iter().map(|stop| stop["node"].as_str().unwrap());
        Vec::from_iter(nodes.chain(result["outcome"].as_str())).join(" ")
    };
    assert_eq!(route(&["it.toml"]), "first r a gate e commit completed");
    assert_eq!(
        route(&[GRAPH, "--fail", "gate", "--fail", "e"]),
        "first r a gate b e b e commit completed"
    );
    assert_eq!(route(&[GRAPH, "--route", "r=hard", "--error", "e"]), "first r b e blocked");
    assert_has(rig.graph("simulate", &["--fail", "commit"]).ok(), &["The spec ends failed"]);
    assert_has(rig.graph("simulate", &["--fail", "comit"]).refused(), &["did you mean `commit`"]);
    assert_eq!(rig.launches(), "");
}

#[test]
fn notes_presets_and_skills_reach_the_prompt_as_text() {
    let rig = Rig::new();
    rig.world.write(".canopy/prompts/mine.md", "\u{feff}Preset for {{spec_name}}\r\n");
    rig.project().write(".agents/skills/tidy/SKILL.md", "Keep {{it}} tidy.");
    let write =
        with(with(agent("write", "pass"), "prompt_preset", "mine"), "skills", json!(["tidy"]));
    let verify = check("verify", r#"grep -q '^## operator' "$CANOPY_SPEC_NOTES_FILE""#);
    rig.import(
        GRAPH,
        &[agent("design", "hold; pass"), verify, write],
        &["design pass verify", "verify pass write"],
    );
    rig.launch("The task");
    rig.held();
    rig.must("spec_note_write", json!({"spec_id": "The task", "body": "Use {{workdir}}"}));
    rig.release();
    rig.stops(0, "design:pass verify:pass write:pass");
    let parts = [
        "[SPEC]\nPreset for The task\n",
        "## Skill: tidy\nKeep {{it}} tidy.",
        "[SPEC NOTES]\n## operator\nUse {{workdir}}",
    ];
    assert_has(rig.world.read("prompt-write-1"), &parts);
}

#[test]
fn a_spec_of_a_group_goes_on_in_the_conversation_of_the_one_before() {
    let rig = Rig::new();
    rig.import(GRAPH, &[with(agent("a", "pass"), "platform", "warm")], &[]);
    rig.world.canopy(&["queue", "create", "q"]).ok();
    for flags in [&["One", "--group", "g"][..], &["Alone"], &["Two", "--group", "g"]] {
        let create = ["spec", "create", "--queue", "q", "--description", "Its text", "--name"];
        rig.project().canopy(&[&create, flags].concat()).ok();
    }
    rig.graph("run", &["--queue", "q", "--wait"]).ok();
    assert_eq!(rig.world.read("resumed"), "Two.a<One.a\n");
    assert_has(rig.world.read("prompt-a-2"), &["[NEW SPEC]", "Its text"]);
}

#[test]
fn a_killed_agent_has_its_own_session_ended_too() {
    let rig = Rig::with_specs(&[with(agent("a", "hold"), "platform", "warm")], &[], &["One"]);
    rig.held();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "a:interrupted");
    assert_eq!(
        (rig.world.read("ended").as_str(), &rig.output_of_run(0)["session_end"]),
        ("One.a\n", &json!("ended"))
    );
}
