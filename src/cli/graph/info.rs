//! A graph's state, for a person.

use anyhow::Result;
use canopy_protocol::graph::{
    Graph, GraphState, GraphStatus, Halt, Lane, RunSummary, SpecStatus, SpecSummary, Spend, Stage,
    as_count, as_duration,
};
use jiff::Timestamp;

use crate::cli::output;
use crate::graph::report::{as_progress, in_full};
use crate::id;
use crate::schedule::local;

pub fn status(status: GraphStatus, blocked: bool, waiting: bool) -> &'static str {
    match (blocked, waiting) {
        (true, _) => "blocked",
        (_, true) if status == GraphStatus::Running => "waiting",
        _ => status.as_str(),
    }
}

pub fn print(graph: &Graph) -> Result<()> {
    let GraphState { specs, runs, branch, blocker, waiting, pause_waiting_for, .. } = &graph.state;
    let asking = graph.state.lanes.iter().find(|lane| lane.awaits_answer);
    let is_waiting = waiting.is_some() || asking.is_some();
    let (name, status) =
        (&graph.document.name, status(graph.state.status, graph.state.blocked, is_waiting));
    let branch = branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default();
    output::line(&format!("{name} ({}): {status}{branch}", id::short(&graph.id)))?;
    print_spending(&graph.state)?;
    let waits = waiting.as_ref().map(|it| format!("Goes on at {}. {}", local(it.until), it.reason));
    let pauses = pause_waiting_for.as_ref().map(|node| format!("Pauses when `{node}` ends."));
    let asks = asking.and_then(|lane| lane.node.as_ref());
    let asks = asks.map(|node| format!("`{node}` waits for your answer; see `canopy inbox`."));
    [blocker, &waits, &asks, &pauses].into_iter().flatten().try_for_each(|it| output::line(it))?;
    super::standing::print_orders(graph)?;

    output::line("")?;
    let rows = specs.iter().map(|spec| {
        [
            spec.code.clone().unwrap_or_else(|| id::short(&spec.id).into()),
            spec.name.clone(),
            standing(&graph.state, spec).into(),
            format!("{:.7}", spec.commit.as_deref().unwrap_or_default()),
            if spec.spend.seconds > 0.0 { as_duration(spec.spend.seconds) } else { String::new() },
            tokens(&spec.spend),
            spec.spend.cost().unwrap_or_default(),
        ]
    });
    output::table(["spec", "name", "status", "commit", "time", "tokens", "cost"], rows)?;
    for spec in specs {
        let how = if spec.parked { "is parked" } else { "failed" };
        let why = spec.blocker.as_ref().map(|why| format!("\n\"{}\" {how}: {why}", spec.name));
        why.iter().try_for_each(|why| output::line(why))?;
    }
    print_lanes(&graph.state)?;
    super::standing::print_hooks(&graph.state.hooks)?;
    if runs.is_empty() {
        return Ok(());
    }
    output::line("")?;
    print_runs(runs, specs)
}

fn standing(state: &GraphState, spec: &SpecSummary) -> &'static str {
    let lane = state.lanes.iter().find(|lane| lane.spec_id.as_ref() == Some(&spec.id));
    let has_asked = |lane: &Lane| lane.runs.last().is_some_and(|it| it.halt == Some(Halt::Blocked));
    match (lane.map(|lane| lane.stage), spec.status) {
        _ if spec.parked => "parked",
        (Some(Stage::TakenOver), _) => "taken over",
        (_, SpecStatus::Interrupted) if lane.is_some_and(has_asked) => "blocked",
        (Some(Stage::Stopped), SpecStatus::Running) => "paused",
        (_, status) => status.as_str(),
    }
}

/// A single lane that works by itself shows in the runs alone.
fn print_lanes(GraphState { lanes, specs, .. }: &GraphState) -> Result<()> {
    let is_held = lanes.iter().any(|lane| lane.stage == Stage::TakenOver);
    if !is_held && (lanes.len() == 1 || lanes.iter().all(|lane| lane.stage == Stage::Idle)) {
        return Ok(());
    }
    let row = |lane: &Lane| {
        let spec = specs.iter().find(|spec| Some(&spec.id) == lane.spec_id.as_ref());
        let waits = lane.waiting.as_ref().map(|it| format!("waiting until {}", local(it.until)));
        let waits = waits.or(lane.awaits_answer.then(|| "waiting for an answer".into()));
        [
            lane.number.to_string(),
            spec.map(|spec| spec.name.clone()).unwrap_or_default(),
            lane.node.clone().unwrap_or_default(),
            waits.unwrap_or(lane.stage.as_str().replace('_', " ")),
        ]
    };
    output::line("")?;
    output::table(["lane", "spec", "node", "stage"], lanes.iter().map(row))
}

pub fn print_runs(runs: &[RunSummary], specs: &[SpecSummary]) -> Result<()> {
    let spec = |run: &RunSummary| {
        let id = run.spec_id.as_deref()?;
        let code = specs.iter().find(|spec| spec.id == id).and_then(|spec| spec.code.clone());
        code.or(Some(id::short(id).into()))
    };
    output::table(
        ["run", "spec", "node", "visit", "agent", "status", "time", "tokens", "cost", "summary"],
        runs.iter().map(|run| row(run, spec(run))),
    )
}

fn print_spending(state: &GraphState) -> Result<()> {
    let GraphState { spend, launch_spend, budget, .. } = state;
    if spend.seconds > 0.0 {
        output::line(&format!("Spent: {}", in_full(spend)))?;
    }
    as_progress(budget, launch_spend).map_or(Ok(()), |it| output::line(&format!("Budget: {it}")))
}

fn tokens(spend: &Spend) -> String {
    spend.tokens.map(|tokens| as_count(tokens.total())).unwrap_or_default()
}

fn row(run: &RunSummary, spec: Option<String>) -> [String; 10] {
    let lasted = run.ended_at.unwrap_or_else(Timestamp::now).duration_since(run.started_at);
    [
        id::short(&run.id).into(),
        spec.unwrap_or_default(),
        run.name(),
        run.iteration.to_string(),
        run.agent().unwrap_or_default(),
        if run.halt == Some(Halt::Blocked) { "blocked".into() } else { run.status.to_string() },
        as_duration(lasted.as_secs_f64()),
        tokens(&run.spend),
        run.spend.cost().unwrap_or_default(),
        format!("{:.100}", run.summary.as_deref().unwrap_or_default()),
    ]
}
