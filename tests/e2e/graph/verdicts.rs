//! How a node ends, where that leads, and what the next node is told.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::doors::post;
use crate::support::is_alive;

#[test]
fn a_verdict_wins_over_the_exit_code_and_picks_the_edge() {
    let rig = Rig::started(
        &[
            agent("a", "pass; exit 9"),
            agent("b", "fail 'the door is red'; pass 2> ~/second; exit 0"),
            agent("c", "fail again"),
            with(agent("d", "pass"), "prompt_template", "Earlier: {{output:b}}"),
            with(agent("e", ""), "platform", "absent"),
            check("end", "true"),
            check("wrong", "true"),
        ],
        &[
            "a pass b",
            "a fail wrong",
            "b fail c",
            "b pass wrong",
            "c always d",
            "d always e",
            "e error end",
            "e fail wrong",
        ],
    );
    rig.stops(0, "a:pass b:fail c:fail d:pass e:error end:pass");
    assert_has(rig.world.read("second"), &["has given its verdict"]);
    assert_has(
        rig.world.read("prompt-c-1"),
        &["[SPEC]\nfeat: the task", "[PREVIOUS FEEDBACK]", "door is red"],
    );
    assert_has(rig.world.read("prompt-d-1"), &["Earlier: {", "door is red", "again"]);
    assert_eq!(rig.output_of_run(4)["failure_kind"], "spawn_permanent");
}

#[test]
fn silence_is_asked_for_a_report_once_and_a_crash_is_retried() {
    let rig = Rig::started(
        &[
            agent("talks", "echo All done"),
            with(agent("strict", "echo All done"), "require_report", true),
            agent("crashes", "echo out of memory >&2; exit 3"),
        ],
        &["talks error strict", "strict fail crashes"],
    );
    let runs = "talks:error talks:error strict:error strict:fail";
    let said = rig.stops(1, &format!("{runs}{}", " crashes:error".repeat(3)));
    assert_has(said, &["`crashes` gave no verdict: exited with 3 and no report: out of memory"]);
    assert!(rig.world.read("prompt-talks-2").starts_with("# [REPORT REQUIRED]"));
    assert_eq!(rig.output_of_run(1)["failure_kind"], "unreported");
    assert_eq!(rig.output_of_run(3)["failure_kind"], "no_report");
    assert_eq!(rig.output_of_run(6)["infra_attempt"], 2);
    assert_eq!(rig.state()["specs"][0]["attempts"], 0);
}

#[test]
fn a_blocker_stops_the_graph_until_it_is_continued() {
    let script = "test $N = 2 && pass || canopy report blocked --summary 'need a key'";
    let rig = Rig::started(&[agent("a", script), check("b", "true")], &["a always b"]);
    assert_has(rig.stops(4, "a:fail"), &["`a` is blocked: need a key", "canopy graph continue"]);
    rig.graph("continue", &[]).ok();
    rig.stops(0, "a:fail a:pass b:pass");
}

#[test]
fn an_agent_that_stays_after_its_verdict_is_ended() {
    let rig = Rig::new();
    rig.world.canopy(&["config", "set", "graphs.verdict_grace_seconds", "1"]).ok();
    rig.import(GRAPH, &[agent("a", "pass; hold")], &[]);
    rig.launch("Stay");
    rig.stops(0, "a:pass");
    assert_eq!(rig.output_of_run(0)["ended_after_verdict"], "terminated");
    assert!(!is_alive(rig.held()));
}

#[test]
fn a_timeout_is_no_verdict_for_an_agent_and_a_failure_for_a_check() {
    let slow = with(check("b", "trap 'exit 0' TERM; sleep 600"), "timeout_seconds", 0.1);
    let rig =
        Rig::started(&[with(agent("a", "hold"), "timeout_minutes", 0.002), slow], &["a error b"]);
    assert_has(rig.stops(1, "a:error b:fail"), &["`b` failed: timed out"]);
}

#[test]
fn a_loop_gets_the_checks_output_and_ends_at_the_visit_limit() {
    let nodes =
        [agent("a", "pass"), check("b", r"printf '\033[31mwant\033[0m %s' $((6 * 7)) >&2; false")];
    let rig = Rig::started(&nodes, &["a pass b", "b fail a"]);
    assert_has(
        rig.stops(1, &["a:pass b:fail"; 3].join(" ")),
        &["`a` reached its limit of 3 visits", "exited with 1: want 42"],
    );
    assert_has(rig.world.read("prompt-a-2"), &["want 42"]);
    assert_eq!(rig.state()["specs"][0]["attempts"], 1);
}

