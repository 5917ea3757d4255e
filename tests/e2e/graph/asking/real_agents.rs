//! The real agent CLIs as nodes that wait for the inbox. Only the model is a stand-in.

use super::*;
use crate::support::ScriptedModel;

/// Enough for a CLI to start and to finish beside a compiler.
const TIMEOUT: Duration = Duration::from_secs(45);

fn started(platform: &str, approvals: &str, mut steps: Vec<Value>) -> (Rig, ScriptedModel) {
    let mut world = World::new();
    steps.push(
        json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": "Done."}}),
    );
    let model = ScriptedModel::start(&mut world, json!([{"when": "The task", "steps": steps}]));
    Project::new(&world, &[("make.sh", "echo $1 >> made")]);
    world.write("outside/secret.txt", "a rowan");
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["autonomy", "ask"]).ok();
    let rig = Rig { world };
    let config =
        json!({"platform": platform, "approvals": approvals, "timeout_minutes": minutes(TIMEOUT)});
    rig.import(GRAPH, &[json!({"name": "a", "kind": "agent", "config": config})], &[]);
    rig.graph("run", &["--idea", "The task"]).ok();
    (rig, model)
}

fn is_denied_and_allowed(platform: &str) {
    let steps = ["ash", "oak"].map(|word| json!({"shell": format!("sh make.sh {word}")}));
    let (rig, _model) = started(platform, "ask", steps.into());
    let item = await_item(&rig.world, "permission");
    assert_eq!(detail(&item, "command"), "sh make.sh ash");
    answer(&rig.world, &item, &["deny", "--note", "no ash today"]).ok();
    let item = await_item(&rig.world, "permission");
    assert_eq!(detail(&item, "command"), "sh make.sh oak");
    rig.await_asking();
    rig.crash();
    answer(&rig.world, &item, &["allow"]).ok();
    rig.stops(0, "a:pass");
    assert_eq!(rig.world.read("project/made"), "oak\n");
    assert_has(rig.world.read("model.jsonl"), &["no ash today"]);
}

/// `read` is a step that reads a file outside the project.
fn asks_beyond_its_grants(platform: &str, read: Value) {
    let (rig, _model) =
        started(platform, "grant_or_ask", vec![json!({"shell": "sh make.sh oak"}), read]);
    let item = await_item(&rig.world, "permission");
    assert_has(&item["details"], &["secret.txt"]);
    assert_eq!(rig.world.read("project/made"), "oak\n");
    answer(&rig.world, &item, &["allow"]).ok();
    rig.stops(0, "a:pass");
    assert_has(rig.world.read("model.jsonl"), &["a rowan"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_prompts_in_a_node_are_answered_from_the_inbox() {
    is_denied_and_allowed("claude");
    asks_beyond_its_grants(
        "claude",
        json!({"mcp": "Read", "args": {"file_path": "../outside/secret.txt"}}),
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencodes_prompts_in_a_node_are_answered_from_the_inbox() {
    is_denied_and_allowed("opencode");
    asks_beyond_its_grants(
        "opencode",
        json!({"mcp": "read", "args": {"filePath": "../outside/secret.txt"}}),
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_in_a_node_is_parked_by_the_gate_past_its_timeout_and_goes_on() {
    let steps = vec![
        json!({"mcp": "spec_create", "args": {"name": "Plant oaks", "description": "Three."}}),
    ];
    let (rig, model) = started("claude", "grant", steps);
    let item = await_item(&rig.world, "consent");
    rig.await_asking();
    rig.outlast(TIMEOUT);
    answer(&rig.world, &item, &["allow"]).ok();
    rig.stops(0, "a:pass");
    assert_has(rig.world.canopy(&["spec", "list"]).ok(), &["oaks"]);
    let last = model.requests(&rig.world).pop().unwrap();
    assert_has(&last["results"][0], &["Plant oaks"]);
}
