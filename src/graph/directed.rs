//! A directed run: a spec started at a node that a person chose.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, LogKind, RunStatus, SpecStatus};
use rusqlite::Connection;
use serde_json::Value;

use super::shape::{Node, Shape, output_target};
use super::steering::{call_back, set_aside};
use super::store::flights::{self, Flight};
use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::parked::{self, Comeback};
use super::store::{left_dirty, runs};
use crate::backlog::{queue, spec};

pub fn skip(db: &Connection, graph: &Record, spec_id: &str, why: &str) -> Result<()> {
    let flight = flights::of_spec(db, &graph.id, spec_id)?;
    let has_commits = flight.as_ref().is_some_and(|it| it.machine.committed_head.is_some());
    flight.map(|flight| flights::abandon(db, &graph.id, &flight)).transpose()?;
    // Preparing a worktree again saves and clears what is in it, so no later commit sweeps it up.
    // One of several lanes is cleared for each spec anyway.
    let is_shared = graph.worktree().is_some() && graph.lanes() == 1;
    if is_shared && (has_commits || left_dirty::has_left(db, spec_id)?) {
        graphs::unprepare(db, &graph.id)?;
    }
    spec::set_status(db, spec_id, SpecStatus::Skipped, None)?;
    log::append(db, &graph.id, Line::of_spec(LogKind::SpecSkipped, spec_id, why))
}

/// The spec in flight, else the first that failed, else the next.
pub fn current_spec(db: &Connection, graph: &Record) -> Result<String> {
    let in_flight = flights::foremost(db, &graph.id)?.and_then(|flight| flight.spec_id);
    let failed = queue::summaries(db, graph.queue_id())?
        .into_iter()
        .find(|it| it.status == SpecStatus::Failed);
    let next = queue::next(db, graph.queue_id())?.map(|spec| spec.id);
    in_flight.or(failed.map(|spec| spec.id)).or(next).ok_or_else(|| {
        Error::bad_request(format!(
            "`{}` has no unfinished spec; name one, or add one",
            graph.name()
        ))
        .into()
    })
}

/// Starts a spec at a node, on what the nodes before it gave last.
pub fn direct(db: &Connection, graph: &Record, wanted: &str, spec_id: &str) -> Result<()> {
    let (shape, node) = (graph.shape_for(spec_id)?, graph.node_named(spec_id, wanted)?);
    let feedback = reusable_input(db, graph, &shape, spec_id, &node)?;
    spec::set_attempts(db, spec_id, 0)?;
    // Where specs go one by one, starting at a later one passes over those before it.
    let is_in_turn = graph.lanes() == 1 && graph.status != GraphStatus::Running;
    if is_in_turn {
        let members = queue::summaries(db, graph.queue_id())?;
        let place = members.iter().position(|member| member.id == spec_id).unwrap_or(0);
        for earlier in members[..place].iter().filter(|earlier| !earlier.status.is_done()) {
            skip(db, graph, &earlier.id, "skipped by a run from a later spec")?;
        }
        let all = flights::all(db, &graph.id)?;
        let mut others = all.iter().filter(|flight| flight.spec_id.as_deref() != Some(spec_id));
        others.try_for_each(|flight| flights::abandon(db, &graph.id, flight))?;
    }
    let Some(mut flight) = flights::of_spec(db, &graph.id, spec_id)? else {
        let mut aside = set_aside(db, graph, spec_id)?;
        aside.machine.redirect(&node, feedback);
        if !is_in_turn || aside.saved.is_some() {
            return call_back(db, graph, spec_id, aside, Comeback::OnOwnBase);
        }
        parked::forget(db, &graph.id, spec_id)?;
        spec::set_status(db, spec_id, SpecStatus::Running, None)?;
        aside.machine.start = None;
        return flights::save(db, &graph.id, &Flight::back(1, spec_id, aside, true));
    };
    flights::refuse_if_held(db, &graph.id, &flight)?;
    flights::ground(db, &graph.id, &mut flight)?;
    flight.machine.redirect(&node, feedback);
    spec::set_status(db, spec_id, SpecStatus::Running, None)?;
    flights::save(db, &graph.id, &flight)
}

/// The output that `start` would have been given. Refuses to build on what did not pass.
fn reusable_input(
    db: &Connection,
    graph: &Record,
    shape: &Shape,
    spec_id: &str,
    start: &str,
) -> Result<Option<Value>> {
    let forward = Forward::of(shape)?;
    let upstream = forward.beyond(start, false);
    let results = runs::latest_results(db, &graph.id, spec_id)?;
    for (node, status) in results.iter().filter(|(node, _)| upstream.contains(node.as_str())) {
        if *status != RunStatus::Pass {
            let why = match status {
                RunStatus::Running => "is still running".into(),
                _ => format!("its last run ended as {status}"),
            };
            bail!(Error::bad_request(format!(
                "`{node}` comes before `{start}`, and {why}; start from `{node}`"
            )));
        }
    }
    let has_run = |name: &str| results.iter().any(|(node, _)| node == name);
    for name in forward.beyond(start, true).into_iter().chain([start]) {
        let prompts = shape.node(name).map(Node::prompts).unwrap_or_default();
        let mut needed =
            prompts.iter().flat_map(|(_, prompt)| prompt.markers()).filter_map(output_target);
        if let Some(missing) = needed.find(|it| upstream.contains(it) && !has_run(it)) {
            bail!(Error::bad_request(format!(
                "`{name}` needs the output of `{missing}`, which has not run for this spec; start from `{missing}`"
            )));
        }
    }
    let chooses = |name: &str| matches!(shape.node(name), Some(Node::Gate(_) | Node::Router(_)));
    let source =
        results.iter().rev().find(|(node, _)| upstream.contains(node.as_str()) && !chooses(node));
    let output = source.map(|(node, _)| runs::last_output(db, &graph.id, Some(spec_id), node));
    Ok(output.transpose()?.flatten())
}

/// The edges that are left when those that lead back to an earlier node are taken out.
struct Forward<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Forward<'a> {
    fn of(shape: &'a Shape) -> Result<Self> {
        let mut forward = Self(Vec::new());
        forward.walk(shape, &mut vec![shape.entry()?], &mut BTreeSet::new());
        Ok(forward)
    }

    fn walk(&mut self, shape: &'a Shape, path: &mut Vec<&'a str>, seen: &mut BTreeSet<&'a str>) {
        let Some(&from) = path.last().filter(|from| seen.insert(from)) else { return };
        for to in shape.successors(from) {
            if !path.contains(&to) {
                self.0.push((from, to));
                path.push(to);
                self.walk(shape, path, seen);
                path.pop();
            }
        }
    }

    /// All that lies before a node, or with `onward`, after it.
    fn beyond(&self, node: &'a str, onward: bool) -> BTreeSet<&'a str> {
        let (mut found, mut frontier) = (BTreeSet::new(), vec![node]);
        while let Some(here) = frontier.pop() {
            let ways =
                self.0.iter().map(|&(from, to)| if onward { (from, to) } else { (to, from) });
            frontier
                .extend(ways.filter(|way| way.0 == here && found.insert(way.1)).map(|way| way.1));
        }
        found
    }
}
