use super::*;

fn on(name: &str, platform: &str) -> Value {
    with(agent(name, "pass"), "platform", platform)
}

fn outcomes(preflight: &Value) -> Vec<String> {
    let word = |it: &Value| format!("{} {}", it["platform"], it["outcome"]).replace('"', "");
    preflight["probes"].as_array().unwrap().iter().map(word).collect()
}

#[test]
fn a_sound_graph_is_ready_after_one_probe_for_each_agent() {
    let nodes = [on("a", "script"), on("b", "script"), on("c", "codex")];
    let rig = Rig::standing(&nodes, &["a pass b", "b pass c"], json!({"description": "sound"}));
    rig.world.write("script-", "echo OK; pass");
    rig.world.add_script("codex", "touch ~/unwanted");
    rig.world.canopy(&["roster", "set", "codex", "--unavailable", "--reason", "resting"]).ok();
    rig.project().write("stray file.txt", "");
    let preflight = rig.graph("preflight", &["--json"]).json();
    assert_eq!(outcomes(&preflight), ["script ok", "codex unavailable"]);
    assert_eq!(preflight["probes"][0]["used_by"], json!(["a", "b"]));
    assert_has(
        &preflight["warnings"],
        &["`a` has a pass edge but no fail edge", "stray file.txt", "resting"],
    );
    assert_has(rig.world.read("prompt--1"), &["reply with only: OK"]);
    assert!(rig.world.read("launches") == "\n" && !rig.world.path("unwanted").exists());
    assert_has(rig.graph("preflight", &[]).ok(), &["script", "warning: ", "Ready to run."]);
    assert_eq!(rig.state()["status"], "draft");
}

#[test]
fn each_way_in_which_an_agent_fails_is_told_as_such() {
    let platforms = ["claude", "codex", "gemini", "opencode", "absent"];
    let nodes = platforms.map(|platform| on(platform, platform));
    let rig = Rig::standing(&nodes, &[], json!({"description": "unwired"}));
    let limit = json!({"type": "result", "is_error": true, "result": "Usage limit reached. Resets 1pm (UTC)"});
    rig.world.add_script("claude", &format!("echo '{limit}'"));
    rig.world.add_script("codex", "echo 'Error: 401 Unauthorized: invalid API key' >&2; exit 1");
    rig.world.add_script("gemini", "echo $$ > ~/pid; exec sleep 600");
    rig.world.add_script("opencode", "echo 'no such model' >&2; exit 2");
    assert_has(rig.graph("preflight", &["--timeout", "4"]).refused(), &["5 to 120"]);
    let outcome = rig.graph("preflight", &["--timeout", "5", "--json"]);
    let preflight: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let expected =
        ["claude limit", "codex login", "gemini timed_out", "opencode failed", "absent failed"];
    assert_eq!((outcome.code, outcomes(&preflight)), (1, expected.map(String::from).into()));
    assert_has(&preflight["probes"], &["(until ", "no such model", "is not installed"]);
    assert_has(&preflight["problems"], &["entry"]);
    assert!(!is_alive(rig.world.read("pid").trim().parse().unwrap()));
}

#[test]
fn a_missing_crew_is_told() {
    let rig = Rig::new();
    let node = json!({"name": "a", "kind": "agent", "config": {"crew": "cheap"}});
    rig.import(GRAPH, &[node], &[]);
    let outcome = rig.graph("preflight", &[]);
    assert_eq!(outcome.code, 1);
    assert_has(outcome.stdout, &["missing crew `cheap`", "Not ready to run."]);
}

#[test]
fn a_model_that_the_harness_cannot_be_given_is_a_problem() {
    let rig = Rig::new();
    rig.import(GRAPH, &[with(on("a", "other"), "model", "large")], &[]);
    assert_has(
        rig.graph("preflight", &[]).stdout,
        &["`a`: other has no `model_flag`", "Not ready"],
    );
    let audit = rig.must("graph_audit_node_configs", json!({}));
    let mut problems = audit["problems"].as_array().unwrap().iter();
    assert_has(problems.find(|it| it["blocking"] == true).unwrap(), &["`model_flag`"]);
}

#[test]
fn a_blocked_or_archived_graph_is_not_ready() {
    let rig = Rig::started(&[agent("a", "canopy report blocked --summary key")], &[]);
    rig.world.write("script-", "echo OK");
    assert_eq!(rig.graph("wait", &[]).code, 4);
    let refused_as = |words: &str| {
        let outcome = rig.graph("preflight", &[]);
        assert_eq!(outcome.code, 1);
        assert_has(outcome.stdout, &[words, "Not ready to run."]);
    };
    refused_as("is blocked");
    rig.graph("reset", &["--yes"]).ok();
    rig.graph("preflight", &[]).ok();
    rig.must("graph_archive", json!({"graph_id": GRAPH}));
    refused_as("is archived");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_real_agents_are_probed_and_a_rejected_login_is_told() {
    let rejection = json!({"error": 401, "code": "invalid_api_key", "message": "Invalid API key"});
    for (step, expected) in [(json!({"say": "OK"}), "ok"), (rejection, "login")] {
        let mut rig = Rig::new();
        let rules = json!([{"when": "test of the connection", "steps": [step]}]);
        let _model = crate::support::ScriptedModel::start(&mut rig.world, rules);
        let platforms = ["claude", "codex", "gemini", "opencode"];
        rig.import(GRAPH, &platforms.map(|platform| on(platform, platform)), &[]);
        let before = rig.project().checkout();
        let printed = rig.graph("preflight", &["--timeout", "120", "--json"]).stdout;
        let seen = outcomes(&serde_json::from_str(&printed).unwrap());
        assert_eq!(seen, platforms.map(|platform| format!("{platform} {expected}")), "{printed}");
        assert_eq!(rig.project().checkout(), before);
    }
}
