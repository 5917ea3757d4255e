//! What a graph's log says of its budget: the figures, and whose spending they cannot see.

use anyhow::Result;
use canopy_protocol::graph::{LogKind, as_count, as_dollars};
use rusqlite::Connection;

use crate::config::Settings;
use crate::graph::admission;
use crate::graph::store::graphs::{self, Record};
use crate::graph::store::log::{self, Line};
use crate::harness::Harnesses;
use crate::schedule::local;

/// Logs one entry with a sentence on each line, unless there is nothing to say.
pub fn say(
    db: &Connection,
    graph: &Record,
    settings: &Settings,
    opening: Option<String>,
) -> Result<()> {
    let budget = graph.course.budget.unwrap_or_default();
    let limits = [
        budget.max_cost.map(|most| format!("{} is spent", as_dollars(most))),
        budget.max_tokens.map(|most| format!("{} tokens are spent", as_count(most))),
        budget.until.map(|until| format!("it is {}", local(until))),
    ];
    let limits = limits.into_iter().flatten().reduce(|all, next| format!("{all}, or {next}"));
    let mut lines = Vec::from_iter(opening);
    if let Some(limits) = limits {
        lines.push(format!("No new work starts once {limits}."));
        let harnesses = Harnesses::load(&settings.clis)?;
        for name in admission::platforms(db, graph)? {
            let Ok(profile) = harnesses.get(&name) else { continue };
            let cost = budget.max_cost.filter(|_| !profile.gives_cost()).map(|_| unpriced(&name));
            let tokens = (budget.max_tokens.filter(|_| !profile.gives_tokens())).map(|_| {
                format!("{name} reports no tokens, so --max-tokens does not count its work.")
            });
            lines.extend(cost.into_iter().chain(tokens).map(|it| format!("warning: {it}")));
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    log::append(db, &graph.id, Line::new(LogKind::BudgetSet, lines.join("\n")))
}

/// The sentences of the latest launch's last such entry.
pub fn said(db: &Connection, graph_id: &str) -> Result<Vec<String>> {
    let last =
        log::of_latest_launch(db, graph_id, &[LogKind::BudgetSet])?.pop().unwrap_or_default();
    Ok(last.lines().map(String::from).collect())
}

/// Only a run shows that a harness has no price for its model. Each launch is warned once.
pub fn note_unpriced(db: &Connection, graph_id: &str, platform: &str) -> Result<()> {
    if graphs::get(db, graph_id)?.course.budget.is_none_or(|budget| budget.max_cost.is_none()) {
        return Ok(());
    }
    let warning = unpriced(platform);
    let earlier = log::of_latest_launch(db, graph_id, &[LogKind::BudgetSet, LogKind::Warning])?;
    let mut lines = earlier.iter().flat_map(|message| message.lines());
    if lines.any(|line| line.trim_start_matches("warning: ") == warning) {
        return Ok(());
    }
    log::append(db, graph_id, Line::new(LogKind::Warning, warning))
}

fn unpriced(platform: &str) -> String {
    format!("{platform} reports no cost, so --max-cost does not count its work.")
}
