//! The roster's commands, the watchdog, and the real CLIs when they are refused.

use std::os::unix::fs::MetadataExt;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::support::{ScriptedModel, is_alive};

fn roster(world: &World, args: &[&str]) -> Outcome {
    world.canopy(&[&["roster"], args].concat())
}

#[test]
fn explain_reads_every_wording_without_a_daemon() {
    let mut world = World::new();
    for row in include_str!("../../../src/harness/limit/limits.tsv").lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        world.env.insert("TZ".into(), cells[1].into());
        let reading = roster(&world, &["explain", cells[2], "--now", cells[0], "--json"]).json();
        let reset = cells.get(4).filter(|reset| !reset.is_empty());
        assert_eq!(
            json!([reading["kind"], reading["resets_at"]]),
            json!([cells[3], reset]),
            "{row}"
        );
    }
    assert_eq!(roster(&world, &["list"]).code, 3);
}

#[test]
fn a_person_sets_checks_and_clears_entries_that_outlive_the_daemon() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    assert_eq!(roster(&world, &["list", "--json"]).json(), json!([]));
    assert_eq!(world.canopy(&["mutex", "list", "--json"]).json(), json!([]));
    let mut listener = Socket::open(&world);
    let until = "2999-01-01T00:00:00Z";
    let out = ["set", "opencode", "go/*", "--unavailable", "--reason", "spent", "--until", until];
    roster(&world, &out).ok();
    listener.next("roster_changed");
    roster(&world, &["set", "opencode", "go/free", "--available"]).ok();
    world.canopy(&["daemon", "stop"]).ok();
    world.canopy(&["daemon", "start"]).ok();

    let check = |model| roster(&world, &["check", "opencode", model]).ok();
    assert_has(check("go/big"), &["unavailable until 299", "(spent)"]);
    assert_eq!(check("go/free"), "opencode/go/free is available");
    assert_eq!(
        roster(&world, &["list", "--json"]).json()[0],
        json!({"platform": "opencode", "model_pattern": "go/*", "state": "unavailable",
               "reason": "spent", "until": until, "set_by": "person"})
    );
    roster(&world, &["clear", "opencode", "go/*"]).ok();
    assert_eq!(check("go/big"), "opencode/go/big is available");
    assert_has(roster(&world, &["clear", "codex"]).stderr, &["has no entry"]);
    assert_has(roster(&world, &["set", "cluade", "--available"]).stderr, &["unknown agent"]);

    for (args, expected) in [
        (&["codex", "--unavailable", "--until", "2020-01-01T00:00:00Z"][..], "has passed"),
        (&["codex", "--unavailable", "--until", "soon"], "is not a time"),
        (&["codex", "--available", "--until", until], "only with `unavailable`"),
        (&["codex", "*-mini", "--unavailable"], "one `*` at its end"),
        (&["claude/opus", "--unavailable"], "give its model separately"),
    ] {
        assert_has(roster(&world, &[&["set"], args].concat()).refused(), &[expected]);
    }
    assert_eq!(roster(&world, &["set", "codex"]).code, 2);
    assert_eq!(roster(&world, &["check", "codex", "--json"]).json()["until"], Value::Null);
}

/// Starts a graph of one node, whose harness prints Claude Code's records.
fn streaming(setting: [&str; 2], script: &str) -> Rig {
    let rig = Rig::new();
    rig.world.canopy(&["config", "set", setting[0], setting[1]]).ok();
    rig.import(GRAPH, &[with(agent("work", script), "platform", "counting")], &[]);
    rig.launch("feat: the task");
    rig
}

#[test]
fn a_silent_harness_is_ended_and_tried_again_but_not_while_its_tool_runs() {
    let call = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1"}]}}"#;
    let script = format!("test $N = 1 && hold; echo '{call}'; sleep 3; pass");
    let rig = streaming(["graphs.silence_seconds", "2"], &script);
    rig.stops(0, "work:error work:pass");
    assert_has(rig.output_of_run(0), &["printed nothing for 2 s"]);
    assert!(!is_alive(rig.held()));
}

