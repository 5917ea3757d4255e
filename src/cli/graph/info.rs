//! A graph's state, for a person.

use anyhow::Result;
use canopy_protocol::graph::{Graph, GraphState, GraphStatus, RunSummary, Tokens};
use jiff::Timestamp;

use crate::cli::output;
use crate::graph::as_duration;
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
    let (name, status) =
        (&graph.document.name, status(graph.state.status, graph.state.blocked, waiting.is_some()));
    let branch = branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default();
    output::line(&format!("{name} ({}): {status}{branch}", id::short(&graph.id)))?;
    let spent = specs.iter().filter_map(|spec| spec.tokens).reduce(Tokens::plus);
    if spent.is_some() {
        output::line(&format!("Tokens: {}", tokens(spent)))?;
    }
    let waits = waiting.as_ref().map(|it| format!("Goes on at {}. {}", local(it.until), it.reason));
    let pauses = pause_waiting_for.as_ref().map(|node| format!("Pauses when `{node}` ends."));
    blocker.iter().chain(&waits).chain(&pauses).try_for_each(|line| output::line(line))?;
    super::standing::print_orders(graph)?;

    output::line("")?;
    let rows = specs.iter().map(|spec| {
        [
            spec.code.clone().unwrap_or_else(|| id::short(&spec.id).into()),
            spec.name.clone(),
            spec.status.to_string(),
            format!("{:.7}", spec.commit.as_deref().unwrap_or_default()),
            tokens(spec.tokens),
        ]
    });
    output::table(["spec", "name", "status", "commit", "tokens"], rows)?;
    for spec in specs {
        let why = spec.blocker.as_ref().map(|why| format!("\n\"{}\" failed: {why}", spec.name));
        why.iter().try_for_each(|why| output::line(why))?;
    }
    super::standing::print_hooks(&graph.state.hooks)?;
    if runs.is_empty() {
        return Ok(());
    }
    output::line("")?;
    output::table(
        ["run", "node", "visit", "agent", "status", "time", "tokens", "summary"],
        runs.iter().map(row),
    )
}

fn tokens(spent: Option<Tokens>) -> String {
    spent.map(|Tokens { input, output }| format!("{input} in, {output} out")).unwrap_or_default()
}

fn row(run: &RunSummary) -> [String; 8] {
    let lasted = run.ended_at.unwrap_or_else(Timestamp::now).duration_since(run.started_at);
    [
        id::short(&run.id).into(),
        run.name(),
        run.iteration.to_string(),
        Vec::from_iter(run.platform.iter().chain(&run.model).cloned()).join("/"),
        run.status.to_string(),
        as_duration(lasted.as_secs_f64()),
        tokens(run.tokens),
        format!("{:.100}", run.summary.as_deref().unwrap_or_default()),
    ]
}
