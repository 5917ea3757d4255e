//! What the daemon would answer about a graph.

use canopy_protocol::backlog::{ListQueues, Queues};
use canopy_protocol::graph::{
    ContinueGraph, Controlled, GetRun, Graph, GraphReport, GraphStatus, Lane, ListRuns, PauseGraph,
    Report, ReportOnGraph, ResetGraph, RetrySpec, RunGraph, RunSummary, Runs, SpecStatus, Stage,
};
use canopy_protocol::run::{Land, Landed};
use canopy_protocol::sandbox::{GetSandbox, Sandbox};
use canopy_protocol::takeover::HandBack;
use canopy_protocol::{Error, Event as Pushed};
use serde_json::{from_value, json};

use crate::tests::fixtures::{self, after};
use crate::tests::rig::Rig;

/// Gives a graph that has no lanes the one that its state tells of.
pub fn in_one_lane(mut graph: Graph) -> Graph {
    let state = &mut graph.state;
    let stage = match state.status {
        _ if state.current_spec_id.is_none() => Stage::Idle,
        GraphStatus::Running => Stage::Working,
        _ => Stage::Stopped,
    };
    let lane = Lane {
        number: 1,
        stage,
        spec_id: state.current_spec_id.clone(),
        node: state.current_node.clone(),
        nodes: state.nodes.clone(),
        waiting: state.waiting.clone(),
        awaits_answer: false,
        session_id: None,
        runs: state.runs.clone(),
    };
    state.lanes.extend(state.lanes.is_empty().then_some(lane));
    graph
}

/// `earlier` are the runs that are in no lane, oldest first.
pub fn play(rig: &mut Rig, graph: &Graph, earlier: Vec<RunSummary>) {
    let in_lanes = graph.state.lanes.iter().flat_map(|lane| lane.runs.clone());
    let runs: Vec<_> = earlier.into_iter().chain(in_lanes).collect();
    let (known, report) = (runs.clone(), report(graph));
    rig.on(move |ask: ListRuns| {
        let of_spec = runs.iter().rev().filter(|run| run.spec_id == ask.spec_id).cloned();
        let page = of_spec.skip(ask.offset.unwrap() as usize).take(ask.limit.unwrap() as usize);
        Ok(Runs { runs: page.collect() })
    });
    rig.on(move |GetRun { run_id }| {
        let run = known.iter().find(|run| run.id == run_id).unwrap_or(&known[0]);
        let findings = json!([
            {"severity": "blocker", "file": "src/zone.rs", "line": 41, "text": "The offset is read once, so a change of the clocks is missed."},
            {"severity": "note", "text": "The new test has no name that says what it shows."},
        ]);
        let is_refusal = run.node == "review" && run.status.as_str() == "fail";
        let detail = json!({
            "run": run, "output": null,
            "prompt": run.platform.as_ref().map(|_| format!("You are the `{}` step.\n\n# Task\n\nDo what the spec says.", run.node)),
            "findings": if is_refusal { findings } else { json!([]) },
        });
        Ok(from_value(detail).unwrap())
    });
    rig.on(move |_: ReportOnGraph| {
        Ok(GraphReport { markdown: String::new(), report: report.clone() })
    });
    rig.on(|_: ListQueues| {
        let queues = json!([{"id": "q", "name": "bugs", "done": 0, "total": 4}]);
        Ok(Queues { queues: from_value(queues).unwrap() })
    });
    rig.on(|_: Land| {
        Ok(Landed { branch: "canopy/nightly".into(), into: "main".into(), commits: 11 })
    });
    let commits = graph.state.specs.iter().filter(|spec| spec.commit.is_some()).count();
    rig.on(move |_: GetSandbox| Ok(sandbox(commits)));
    rig.on(|_: RunGraph| taken());
    rig.on(|_: PauseGraph| taken());
    rig.on(|_: ContinueGraph| taken());
    rig.on(|_: RetrySpec| taken());
    rig.on(|_: ResetGraph| taken());
    rig.on(|_: HandBack| taken());
}

pub fn sandbox(commits: usize) -> Sandbox {
    let sandbox = json!({
        "id": "box", "status": "kept", "name": "nightly", "workdir": "/home/me/api",
        "worktrees": [], "branch": "canopy/nightly", "lands_on": "main", "commits": commits,
        "newest": [], "unique_commits": commits, "uncommitted": [], "created_at": after(0),
    });
    from_value(sandbox).unwrap()
}

fn taken() -> Result<Controlled, Error> {
    Ok(from_value(json!({"graph_id": "g", "status": "running", "pause_pending": false})).unwrap())
}

pub fn push(rig: &mut Rig, graph: Graph) {
    let graph = in_one_lane(graph);
    rig.graph = Some(graph.clone());
    rig.push(Pushed::GraphChanged { item: fixtures::summary(&graph) });
    rig.push(Pushed::GraphState { id: graph.id, state: graph.state });
}

pub fn report(graph: &Graph) -> Report {
    let state = &graph.state;
    let with = |status| {
        let specs = state.specs.iter().filter(move |spec| spec.status == status);
        Vec::from_iter(specs.map(|spec| {
            json!({
                "id": spec.id, "code": spec.code, "name": spec.name, "commit": spec.commit,
                "spend": spec.spend, "why": spec.blocker,
                "work": spec.parked.then(|| format!("refs/canopy/parked/{}", spec.id)),
                "conflicts": u32::from(spec.id == "FEAT-2"), "conflicted_files": ["src/api.rs"],
            })
        }))
    };
    let spent = state.spend.cost_usd.is_some();
    let limits = json!([{
        "agent": "claude", "reason": "You've hit your usage limit", "runs": 2,
        "first_at": after(-5400), "until": after(-1800), "taken_up_by": ["codex"],
    }]);
    let agents = json!([{"agent": "claude", "runs": 21, "spend": state.spend}]);
    let report = json!({
        "graph_id": graph.id, "name": graph.document.name, "status": state.status,
        "branch": state.branch, "wall_seconds": state.spend.seconds / 3.0, "spend": state.spend,
        "landed": with(SpecStatus::Completed), "parked": with(SpecStatus::Failed),
        "remaining": with(SpecStatus::Pending),
        "limits": if spent { limits } else { json!([]) },
        "agents": if spent { agents } else { json!([]) },
    });
    from_value(report).unwrap()
}