#[test]
fn a_harness_that_announces_a_long_retry_is_ended_and_its_agent_is_out_until_then() {
    let notice =
        r#"{"type":"system","subtype":"api_retry","retry_delay_ms":7200000,"error_status":429}"#;
    let rig = streaming(["graphs.limit_margin_seconds", "0"], &format!("echo '{notice}'; hold"));
    wait_until("the graph waits", || !rig.state()["waiting"].is_null());
    let entry = roster(&rig.world, &["list", "--json"]).json()[0].take();
    let until: Timestamp = entry["until"].as_str().unwrap().parse().unwrap();
    assert!((115..=120).contains(&until.duration_since(Timestamp::now()).as_mins()), "{entry}");

    rig.world.write("script-work", "pass");
    roster(&rig.world, &["clear", "counting"]).ok();
    rig.stops(0, "work:error work:pass");
}

#[test]
fn a_limit_is_read_after_a_flood_that_left_little_on_disk() {
    let result = r#"{"type":"result","is_error":true,"result":"Credit balance is too low"}"#;
    let script = format!("head -c 100000000 /dev/zero; echo; echo '{result}'; exit 1");
    let rig = streaming(["graphs.silence_seconds", "0"], &script);
    assert_has(rig.stops(4, "work:error"), &["Credit balance is too low"]);
    let run = rig.state()["runs"][0]["id"].take();
    let file = rig.world.path(".canopy/runs").join(run.as_str().unwrap()).join("stdout");
    assert!(file.metadata().unwrap().blocks() * 512 < 20 << 20);
}

/// Runs specs through a cascade whose first member meets `failure`, and counts that one's runs.
fn real_cascade(first: &str, second: &str, failure: Value, specs: usize) -> (World, usize) {
    let mut world = World::new();
    let pass =
        json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": "Done."}});
    let rules = json!([
        {"when": "as the first", "steps": [failure]},
        {"when": "as the second", "steps": [pass, {"say": "Done."}]},
    ]);
    let _model = ScriptedModel::start(&mut world, rules);
    // A backoff must not run out on a slow machine.
    let settings = "graphs = { retry_patience_seconds = 2, limit_backoff_seconds = 3600 }";
    world.write(".canopy/config.toml", settings);
    Project::new(&world, &[]);
    world.canopy(&["daemon", "start"]).ok();
    let rig = Rig { world };
    let members = [(first, "Work as the first."), (second, "Work as the second.")]
        .map(|(platform, prompt)| json!({"platform": platform, "prompt_override": prompt}));
    let config = json!({"kind": "cascade", "prompt_template": "Work.", "members": members});
    rig.import(GRAPH, &[json!({"name": "work", "kind": "ensemble", "config": config})], &[]);
    for number in 0..specs {
        let name = format!("task {number}");
        rig.call(json!({"t": "graph_add_spec", "graph_id": GRAPH, "name": name,
                        "description": "Do it.", "position": number}));
    }
    rig.graph("run", &["--wait"]).ok();
    let states = rig.state()["specs"].as_array().unwrap().clone();
    assert_eq!(states.iter().filter(|spec| spec["status"] == "completed").count(), specs);
    let runs = rig.call(json!({"t": "graph_node_runs_list", "graph_id": GRAPH, "limit": 200}));
    let by_first = runs["runs"].as_array().unwrap().iter().filter(|run| run["member"] == 1);
    (rig.world, by_first.count())
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn ten_specs_finish_on_claude_after_codex_hits_its_limit_once() {
    let reset = Timestamp::now().as_second() + 7200;
    let error = json!({"type": "usage_limit_reached", "resets_at": reset});
    let failure = json!({"error": 429, "body": {"error": error}});
    let (world, launches) = real_cascade("codex", "claude", failure, 10);
    let entry = roster(&world, &["check", "codex", "--json"]).json();
    let until: Timestamp = entry["until"].as_str().unwrap().parse().unwrap();
    assert_eq!((launches, (until.as_second() - reset).abs() <= 120), (1, true), "{entry}");
}

fn is_marked_for_each_refusal(first: &str, second: &str) {
    let headers = json!({"Retry-After": "3600"});
    for (failure, reason) in [
        (json!({"error": 429, "message": "Rate limit exceeded", "headers": headers}), "for now"),
        (json!({"error": 401}), "login rejected"),
    ] {
        let (world, launches) = real_cascade(first, second, failure, 2);
        let standing = roster(&world, &["check", first]).ok();
        assert_has(standing, &[reason]);
        assert_eq!(launches, 1);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_and_codex_are_marked_on_a_429_and_a_401() {
    is_marked_for_each_refusal("claude", "codex");
    is_marked_for_each_refusal("codex", "claude");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_and_opencode_are_marked_on_a_429_and_a_401() {
    is_marked_for_each_refusal("gemini", "claude");
    is_marked_for_each_refusal("opencode", "claude");
}
