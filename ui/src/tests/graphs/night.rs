//! A night's work on four lanes.

use canopy_protocol::Event as Pushed;
use canopy_protocol::graph::{
    Graph, GraphStatus, Lane, RunStatus, RunSummary, SpecStatus, Spend, Stage, Waiting,
};
use serde_json::{Value, from_value, json};

use super::daemon;
use crate::tests::fixtures::{self, after};
use crate::tests::rig::Rig;
use crate::update::Event;
use crate::{Options, Start};

const SPECS: [(&str, &str, &str); 12] = [
    ("FEAT-1", "Page the results", "completed"),
    ("FEAT-2", "Retry webhooks", "completed"),
    ("FIX-3", "Trim names on import", "completed"),
    ("FIX-4", "Keep the time zone", "failed"),
    ("DOCS-5", "Describe the tokens", "completed"),
    ("FEAT-6", "Rate limits", "running"),
    ("FEAT-7", "Audit log", "running"),
    ("FIX-8", "Close idle sockets", "running"),
    ("FEAT-9", "Export as CSV", "running"),
    ("FEAT-10", "Search by tag", "pending"),
    ("FIX-11", "Round prices once", "pending"),
    ("DOCS-12", "Write the changelog", "pending"),
];

fn spend(seconds: i64) -> Value {
    let tokens = json!({"input": seconds * 190, "output": seconds * 11});
    json!({"seconds": seconds, "tokens": tokens, "cost_usd": seconds as f64 / 1500.0})
}

/// Each takes its seconds, and the last ends now unless it is running. An id is as in `FIX-4/2`.
pub fn runs(spec: &str, steps: &[(&str, &str, i64)]) -> Vec<RunSummary> {
    let mut clock = -steps.iter().map(|step| step.2).sum::<i64>();
    let run = |(index, &(node, status, seconds)): (usize, &(&str, &str, i64))| {
        let (started, has_ended) = (after(clock), status != "running");
        clock += seconds;
        let platform = [("implement", "claude"), ("review", "codex")];
        let platform = platform.into_iter().find(|it| it.0 == node).map(|it| it.1);
        let run = json!({
            "id": format!("{spec}/{index}"), "spec_id": spec, "lane": 1, "node": node,
            "iteration": 1 + steps[..index].iter().filter(|step| step.0 == node).count(),
            "status": status, "platform": platform, "started_at": started,
            "ended_at": has_ended.then(|| after(clock)),
            "summary": (status == "fail").then_some("Summer time is still wrong."),
            "spend": if has_ended && platform.is_some() { spend(seconds) } else { json!({}) },
        });
        from_value(run).unwrap()
    };
    steps.iter().enumerate().map(run).collect()
}

pub fn lane(number: u32, spec: &str, steps: &[(&str, &str, i64)]) -> Lane {
    let runs = runs(spec, steps);
    Lane {
        number,
        stage: Stage::Working,
        spec_id: Some(spec.into()),
        node: runs.last().map(|run| run.node.clone()),
        nodes: runs.iter().map(|run| (run.node.clone(), run.status)).collect(),
        runs,
        ..Lane::default()
    }
}

/// One lane reviews after a bounce, one implements, one lands, and one waits for a limit.
pub fn lanes() -> Graph {
    let mut graph = fixtures::graph();
    graph.workdir = "/home/me/api".into();
    let state = &mut graph.state;
    let specs = (0..).zip(SPECS).map(|(index, (code, name, status))| {
        let has_ended = matches!(status, "completed" | "failed");
        json!({
            "id": code, "code": code, "name": name, "status": status, "attempts": 0,
            "commit": (status == "completed").then(|| format!("{index}f2a9c1d5e")),
            "parked": status == "failed",
            "blocker": (status == "failed").then_some("review failed 2 times: Summer time is still wrong."),
            "spend": if has_ended { spend(700 + 130 * index) } else { json!({}) },
        })
    });
    state.specs = from_value(specs.collect()).unwrap();
    state.spend = from_value(spend(4680)).unwrap();
    (state.launch_spend, state.budget.max_cost) = (state.spend, Some(10.0));
    let (implement, check) = (("implement", "pass", 250), ("check", "pass", 38));
    let bounced = [implement, ("check", "fail", 40), implement, check, ("review", "running", 75)];
    let landing =
        [implement, check, ("review", "pass", 90), ("commit", "pass", 1), ("check", "running", 12)];
    state.lanes = vec![
        lane(1, "FEAT-6", &bounced),
        lane(2, "FEAT-7", &[("implement", "running", 190)]),
        Lane { stage: Stage::Landing, ..lane(3, "FIX-8", &landing) },
        lane(4, "FEAT-9", &[implement, check]),
    ];
    let waits = &mut state.lanes[3];
    waits.waiting = Some(Waiting { reason: "codex: usage limit".into(), until: after(3600) });
    waits.node = Some("review".into());
    waits.nodes.insert("review".into(), RunStatus::Waiting);
    graph
}

