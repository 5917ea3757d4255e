//! The git note on a landed commit: who did the work, and what it passed.

use anstream::adapter::strip_str;
use anyhow::Result;
use canopy_protocol::graph::{Halt, RunDetail, RunStatus, RunSummary};
use rusqlite::Connection;

use super::shape::{Node, Shape};
use super::store::{graphs, runs, spend};
use crate::backlog::spec;
use crate::id;
use crate::redact::redact;
use crate::text::printable;
use crate::wording::counted;

const LINE_CHARS: usize = 500;
const FINDINGS_LISTED: usize = 10;

/// Lines of `Key: value`. They come from stored runs alone, so the note is the same each time.
pub fn note(db: &Connection, graph_id: &str, spec_id: &str) -> Result<String> {
    let (graph, spec) = (graphs::get(db, graph_id)?, spec::get(db, spec_id)?);
    let (shape, runs) = (graph.shape_for(spec_id)?, runs::of_spec(db, graph_id, spec_id)?);
    let title = Vec::from_iter(spec.code.into_iter().chain([spec.name])).join(" ");
    let mut lines = vec![
        format!("Spec: {title}"),
        format!("Graph: {} ({})", graph.name(), id::short(graph_id)),
    ];
    lines.extend(agents(runs.iter().map(|(detail, _)| &detail.run)));
    lines.extend(runs.iter().filter(|(detail, _)| is_by_hand(detail)).map(|(detail, _)| {
        format!("Handed back: {} by a person{}", result(&detail.run), words(&detail.run))
    }));
    let path = last_results(&shape, &runs);
    for (index, (RunDetail { run, output, findings, .. }, at_landing)) in path.iter().enumerate() {
        let earlier = Vec::from_iter(path[..index].iter().map(|(it, _)| it.run.node.as_str()));
        let sends_back = |to: &&str| {
            let edges = graph.definition.edges_for(spec_id).iter();
            edges.filter(|it| it.from_node == run.node && it.to_node == *to).count() > 0
        };
        match shape.node(&run.node) {
            Some(Node::Check(_)) => {
                let when = if *at_landing { " again on the branch's tip" } else { "" };
                let command = output["command"].as_str().map(|it| format!(": {it}"));
                lines.push(format!("Check: {}{when}{}", result(run), command.unwrap_or_default()));
            }
            // A reviewer is an agent that may not edit, or that can send the work back.
            Some(node)
                if node.is_read_only()
                    || node.agent().is_some() && earlier.iter().any(sends_back) =>
            {
                let by = run.agent().map(|agent| format!(" by {agent}")).unwrap_or_default();
                lines.push(format!("Review: {}{by}{}", result(run), words(run)));
                let findings =
                    findings.iter().filter(|_| run.member.is_none()).take(FINDINGS_LISTED);
                lines.extend(findings.map(|finding| format!("Finding: {finding}")));
            }
            _ => {}
        }
    }
    lines.push(format!("Spent: {}", spend::of_account(db, graph_id, spec_id)?));
    let plain = |line: &String| {
        Vec::from_iter(printable(&redact(&strip_str(line).to_string())).split_whitespace())
            .join(" ")
    };
    Ok(lines
        .iter()
        .map(|line| format!("{}\n", format!("{:.LINE_CHARS$}", plain(line)).trim_end()))
        .collect())
}

/// A line for each agent at each node, in the order in which they began.
fn agents<'a>(runs: impl Iterator<Item = &'a RunSummary>) -> Vec<String> {
    let mut counts = Vec::<(String, usize, usize)>::new();
    for run in runs.filter(|run| run.spend.seconds > 0.0) {
        let Some(who) = run.agent().map(|agent| format!("{agent} at {}", run.node)) else {
            continue;
        };
        let limited = usize::from(run.halt == Some(Halt::Limit));
        match counts.iter_mut().find(|(known, ..)| *known == who) {
            Some((_, count, limits)) => (*count, *limits) = (*count + 1, *limits + limited),
            None => counts.push((who, 1, limited)),
        }
    }
    let line = |(who, count, limits): (String, usize, usize)| {
        let limits = (limits > 0).then(|| format!(", {limits} stopped by a limit"));
        format!("Agent: {who}, {}{}", counted(count, "run"), limits.unwrap_or_default())
    };
    counts.into_iter().map(line).collect()
}

/// What each node said last of the work as it landed, in order. What came before the
/// implementer's last run was said of other work, and a person's word is no node's.
fn last_results<'a>(shape: &Shape, runs: &'a [(RunDetail, bool)]) -> Vec<&'a (RunDetail, bool)> {
    let mut nodes = runs.iter().map(|(detail, _)| &detail.run.node);
    let edits = |node: &Node| node.agent().is_some() && !node.is_read_only();
    let implementer = nodes.find(|name| shape.node(name).is_some_and(edits));
    let since = runs.iter().rposition(|(detail, _)| Some(&detail.run.node) == implementer);
    let mut results = Vec::<&(RunDetail, bool)>::new();
    for entry @ (detail, at_landing) in &runs[since.unwrap_or(0)..] {
        let RunSummary { node, member, .. } = &detail.run;
        results.retain(|(other, was_at_landing)| {
            (&other.run.node, &other.run.member, was_at_landing) != (node, member, at_landing)
        });
        if !is_by_hand(detail) || Some(node) == implementer {
            results.push(entry);
        }
    }
    results
}

fn is_by_hand(detail: &RunDetail) -> bool {
    detail.output["by_hand"] == true
}

fn result(run: &RunSummary) -> String {
    let word = match run.status {
        RunStatus::Pass => "passed",
        RunStatus::Fail => "failed",
        _ => "left without a verdict",
    };
    format!("{} {word}", run.name())
}

fn words(run: &RunSummary) -> String {
    let summary = run.summary.as_deref().filter(|summary| !summary.trim().is_empty());
    summary.map(|summary| format!(": {summary}")).unwrap_or_default()
}