#[test]
fn a_reviewer_with_no_verdict_is_asked_again_and_the_implementer_is_not() {
    let rig = Rig::new();
    rig.backlog(&["one"], ["touch one; pass", "true", "echo Hmm; test $N -lt 3 || pass"]);
    rig.stops(0, "implement:pass check:pass review:error review:error review:pass commit:pass");
}

#[test]
fn a_token_reports_only_for_its_own_run_and_is_listed_the_node_tools() {
    let keep_token = r#"printf %s "$CANOPY_CALLER" > ~/token-$CANOPY_NODE_NAME"#;
    let (first, second) = (format!("{keep_token}; pass"), format!("{keep_token}; hold"));
    let nodes = [agent("a", &first), check("b", "! canopy report fail"), agent("c", &second)];
    let rig = Rig::started(&nodes, &["a pass b", "b pass c"]);
    rig.held();
    let mcp = |token_file: &str, method: &str, params: Value| {
        let token = rig.world.read(token_file);
        let headers = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\n");
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        post(&rig.world, "/mcp", &headers, &request)
    };
    let report = |token_file, status, run_id: &Value| {
        let arguments = json!({"status": status, "run_id": run_id});
        mcp(
            token_file,
            "tools/call",
            json!({"name": "graph_complete_node", "arguments": arguments}),
        )
    };
    let listed: Value = serde_json::from_str(&mcp("token-c", "tools/list", json!({})).1).unwrap();
    let tools = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]);
    assert_eq!(
        Vec::from_iter(tools)[..3],
        ["ask_user", "graph_complete_node", "graph_report_blocker"]
    );

    let runs = &rig.state()["runs"];
    assert_eq!(report("token-a", "fail", &runs[2]["id"]).0, 401);
    assert_has(report("token-c", "fail", &runs[0]["id"]).1, &["only for its own run"]);
    assert_has(report(".canopy/daemon.token", "fail", &runs[2]["id"]).1, &["only a graph's node"]);
    assert_has(rig.world.canopy(&["report", "fail"]).refused(), &["only a graph's node"]);
    report("token-c", "pass", &Value::Null);
    rig.release();
    rig.stops(0, "a:pass b:pass c:pass");
}

#[test]
fn a_specs_text_stays_text() {
    let title = r#"--amend {{workdir}} 'a' "b" $(touch ~/ran) `touch ~/ran` *"#;
    let body = format!("{title}\n{{{{previous_feedback}}}} {{{{nonsense}}}}");
    let quoted = r#"printf '%s\n' {{spec_name}} "{{spec_name}}" '{{spec_name}}' "$(printf %s {{spec_name}})""#;
    let command = format!(r#"{quoted} > ~/words; cp "$CANOPY_SPEC_FILE" body"#);
    let rig = Rig::new();
    rig.import(
        GRAPH,
        &[agent("a", "pass"), check("b", &command), commit()],
        &["a pass b", "b pass commit"],
    );
    rig.launch(&body);
    rig.stops(0, "a:pass b:pass commit:pass");
    assert_has(rig.world.read("prompt-a-1"), &[&body]);
    assert_eq!(rig.world.read("words"), format!("{title}\n").repeat(4));
    assert_eq!(rig.world.read("project/body"), body);
    assert_eq!(rig.project().subjects("main"), ["By the user", title]);
    assert!(!rig.world.path("ran").exists());
}

#[test]
fn a_flood_from_a_check_costs_bounded_disk_and_keeps_its_end() {
    let flood = check("flood", "yes 'a line of some length' | head -c 300000000; echo the end");
    let wanted = "exit_code_0_and_output_contains:the end";
    let rig = Rig::started(&[with(flood, "success_condition", wanted)], &[]);
    rig.stops(0, "flood:pass");
    let run = rig.state()["runs"][0]["id"].as_str().unwrap().to_owned();
    let file = rig.world.path(format!(".canopy/runs/{run}/stdout")).metadata().unwrap();
    assert!(file.len() > 300_000_000 && file.blocks() * 512 < 20 << 20, "{file:?}");
    let kept = rig.output_of_run(0)["stdout"].as_str().unwrap().to_owned();
    assert!(kept.len() <= 64 << 10 && kept.ends_with("the end\n"));
}