pub fn taken_over() -> Graph {
    let mut graph = lanes();
    graph.state.lanes[0] = Lane {
        stage: Stage::TakenOver,
        session_id: Some("held".into()),
        ..lane(1, "FEAT-6", &[("implement", "interrupted", 250)])
    };
    graph
}

/// The specs that were in flight have landed, and so have the rest if the graph has finished.
fn at_rest(status: GraphStatus) -> Graph {
    let mut graph = lanes();
    let state = &mut graph.state;
    state.status = status;
    state.lanes = (1..=4).map(|number| Lane { number, ..Lane::default() }).collect();
    let passed = [("implement", 250), ("check", 38), ("review", 75), ("commit", 1)];
    state.lanes[0].runs = runs("FEAT-6", &passed.map(|(node, seconds)| (node, "pass", seconds)));
    for spec in state.specs.iter_mut().skip(5) {
        if spec.status == SpecStatus::Running || status == GraphStatus::Failed {
            (spec.status, spec.commit) = (SpecStatus::Completed, Some("9d04c7e1aa".into()));
            spec.spend = from_value(spend(610)).unwrap();
        }
    }
    state.spend = state.specs.iter().map(|spec| spec.spend).fold(Spend::default(), Spend::plus);
    graph
}

pub fn budget_reached() -> Graph {
    let mut graph = at_rest(GraphStatus::Paused);
    let state = &mut graph.state;
    (state.blocked, state.launch_spend, state.budget.max_cost) = (true, state.spend, Some(4.5));
    state.blocker = Some("The budget of $4.50 is reached, with $4.83 spent.".into());
    graph
}

/// A graph with a parked spec ends as failed.
pub fn morning() -> Graph {
    let mut graph = at_rest(GraphStatus::Failed);
    graph.state.blocker = Some("11 of 12 specs completed on canopy/nightly, and 1 failed.".into());
    graph
}

pub fn draft() -> Graph {
    let mut graph = lanes();
    let state = &mut graph.state;
    (state.status, state.branch) = (GraphStatus::Draft, None);
    (state.spend, state.launch_spend, state.budget) = Default::default();
    (state.specs, state.lanes) = (state.specs.split_off(9), vec![Lane::default()]);
    graph
}

pub fn watching(graph: Graph, cols: u16, rows: u16) -> Rig {
    let start = Start::Graph { id: graph.id.clone(), notes: Vec::new() };
    let mut rig = Rig::new(Options { start, ..fixtures::options() }, cols, rows);
    let round = [("implement", "pass", 300), ("check", "pass", 40), ("review", "fail", 95)];
    daemon::play(&mut rig, &graph, runs("FIX-4", &[round, round].concat()));
    rig.graph = Some(graph);
    rig.handle(Event::Connected);
    let entries = json!([
        {"kind": "tool", "name": "read", "detail": "src/limit.rs", "call": "a"},
        {"kind": "tool", "name": "shell", "detail": "cargo test limit", "call": "b"},
        {"kind": "outcome", "call": "b", "failed": true, "text": "test window ... FAILED"},
        {"kind": "outcome", "call": "a", "failed": false, "text": "pub struct Window {"},
        {"kind": "text", "text": "The window test fails at the boundary, so I am reading how the counter is reset."},
    ]);
    rig.push(Pushed::RunOutput {
        run_id: "FEAT-6/4".into(),
        entries: from_value(entries).unwrap(),
    });
    rig
}
