//! Nodes and hooks that wait for a person, with their clocks stopped.

mod real_agents;

use std::time::{Duration, Instant};

use super::*;
use crate::permissions::{PROMPT, answer, await_item, await_items, detail};

const ASKING: &str = "
[[clis]]
name = 'asking'
binary = 'harness'
prompt_via_stdin = true
output = 'claude'
asking = {}
";
const ASK: &str = "canopy permit claude < ~/prompt > ~/reply$M";
const TIMEOUT: Duration = Duration::from_secs(6);

fn minutes(time: Duration) -> f64 {
    time.as_secs_f64() / 60.0
}

fn asking(node: Value) -> Value {
    with(with(node, "approvals", "ask"), "timeout_minutes", minutes(TIMEOUT))
}

fn rig() -> Rig {
    let rig = Rig::configured(&format!("{CONFIG}{ASKING}"));
    rig.world.write("prompt", PROMPT);
    rig
}

impl Rig {
    /// Lets more than `timeout` pass, with a crash of the daemon at its end.
    fn outlast(&self, timeout: Duration) {
        let began = Instant::now();
        wait_until("the timeout's end", || began.elapsed() > timeout);
        self.crash();
    }

    fn await_asking(&self) {
        wait_until("the node's wait", || self.state()["lanes"][0]["awaits_answer"] == true);
    }
}

#[test]
fn a_nodes_timeout_and_silence_stand_still_while_it_waits() {
    let rig = rig();
    rig.world.canopy(&["config", "set", "graphs.silence_seconds", "4"]).ok();
    let node = with(agent("a", &format!("{ASK}; pass")), "platform", "asking");
    rig.import(GRAPH, &[asking(node)], &[]);
    rig.launch("The task");
    let item = await_item(&rig.world, "permission");
    assert_eq!((&item["asker"], detail(&item, "folder")), (&json!("node a of tasks"), "/srv"));
    rig.await_asking();
    rig.outlast(TIMEOUT);
    assert_has(rig.graph("info", &[]).ok(), &[": waiting", "`a` waits for your answer"]);
    answer(&rig.world, &item, &["allow"]).ok();
    rig.stops(0, "a:pass");
    assert_has(rig.world.read("reply"), &[r#""behavior":"allow""#]);
    assert_eq!(rig.graph("log", &["--kind", "node_asked"]).ok().lines().count(), 1);
}

#[test]
fn only_the_member_that_waits_is_spared_and_its_clock_runs_on_after_the_answer() {
    let rig = rig();
    let script = format!("test $M = 1 && {ASK}; hold");
    rig.import(GRAPH, &[asking(ensemble("a", "parallel", &["asking"; 2], &script))], &[]);
    rig.launch("The task");
    let item = await_item(&rig.world, "permission");
    wait_until("the other's timeout", || rig.state()["runs"][1]["halt"] == "timeout");
    assert_eq!(rig.state()["runs"][0]["status"], "running");
    answer(&rig.world, &item, &["deny"]).ok();
    wait_until("the wait's end", || rig.state()["lanes"][0]["awaits_answer"] == false);
    rig.crash();
    wait_until("its own timeout", || rig.state()["runs"][0]["halt"] == "timeout");
}

#[test]
fn a_hooks_timeout_stands_still_while_the_gate_holds_its_call() {
    let rig = rig();
    rig.world.canopy(&["autonomy", "ask"]).ok();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    let command = "until canopy queue create oaks; do sleep 0.1; done; touch ~/went-on; sleep 100";
    let hook = json!({"command": command, "timeout_minutes": minutes(TIMEOUT)});
    rig.must("graph_update", json!({"graph_id": GRAPH, "hooks": {"on_completed": [hook]}}));
    rig.launch("The task");
    let item = await_item(&rig.world, "consent");
    rig.outlast(TIMEOUT);
    answer(&rig.world, &item, &["allow"]).ok();
    wait_until("the hook goes on", || rig.world.path("went-on").exists());
    wait_until("its timeout", || {
        rig.graph("log", &["--kind", "hook_fired"]).ok().contains("timed out")
    });
}

#[test]
fn an_interrupted_nodes_prompt_is_withdrawn() {
    let rig = rig();
    rig.import(GRAPH, &[asking(with(agent("a", ASK), "platform", "asking"))], &[]);
    rig.launch("The task");
    rig.await_asking();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "a:interrupted");
    await_items(&rig.world, &[]);
    assert_eq!(rig.state()["lanes"][0]["awaits_answer"], false);
}

#[test]
fn a_node_asks_only_if_it_has_opted_in_and_its_harness_can() {
    let mut rig = rig();
    // As in a run that is started from a pane.
    rig.world.env.insert("CANOPY_ASKER".into(), rig.world.session("pane", "sleep 100"));
    rig.import(GRAPH, &[with(agent("a", &format!("{ASK}; pass")), "platform", "asking")], &[]);
    rig.graph("run", &["--idea", "The task"]).ok();
    rig.stops(0, "a:pass");
    assert_eq!(rig.world.read("reply"), "");

    let node =
        json!({"name": "a", "kind": "agent", "config": {"platform": "codex", "approvals": "ask"}});
    let document = json!({"format_version": 100, "name": "other", "nodes": [node], "edges": []});
    rig.world.write("other.json", &document.to_string());
    let said = rig.world.canopy(&["graph", "validate", "other.json"]);
    assert_eq!(said.code, 1);
    assert_has(said.stdout + &said.stderr, &["approvals", "Codex cannot bring its prompts"]);
    let config = json!({"platform": "gemini", "approvals": "grant_or_ask"});
    let edit =
        json!({"t": "graph_update_node", "graph_id": GRAPH, "node_id": "a", "config": config});
    assert_has(rig.call(edit), &["Gemini CLI cannot bring its prompts"]);
}

#[test]
fn a_node_that_asks_has_no_grants_and_nor_has_its_take_over() {
    let flags = "take_over = true\nunattended_args = '--granted'\nasking.args = '--asking'";
    let rig = Rig::configured(&format!("{CONFIG}{}", ASKING.replace("asking = {}", flags)));
    let script = r#"echo "with $*." >> ~/flags; test "$CANOPY_TAKEN_OVER" && exec cat
        canopy report blocked --summary stuck"#;
    rig.world.add_script("harness", script);
    rig.import(GRAPH, &[asking(with(agent("a", ""), "platform", "asking"))], &[]);
    rig.launch("The task");
    assert_eq!(rig.graph("wait", &[]).code, 4);
    assert_eq!(rig.world.read("flags"), "with --asking.\n");
    rig.graph("take-over", &[]).ok();
    wait_until("the take-over", || rig.world.read("flags").lines().count() > 1);
    assert!(!rig.world.read("flags").contains("--granted"));
}
