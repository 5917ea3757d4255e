//! Each template, run through its way back as well as its way on.

use serde_json::json;

use super::{Rig, assert_has};
use crate::support::wait_until;

const FAILS_ONCE: &str = "if mkdir ~/failed; then fail 'not yet'; else pass; fi";

/// `cases` are those of a shell's `case` over `node:prompt`. Any other node passes, and one that
/// implements does some work first.
fn made(template: &str, agents: &str, cases: &[(&str, &str)]) -> Rig {
    let rig = Rig::new();
    let cases = cases.iter().map(|(pattern, script)| format!("{pattern}*) {script};;\n"));
    let harness = format!(
        r#"prompt=$(cat)
        printf '%s\n' "$prompt" >> ~/prompts-"$CANOPY_NODE_NAME"
        pass() {{ canopy report pass --summary "${{1:-fine}}"; }}
        fail() {{ canopy report fail --summary "$1"; }}
        case $prompt in *'Implement this task'*) echo $CANOPY_NODE_RUN_ID >> work;; esac
        case $CANOPY_NODE_NAME:$prompt in {} *) pass;; esac"#,
        String::from_iter(cases)
    );
    rig.world.add_script("harness", &harness);
    let flags = ["--template", template, "--agent", agents, "--check", "test -s work"];
    rig.project().canopy(&[&["graph", "new", "tasks"], &flags[..]].concat()).ok();
    rig
}

#[track_caller]
fn completes(rig: &Rig, runs: &str) {
    rig.launch("feat: the task");
    rig.graph("wait", &[]).ok();
    // Members end in any order, so only their ensemble's result is compared.
    let state = rig.state();
    let seen = state["runs"].as_array().unwrap().iter().filter(|run| run["member"].is_null());
    let seen: Vec<_> = seen.map(|run| format!("{}:{}", run["node"], run["status"])).collect();
    assert_eq!(seen.join(" ").replace('"', ""), runs);
    assert_eq!(rig.project().subjects("HEAD~..HEAD"), ["feat: the task"]);
}

#[test]
fn the_nine_are_listed_and_a_new_graph_takes_the_project_s_choices() {
    let rig = Rig::new();
    assert_eq!(
        rig.world.canopy(&["graph", "templates", "--json"]).json().as_array().unwrap().len(),
        9
    );
    let new = |flags: &[&str]| rig.project().canopy(&[&["graph", "new", "tasks"], flags].concat());
    assert_has(new(&[]).refused(), &["found no test command"]);
    assert_has(new(&["--template", "best"]).refused(), &["use one of gated-implement"]);
    rig.project().commit(&[("Makefile", "test:\n"), (".canopy/project.toml", "agent = 'script'")]);
    new(&["--reviewer", "counting"]).ok();
    let toml = rig.graph("export", &["--format", "toml"]).ok();
    assert_has(
        toml,
        &[
            "[nodes.implement]\nagent = \"script\"",
            "command = \"make test\"",
            "agent = \"counting\"",
        ],
    );
}

#[test]
fn gated_implement() {
    let rig = made("gated-implement", "script", &[("review", FAILS_ONCE)]);
    completes(
        &rig,
        "implement:pass check:pass review:fail implement:pass check:pass review:pass commit:pass",
    );
}

#[test]
fn cross_platform_check() {
    let rig = made("cross-platform-check", "script", &[("crosscheck", FAILS_ONCE)]);
    completes(
        &rig,
        "implement:pass crosscheck:fail implement:pass crosscheck:pass finish:pass commit:pass",
    );
}

#[test]
fn resilience_branch() {
    let rig = made("resilience-branch", "script", &[("implement", FAILS_ONCE)]);
    completes(
        &rig,
        "implement:fail resilience:pass implement:pass check:pass review:pass commit:pass",
    );
    assert_has(rig.world.read("prompts-resilience"), &["not yet"]);
}

#[test]
fn draft_ensemble() {
    let draft = "if mkdir ~/failed; then fail 'no idea'; else pass 'Use a trie'; fi";
    let rig = made("draft-ensemble", "script", &[("drafters", draft)]);
    completes(&rig, "drafters:pass implement:pass check:pass review:pass commit:pass");
    assert_has(rig.world.read("prompts-implement"), &["Use a trie"]);
}

#[test]
fn router_by_complexity() {
    let cases = [("triage", "echo simple"), ("cheap", "rm work; pass")];
    let rig = made("router-by-complexity", "script,counting", &cases);
    completes(
        &rig,
        "triage:pass cheap:pass check:fail expensive:pass check:pass review:pass commit:pass",
    );
}

