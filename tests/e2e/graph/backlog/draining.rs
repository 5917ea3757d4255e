//! Edits while a graph works, by its person and by its own nodes.

use serde_json::{Value, json};

use super::Desk;
use crate::graph::{GRAPH, agent, assert_has, check};

impl Desk {
    /// A graph that has stopped in the first spec of the queue `q`, until it is released.
    fn draining(specs: &[&str]) -> Self {
        let desk = Self::new();
        let script = r#"echo "$CANOPY_CALLER" > ~/node-token; hold; pass"#;
        desk.0.import(GRAPH, &[agent("Designer", script)], &[]);
        let queue_id = desk.run("queue create q").ok();
        specs.iter().for_each(|name| drop(desk.spec(name, "--queue q")));
        let _approver = crate::support::Approver::start(&desk.0.world);
        desk.tool("graph_run", json!({"graph_id": GRAPH, "queue_id": queue_id})).unwrap();
        desk.0.held();
        desk
    }

    fn as_node(&self, name: &str, arguments: Value) -> Result<Value, String> {
        self.0.tool_with("node-token", name, arguments)
    }

    fn events(&self, kind: &str) -> Vec<Value> {
        let request = json!({"graph_id": GRAPH, "kinds": [kind], "include_payload": true});
        self.tool("graph_events", request).unwrap()["events"].as_array().unwrap().clone()
    }

    /// Lets the graph finish, and gives the specs in the order in which it took them.
    #[track_caller]
    fn finish(&self) -> Value {
        self.0.release();
        self.0.graph("wait", &[]).ok();
        self.events("spec_started").iter().map(|event| event["spec"].clone()).collect()
    }
}

#[test]
fn a_running_graph_follows_each_edit_and_keeps_the_spec_that_it_holds() {
    let desk = Desk::draining(&["a", "b", "c", "d", "e", "f"]);
    for refused in ["spec delete a --yes", "spec skip a --reason no", "queue remove q a"] {
        assert_has(desk.run(refused).refused(), &["`tasks` is in the middle of `a`"]);
    }
    desk.run("queue remove q b").ok();
    desk.run("spec delete c --yes").ok();
    desk.run("spec skip d --reason later").ok();
    desk.spec("g", "--queue q");
    desk.spec("h", "--queue q --after e d");
    desk.run("queue reorder q h g f").ok();

    assert_eq!(desk.finish(), json!(["a", "g", "f", "e", "h"]));
    assert_eq!(desk.events("spec_skipped")[0]["message"], "skipped by hand: later");
}

#[test]
fn a_node_needs_no_ids_to_note_and_to_queue_more_work() {
    let desk = Desk::draining(&["a", "b"]);
    let run_id = desk.0.state()["runs"][0]["id"].take();
    let note = |arguments| desk.as_node("spec_note_write", arguments);
    note(json!({"body": "draft"})).unwrap();
    note(json!({"run_id": run_id, "body": "the plan"})).unwrap();
    assert_has(note(json!({"run_id": "other", "body": "x"})).unwrap_err(), &["its own run"]);
    assert_has(note(json!({"spec_id": "b", "body": "x"})).unwrap_err(), &["its own spec"]);
    desk.run("spec notes a --write mine").ok();
    assert_eq!(desk.run("spec notes a").ok(), "## Designer\nthe plan\n\n## operator\nmine");
    assert_eq!(desk.as_node("spec_notes_get", json!({})).unwrap()["notes"][1]["body"], "mine");
    let logged = desk.events("note");
    assert_eq!(logged[1]["payload"], json!({"owner_name": "Designer", "chars": 8}));
    assert_eq!((logged.len(), &logged[1]["run_id"]), (3, &run_id));

    let made =
        desk.as_node("spec_create", json!({"name": "found", "description": "More"})).unwrap();
    assert_eq!(made["workdir"], json!(desk.0.world.path("project")));
    let add = json!({"spec_id": made["id"]});
    assert_has(desk.tool("queue_add_spec", add.clone()).unwrap_err(), &["say which queue"]);
    desk.as_node("queue_add_spec", add).unwrap();

    assert_eq!(desk.finish(), json!(["a", "b", "found"]));
    let late = desk.tool("spec_note_write", json!({"run_id": run_id, "body": "late"}));
    assert_has(late.unwrap_err(), &["is not active"]);
}

#[test]
fn a_note_reaches_the_prompts_and_checks_that_follow() {
    let desk = Desk::new();
    let nodes = [
        agent("Designer", "canopy spec notes --write 'Use a trie'; pass"),
        check("verify", r#"grep -q '^## Designer' "$CANOPY_SPEC_NOTES_FILE""#),
        agent("implement", "canopy spec create --name more --description More; pass"),
    ];
    desk.0.import(GRAPH, &nodes, &["Designer pass verify", "verify pass implement"]);
    desk.spec("a", &format!("--queue {GRAPH}"));
    desk.run("spec notes a --write 'Keep the API'").ok();
    desk.0.graph("run", &[]).ok();

    desk.0.stops(0, "Designer:pass verify:pass implement:pass");
    let prompt = desk.0.world.read("prompt-implement-1");
    assert_has(prompt, &["## Designer\nUse a trie\n\n## operator\nKeep the API"]);
    let project = desk.0.world.path("project");
    assert_eq!(desk.column("workdir"), json!([project, project]));
}

#[test]
fn a_failures_secrets_are_not_shown_with_its_spec() {
    let desk = Desk::new();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    desk.0.import(GRAPH, &[agent("work", &format!("fail 'refused {secret}'"))], &[]);
    desk.spec("a", &format!("--queue {GRAPH}"));
    assert_eq!(desk.0.graph("run", &["--wait"]).code, 1);
    for command in ["spec list --json", "spec show a", "queue show tasks --json"] {
        let shown = desk.run(command).ok();
        assert!(shown.contains("refused") && !shown.contains(&secret), "{shown}");
    }
}
