//! Ensembles, routes, waits and blockers in the graph view.

use canopy_protocol::graph::{
    Graph, GraphStatus, Halt, RunStatus, RunSummary, SpecStatus, Waiting, WatchRun,
};
use serde_json::{from_value, json};

use super::daemon::push;
use crate::tests::fixtures::{self, after, watching};
use crate::tests::rig::Rig;
use crate::update::Event;

/// Member 0 is none. Its id is its node and member.
fn run(
    node: &str,
    member: u32,
    status: &str,
    summary: &str,
    from: i64,
    to: Option<i64>,
) -> RunSummary {
    let platform = [None, Some("claude"), Some("codex"), Some("gemini")][member as usize];
    let fields = json!({
        "id": format!("{node}{member}"), "spec_id": "Rate limits", "node": node, "iteration": 1,
        "member": (member > 0).then_some(member), "status": status, "platform": platform,
        "summary": to.map(|_| summary), "started_at": after(from), "ended_at": to.map(after),
    });
    from_value(fields).unwrap()
}

/// A router has sent the spec to a panel, whose second member is still at work.
pub fn panel() -> Graph {
    let members = ["claude", "codex", "gemini"].map(|it| json!({"platform": it}));
    let nodes = [
        ("triage", "router", json!({"platform": "claude"})),
        ("quick", "agent", json!({"platform": "codex"})),
        ("panel", "ensemble", json!({"kind": "parallel", "members": members})),
        ("tests", "check", json!({"command": "cargo test"})),
        ("commit", "commit", json!({})),
    ];
    let edges = [
        ("triage", "route:easy", "quick"),
        ("triage", "route:hard", "panel"),
        ("quick", "pass", "tests"),
        ("panel", "pass", "tests"),
        ("panel", "error", "panel"),
        ("panel", "fail", "quick"),
        ("tests", "fail", "quick"),
        ("tests", "pass", "commit"),
    ];
    let mut graph = fixtures::graph();
    let nodes = (0..).zip(nodes).map(|(position, (name, kind, config))| {
        json!({"name": name, "kind": kind, "position": position, "config": config})
    });
    let edges =
        edges.map(|(from, on, to)| json!({"from_node": from, "to_node": to, "condition": on}));
    graph.document.nodes = from_value(nodes.collect()).unwrap();
    graph.document.edges = from_value(json!(edges)).unwrap();
    graph.state.current_node = Some("panel".into());
    graph.state.nodes = from_value(json!({"triage": "pass", "panel": "running"})).unwrap();
    graph.state.runs = vec![
        run("triage", 0, "pass", "hard", -25, Some(-20)),
        run("panel", 1, "pass", "", -20, Some(-12)),
        run("panel", 2, "running", "", -20, None),
        run("panel", 3, "fail", "the", -19, Some(-18)),
    ];
    graph
}

/// The second member has hit a limit, and the third was known to be out.
pub fn waiting() -> Graph {
    let mut graph = panel();
    let state = &mut graph.state;
    state.runs.splice(2.., [run("panel", 2, "error", "usage limit", -20, Some(-5))]);
    state.runs[2].halt = Some(Halt::Limit);
    state.nodes.insert("panel".into(), RunStatus::Waiting);
    let reason = "codex: usage limit; gemini: usage limit".into();
    state.waiting = Some(Waiting { reason, until: after(3600) });
    graph
}

pub fn blocked() -> Graph {
    let mut graph = panel();
    let state = &mut graph.state;
    state.runs[2] = run("panel", 2, "fail", "need the staging password", -20, Some(-5));
    state.runs[2].halt = Some(Halt::Blocked);
    state.nodes.remove("panel");
    (state.status, state.blocked) = (GraphStatus::Paused, true);
    state.blocker = Some("`panel` is blocked: need the staging password".into());
    state.specs[2].status = SpecStatus::Interrupted;
    graph
}

pub fn interrupted() -> Graph {
    let mut graph = blocked();
    (graph.state.blocked, graph.state.blocker) = (false, None);
    graph.state.runs[2] = run("panel", 2, "interrupted", "", -20, Some(-5));
    graph
}

pub fn summed_up() -> Graph {
    let mut graph = panel();
    let state = &mut graph.state;
    state.runs[2] = run("panel", 2, "pass", "The limiter is sound.", -20, Some(-5));
    state.runs[3].summary = Some("The connection is never returned.".into());
    state.runs.push(run("panel", 0, "pass", "2 of 3 members passed", -5, Some(-5)));
    state.nodes.insert("panel".into(), RunStatus::Pass);
    (state.status, state.current_node) = (GraphStatus::Paused, Some("tests".into()));
    graph
}

fn followed(rig: &Rig) -> String {
    rig.requests::<WatchRun>().pop().unwrap().run_id
}

#[test]
fn an_ensembles_time_runs_while_any_member_does() {
    let mut rig = watching(panel(), 160, 45);
    rig.find("panel ✓●✗  20s");
    rig.handle(Event::Clock(after(7)));
    rig.find("panel ✓●✗  27s");
}

#[test]
fn the_output_follows_a_live_member_unless_another_is_picked() {
    let mut rig = watching(panel(), 160, 45);
    assert_eq!(followed(&rig), "panel2");
    rig.press("]");
    assert_eq!(followed(&rig), "panel3");
    rig.press("[");
    push(&mut rig, summed_up());
    assert_eq!(followed(&rig), "panel0");
}

#[test]
fn a_blocked_graph_opens_on_the_run_that_reported_it() {
    let rig = watching(blocked(), 80, 24);
    assert_eq!(followed(&rig), "panel2");
    rig.find("Blocked: need the staging password");
}

#[test]
fn a_node_that_waits_for_an_answer_says_so() {
    let mut graph = super::daemon::in_one_lane(panel());
    graph.state.lanes[0].awaits_answer = true;
    watching(graph, 160, 45).find("panel waits for your answer in the inbox.");
}

#[test]
fn a_visit_with_no_run_yet_shows_nothing_of_the_one_before() {
    let mut again = waiting();
    again.state.runs = summed_up().state.runs;
    let mut next_spec = waiting();
    next_spec.state.current_spec_id = Some("Audit log".into());
    for graph in [again, next_spec] {
        watching(graph, 160, 45).find("│ panel of 3     │");
    }
}

#[test]
fn an_empty_summary_leaves_no_colon() {
    for (summary, said) in [("", "Passed. "), (" \n", "Passed. "), ("codex: ", "Passed: codex ")] {
        let mut graph = summed_up();
        graph.state.runs[4].summary = Some(summary.into());
        watching(graph, 80, 24).find(said);
    }
}

#[test]
fn a_large_ensemble_gives_up_its_name_for_its_glyphs() {
    let mut graph = panel();
    graph.document.nodes[2].config["members"] = vec![json!({"platform": "codex"}); 16].into();
    watching(graph, 160, 45).find("│ ✓●✗············· 20s │");
}