#[test]
fn free_tier_cascade() {
    let rig = made("free-tier-cascade", "script,counting", &[("implement", "fail no")]);
    completes(&rig, "implement:fail fallback:pass check:pass review:pass commit:pass");
}

#[test]
fn specialist_panel() {
    let rig = made("specialist-panel", "script", &[("panel*'Review the security'", FAILS_ONCE)]);
    completes(
        &rig,
        "implement:pass check:pass panel:fail implement:pass check:pass panel:pass commit:pass",
    );
    assert_has(rig.world.read("prompts-implement"), &["not yet"]);
}

#[test]
fn event_intake() {
    let intake = "mkdir ~/taken && canopy spec create --name 'fix: the report' --description Mend --queue tasks; pass";
    let rig = made("event-intake", "script", &[("intake", intake)]);
    rig.world.write(".canopy/inbox/tasks/report.json", "{}");
    wait_until("a commit for the report", || rig.project().subjects("HEAD").len() == 2);
    rig.graph("wait", &[]).ok();
    assert_has(rig.world.read("prompts-intake"), &["inbox/tasks/report.json"]);
    assert_eq!(rig.project().subjects("HEAD~..HEAD"), ["fix: the report"]);
}

#[test]
fn adversarial_pair() {
    let rig = made("adversarial-pair", "script", &[("adversary", FAILS_ONCE)]);
    completes(
        &rig,
        "implement:pass check:pass adversary:fail implement:pass check:pass adversary:pass review:pass commit:pass",
    );
}

#[test]
fn a_report_that_intake_turns_down_ends_quietly() {
    let rig = made("event-intake", "script", &[("intake", "touch ~/seen; fail 'A duplicate'")]);
    rig.world.write(".canopy/inbox/tasks/report.json", "{}");
    wait_until("the intake", || rig.world.path("seen").exists());
    rig.stops(0, "intake:fail dismiss:pass");
}

#[test]
fn a_template_s_dead_ends_are_not_warned_of_until_it_is_rewired() {
    let rig = made("gated-implement", "script", &[("review", "pass")]);
    let warnings = || {
        let document = rig.graph("export", &[]).ok();
        let audit = rig.must("graph_audit_node_configs", json!({}))["problems"].take();
        [rig.must("graph_validate", json!({"document": document}))["warnings"].take(), audit]
    };
    assert_eq!(warnings(), [json!([]), json!([])]);
    rig.must("graph_delete_edge", json!({"from_node": "check", "condition": "fail"}));
    warnings().iter().for_each(|it| assert_has(it, &["`check` has a pass edge but no fail edge"]));
}

#[test]
fn a_new_graph_takes_the_flags_of_run() {
    let rig = Rig::configured(
        "[[clis]]\nname = 'bold'\nbinary = 'harness'\nprompt_via_stdin = true\nyolo_flag = '--anything'",
    );
    rig.world.write("script-implement", "echo \"$@\" > ~/arguments; touch work; pass");
    rig.world.write("script-review", "pass");
    let line = "graph new tasks --yolo --agent bold --reviewer bold --reviewer bold --check true";
    rig.project().canopy(&Vec::from_iter(line.split(' '))).ok();
    completes(&rig, "implement:pass check:pass review:pass commit:pass");
    assert_has(rig.world.read("arguments"), &["--anything"]);
}

#[test]
fn a_new_graph_keeps_its_lanes_and_budget_for_launches_that_give_none() {
    let rig = Rig::new();
    rig.project().commit(&[(".canopy/project.toml", "max_cost = 1\nmax_tokens = '7k'")]);
    rig.world.write("script-implement", "echo $N > work-$N; pass");
    rig.world.write("script-review", "pass");
    let new = |flags: &[&str]| {
        let usual = ["graph", "new", "tasks", "--agent", "script", "--check", "true"];
        rig.project().canopy(&[&usual, flags].concat())
    };
    assert_has(new(&["--lanes", "0"]).refused(), &["lanes, not 0"]);
    assert_has(new(&["--until", "whenever"]).refused(), &["is not a deadline"]);
    new(&["--lanes", "2", "--max-cost", "5"]).ok();
    let launch = |flags: &[&str]| {
        rig.graph("run", &[&["--idea", "Do it", "--wait"], flags].concat()).ok();
        let state = rig.state();
        let (lanes, budget) = (state["lanes"].as_array().unwrap().len(), &state["budget"]);
        json!([lanes, state["branch"].is_string(), budget["max_cost"], budget["max_tokens"]])
    };
    assert_eq!(launch(&[]), json!([2, true, 5.0, 7000]));
    assert_eq!(launch(&["--lanes", "1", "--max-cost", "9"]), json!([1, false, 9.0, 7000]));
}
