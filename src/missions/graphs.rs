//! The missions that a graph's log unlocks. It is read when a spec or the graph ends, not a node.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use canopy_protocol::graph::{
    GraphStatus, GraphSummary, Halt, ListRuns, LogKind, ReadLog, RunStatus, RunSummary,
};
use rusqlite::Connection;

use super::Missions;
use crate::backlog::spec;
use crate::graph::{graphs, log, runs};

const OF_GRAPHS: [&str; 7] =
    ["finish-specs", "drained", "second-try", "lanes", "ensemble", "budget", "detour"];
/// The demo counts for this one alone, which nobody should have to use up a quota for.
const OF_THE_DEMO: &str = "detour";
const SHORTEST_QUEUE: u32 = 2;

/// By graph.
pub type Bookmarks = HashMap<String, Bookmark>;

#[derive(Default, Clone, Copy)]
pub struct Bookmark {
    /// The graph's status, and how many of its specs were done.
    seen: Option<(GraphStatus, u32)>,
    /// The last entry that was read.
    entry: Option<i64>,
    /// How many specs the graph has completed since it last came to its end.
    completed: u32,
}

/// A mission, and the thing that counts for it.
type Deed = (&'static str, String);

impl Missions {
    pub(super) async fn follow_graph(&self, graph: &GraphSummary, bookmarks: &mut Bookmarks) {
        let has_no_specs = graph.background || graph.status == GraphStatus::Draft;
        if has_no_specs || !OF_GRAPHS.iter().any(|id| self.is_open(id)) {
            return;
        }
        let (bookmark, now) =
            (bookmarks.entry(graph.id.clone()).or_default(), (graph.status, graph.done));
        if bookmark.seen.replace(now) != Some(now) {
            self.read_on(&graph.id, bookmark).await;
        }
    }

    pub(super) async fn read_on(&self, graph_id: &str, bookmark: &mut Bookmark) {
        let (id, from, demos) = (graph_id.to_owned(), *bookmark, self.services.home.join("demos"));
        match self.services.store.transact(move |db| read(db, &id, from, &demos)).await {
            Ok((deeds, reached)) => {
                deeds.iter().for_each(|(id, thing)| self.count(id, thing));
                *bookmark = reached;
            }
            Err(cause) => tracing::debug!("the log of {graph_id} counts for nothing: {cause:#}"),
        }
    }
}

fn read(
    db: &Connection,
    graph_id: &str,
    mut bookmark: Bookmark,
    demos: &Path,
) -> Result<(Vec<Deed>, Bookmark)> {
    let mut deeds = Vec::new();
    loop {
        let request = ReadLog {
            since_id: bookmark.entry,
            latest_launch: bookmark.entry.is_none(),
            kinds: vec![LogKind::BudgetSet, LogKind::SpecCompleted, LogKind::GraphCompleted],
            ..ReadLog::default()
        };
        let page = log::read(db, graph_id, &request)?;
        bookmark.entry = Some(page.next_since_id);
        for entry in page.events {
            match (entry.kind, entry.spec_id) {
                (LogKind::SpecCompleted, Some(spec_id)) if is_the_graphs_work(db, &spec_id) => {
                    let earned = earned_by(&runs_of(db, graph_id, &spec_id)?);
                    deeds.extend(earned.into_iter().map(|id| (id, spec_id.clone())));
                    bookmark.completed += 1;
                }
                (LogKind::GraphCompleted, _) => {
                    let is_drained = std::mem::take(&mut bookmark.completed) >= SHORTEST_QUEUE;
                    deeds.extend(is_drained.then(|| ("drained", graph_id.into())));
                }
                // Taking a budget away is logged too.
                (LogKind::BudgetSet, _) => {
                    let budget = graphs::get(db, graph_id)?.course.budget;
                    deeds.extend(
                        budget.filter(|it| it.is_set()).map(|_| ("budget", graph_id.into())),
                    );
                }
                _ => {}
            }
        }
        if !page.has_more {
            if demos.canonicalize().is_ok_and(|it| Path::new(&page.graph.workdir).starts_with(it)) {
                deeds.retain(|(id, _)| *id == OF_THE_DEMO);
            }
            return Ok((deeds, bookmark));
        }
    }
}

/// Only a status that was set by hand has a reason. The spec may have been deleted since.
fn is_the_graphs_work(db: &Connection, spec_id: &str) -> bool {
    spec::get(db, spec_id).is_ok_and(|spec| spec.reason.is_none())
}

fn runs_of(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Vec<RunSummary>> {
    let (graph_id, spec_id, limit) = (graph_id.into(), Some(spec_id.into()), Some(u32::MAX));
    runs::list(db, &ListRuns { graph_id, spec_id, limit, ..ListRuns::default() }, runs::Part::Any)
}

/// The missions that a completed spec counts for, from its runs, the newest first.
fn earned_by(runs: &[RunSummary]) -> Vec<&'static str> {
    let is_passed_later = |at: usize, fits: &dyn Fn(&RunSummary) -> bool| {
        let mut later = runs[..at].iter().filter(|later| later.node == runs[at].node);
        later.any(|later| later.status == RunStatus::Pass && fits(later))
    };
    let was_mended = runs.iter().enumerate().any(|(at, run)| {
        let is_verdict = run.status == RunStatus::Fail && run.halt.is_none();
        is_verdict && is_passed_later(at, &|later| later.iteration > run.iteration)
    });
    let was_routed_around = runs.iter().enumerate().any(|(at, run)| {
        let is_another =
            |later: &RunSummary| later.agent().is_some_and(|it| Some(it) != run.agent());
        run.halt == Some(Halt::Limit) && is_passed_later(at, &is_another)
    });
    let all = [
        ("finish-specs", true),
        ("second-try", was_mended),
        ("detour", was_routed_around),
        ("lanes", runs.iter().any(|run| run.lane > 1)),
        ("ensemble", runs.iter().any(|run| run.member.is_some())),
    ];
    all.into_iter().filter_map(|(id, is_earned)| is_earned.then_some(id)).collect()
}
