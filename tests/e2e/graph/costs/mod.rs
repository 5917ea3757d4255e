//! What runs spend, the budgets that bound it, and the record that they leave.

mod budgets;
mod proof;
mod real;

use super::*;

/// `spend N` does what Claude Code does: it adds N cents to its conversation's total and tells
/// that, beside the tokens of this run alone.
const SPEND: &str = r#"spend() {
    total=~/total-$(echo "$CANOPY_SPEC_NAME$CANOPY_NODE_NAME" | tr -d ' ')
    seq $1 >> $total
    echo '{"type":"result","usage":{"input_tokens":900,"output_tokens":100},"total_cost_usd":'$(wc -l < $total)'e-2}'
}
"#;

fn spending(name: &str, script: &str) -> Value {
    with(agent(name, &format!("{SPEND}{script}")), "platform", "warm")
}

/// Its tokens, then its cost with a `+` if that is partial.
fn figures(holder: &Value) -> String {
    let Value::Object(spend) = &holder["spend"] else { panic!("{holder}") };
    let tokens = ["input", "output"].iter().filter_map(|key| spend["tokens"][key].as_u64());
    let partial = if spend["cost_is_partial"] == true { "+" } else { "" };
    format!("{} {}{partial}", tokens.sum::<u64>(), spend["cost_usd"])
}

fn runs(rig: &Rig) -> Vec<Value> {
    rig.graph("runs", &["--json"]).json().as_array().unwrap().clone()
}

#[test]
fn a_resumed_run_is_charged_its_own_share_and_every_view_agrees() {
    let request = json!({"type": "assistant", "message": {"id": "m", "content": [],
                         "usage": {"input_tokens": 40, "output_tokens": 2}}});
    let write = format!(
        "case $N in 1) spend 30; pass;; 2) echo '{request}'; hold;; 3) spend 12; pass;; esac"
    );
    let nodes = [spending("write", &write), check("test", "test -e ~/held"), agent("read", "pass")];
    let rig = Rig::started(&nodes, &["write pass test", "test fail write", "test pass read"]);
    rig.held();
    rig.graph("pause", &["--interrupt"]).ok();
    assert_has(rig.graph("wait", &[]).stdout, &["(1k tokens, $0.30): fine", "Spent: "]);
    rig.world.canopy(&["daemon", "stop"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();

    let waited = rig.graph("continue", &["--wait"]).ok();

    let runs = runs(&rig);
    assert_eq!(
        Vec::from_iter(runs.iter().map(figures)),
        ["1000 0.3", "0 null", "42 null+", "1000 0.12", "0 null", "0 null+"]
    );
    assert_eq!(json!([runs[1]["halt"], runs[2]["halt"]]), json!([null, "interrupted"]));
    let (state, report) = (rig.state(), rig.graph("report", &["--json"]).json());
    let spec = rig.project().canopy(&["spec", "show", "FEAT-1", "--json"]).json();
    let listed = rig.world.canopy(&["graph", "list", "--json"]).json();
    for holder in [&state, &state["specs"][0], &spec, &listed[0], &report, &report["landed"][0]] {
        assert_eq!(figures(holder), "2042 0.42+", "{holder}");
    }
    let seconds = |holder: &Value| holder["spend"]["seconds"].as_f64().unwrap();
    assert!((runs.iter().map(seconds).sum::<f64>() - seconds(&state)).abs() < 1e-6);
    assert!(report["wall_seconds"].as_f64().unwrap() >= seconds(&state));
    assert_has(
        waited,
        &["$0.12 and some work with no cost given. With earlier launches: 2k tokens, $0.42+."],
    );
    let whole = "2k tokens (1.8k in, 202 out), $0.42 and some work with no cost given";
    assert_has(rig.graph("info", &[]).ok(), &[whole, "$0.42+", "$0.12"]);
    assert_has(rig.project().canopy(&["spec", "show", "FEAT-1"]).ok(), &[whole]);
    assert_has(rig.graph("log", &[]).ok(), &["(1k tokens, $0.12): fine"]);
    assert_has(
        rig.graph("report", &[]).ok(),
        &["| warm | 3 |", "| $0.42+ |", "| not given | not given |"],
    );
}

#[test]
fn an_earlier_run_is_read_whole_with_its_prompt_and_no_secret() {
    let secret = format!("sk-{}", "a1".repeat(12));
    let said = |text: &str| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    let call = json!({"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make"}});
    let result = json!({"type": "tool_result", "tool_use_id": "c", "is_error": true, "content": format!("bad key {secret}")});
    let records = [
        said("The first \u{1b}[31mwords"),
        json!({"type": "assistant", "message": {"content": [call]}}),
        json!({"type": "user", "message": {"content": [result]}}),
        json!({"type": "unknown", "bulk": "x".repeat(3 << 20)}),
        said("The last words"),
    ];
    let script =
        "cat ~/records; spend 5; canopy report pass --summary Done --finding 'note:a.rs:3: Odd'";
    let (rig, nodes) = (Rig::new(), [spending("write", script), check("test", "seq 40000")]);
    rig.world.write("records", &String::from_iter(records.map(|it| format!("{it}\n"))));
    rig.import(GRAPH, &nodes, &["write pass test"]);
    rig.launch(&format!("feat: the task\nUse {secret}."));
    rig.stops(0, "write:pass test:pass");
    let ids = Vec::from_iter(runs(&rig).iter().map(|run| run["id"].as_str().unwrap().to_owned()));

    let [written, tested] =
        [0, 1].map(|run| rig.world.canopy(&["graph", "transcript", &ids[run][..8]]).ok());

    assert!(rig.world.read("prompt-write-1").contains(&secret) && !written.contains(&secret));
    let story = "The first words\n▸ Bash make\n  ✗ bad key [redacted]\nThe last words\n";
    assert_has(
        written,
        &["write with warm", "Use [redacted].", story, "pass: Done\n- note:a.rs:3: Odd", "$0.05"],
    );
    assert_has(
        tested,
        &["── Command ──\nseq 40000\n", "──\n1\n2\n", "\n40000\n", "pass: exited with 0"],
    );
    let mut watcher = Socket::open(&rig.world);
    watcher.send(json!({"t": "run_watch", "run_id": ids[0]}));
    let mut kinds = Vec::new();
    while kinds.len() < 4 {
        let entries = watcher.next("run_output")["entries"].take();
        kinds.extend(entries.as_array().unwrap().iter().map(|entry| entry["kind"].clone()));
    }
    assert_eq!(kinds, ["text", "tool", "outcome", "text"]);
    assert_has(
        rig.world.canopy(&["graph", "transcript", "ghost"]).refused(),
        &["no run `ghost`", "graph runs"],
    );
}
