//! The environment that each graph was launched with. The keeper has it in memory, so that a
//! restart keeps it and no disk ever sees it.

use crate::process::{Environment, Processes};

const KEY: &str = "graph-environments";
/// Besides those of running graphs, for the hooks and take-overs of graphs that have stopped.
const MOST_KEPT: usize = 16;

/// The newest last.
fn all(processes: &Processes) -> Vec<(String, Environment)> {
    processes.recall(KEY).and_then(|kept| serde_json::from_str(&kept).ok()).unwrap_or_default()
}

pub fn recall(processes: &Processes, graph_id: &str) -> Option<Environment> {
    all(processes).into_iter().find(|(id, _)| id == graph_id).map(|(_, env)| env)
}

pub fn remember(
    processes: &Processes,
    graph_id: &str,
    env: Environment,
    is_running: impl Fn(&str) -> bool,
) {
    let mut kept = all(processes);
    kept.retain(|(id, _)| id != graph_id);
    let old = kept.len().saturating_sub(MOST_KEPT);
    kept.extract_if(..old, |(id, _)| !is_running(id)).for_each(drop);
    kept.push((graph_id.into(), env));
    processes.remember(KEY, serde_json::to_string(&kept).ok());
}
