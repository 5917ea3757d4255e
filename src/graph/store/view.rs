//! Graphs as clients see them. This also works on a database that no daemon has open.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::graph::{
    Graph, GraphState, GraphStatus, GraphSummary, RunStatus, SpecStatus, Waiting,
};
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Row};
use serde::Deserialize;
use serde_json::Value;

use super::{graphs, lanes, parked, spend};
use crate::backlog::queue;
use crate::id;
use crate::redact::redact;

const MOST_ACTIVE: usize = 50;
const COMPLETED_STAYS_ACTIVE: SignedDuration = SignedDuration::from_hours(24);

macro_rules! summaries_where {
    ($condition:literal) => {
        concat!(
            "SELECT graphs.id, graphs.name, status, workdir, done, total, blocker, updated_at,
                    pause_pending, archived, autorun_at, background,
                    stopping ->> 'lane' AS stopped_lane,
                    coalesce(course ->> 'lanes', 1) AS lanes,
                    EXISTS (SELECT 1 FROM owed_hooks WHERE graph_id = graphs.id) AS hooks_pending,
                    (SELECT count(*) FROM set_aside CROSS JOIN specs ON specs.id = set_aside.spec_id
                     CROSS JOIN queue_members AS member ON member.spec_id = specs.id
                     WHERE graph_id = graphs.id AND specs.status = 'failed'
                     AND member.queue_id = graphs.queue_id) AS parked,
                    (SELECT count(*) FROM specs
                     CROSS JOIN queue_members AS member ON member.spec_id = specs.id
                     WHERE specs.status = 'skipped' AND member.queue_id = graphs.queue_id) AS skipped
             FROM graphs JOIN queues ON queues.id = queue_id WHERE ",
            $condition
        )
    };
}

/// The most recently active first.
pub fn summaries(db: &Connection, workdir: Option<&str>) -> Result<Vec<GraphSummary>> {
    let mut query = db.prepare_cached(summaries_where!(
        "NOT background AND (?1 IS NULL OR graphs.workdir = ?1)"
    ))?;
    let mut graphs: Vec<_> =
        query.query_and_then([workdir], |row| to_summary(db, row))?.collect::<Result<_>>()?;
    graphs.sort_by_key(|graph| Reverse(graph.updated_at));
    Ok(graphs)
}

/// As `summaries`, without any graph whose row cannot be read.
pub fn readable_summaries(db: &Connection) -> Result<Vec<GraphSummary>> {
    let mut query = db.prepare_cached("SELECT id FROM graphs WHERE NOT background")?;
    let ids: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let read = |id: &String| {
        summary(db, id).inspect_err(|cause| tracing::warn!("graph {id} is not listed: {cause:#}"))
    };
    let mut graphs: Vec<_> = ids.iter().flat_map(read).collect();
    graphs.sort_by_key(|graph| Reverse(graph.updated_at));
    Ok(graphs)
}

/// What a device is listed of `summaries`. It learns no path of this machine.
pub fn active(mut graphs: Vec<GraphSummary>, now: Timestamp) -> Vec<GraphSummary> {
    let rank = |graph: &GraphSummary| match graph.status {
        GraphStatus::Running => Some(0),
        GraphStatus::Paused => Some(1),
        GraphStatus::Failed => Some(2),
        GraphStatus::Completed => {
            (now.duration_since(graph.updated_at) <= COMPLETED_STAYS_ACTIVE).then_some(3)
        }
        GraphStatus::Draft => None,
    };
    graphs.retain(|graph| !graph.archived && rank(graph).is_some());
    graphs.sort_by_key(rank);
    graphs.truncate(MOST_ACTIVE);
    for graph in &mut graphs {
        let folder = Path::new(&graph.workdir).file_name().unwrap_or_default();
        graph.workdir = folder.to_string_lossy().into_owned();
    }
    graphs
}

pub fn summary(db: &Connection, id: &str) -> Result<GraphSummary> {
    let mut query = db.prepare_cached(summaries_where!("graphs.id = ?"))?;
    query.query_and_then([id], |row| to_summary(db, row))?.next().context("the graph is gone")?
}

fn to_summary(db: &Connection, row: &Row) -> Result<GraphSummary> {
    let (id, status): (String, _) = (row.get("id")?, row.get::<_, String>("status")?.parse()?);
    let mut query = db.prepare_cached(
        "SELECT specs.name, node, waiting, stage = 'taken_over' FROM lanes
         LEFT JOIN specs ON specs.id = spec_id WHERE graph_id = ? AND node IS NOT NULL
         ORDER BY number IS NOT ?, spec_id IS NULL, number",
    )?;
    let lanes =
        query.query_map((&id, row.get::<_, Option<u32>>("stopped_lane")?), |it| it.try_into())?;
    let lanes: Vec<(Option<String>, String, Option<Value>, bool)> =
        lanes.collect::<Result<_, _>>()?;
    let waits = lanes.iter().map(|(_, _, waiting, _)| Waiting::deserialize(waiting.as_ref()?).ok());
    let waits = Option::<Vec<_>>::from_iter(waits).filter(|_| status == GraphStatus::Running);
    Ok(GraphSummary {
        name: row.get("name")?,
        workdir: row.get("workdir")?,
        current_spec: lanes.first().and_then(|(spec, ..)| spec.clone()),
        current_node: lanes.first().map(|(_, node, ..)| node.clone()),
        done: row.get("done")?,
        total: row.get("total")?,
        blocked: status == GraphStatus::Paused && row.get_ref("blocker")?.as_str().is_ok(),
        lanes: row.get("lanes")?,
        parked: row.get("parked")?,
        skipped: row.get("skipped")?,
        taken_over: lanes.iter().filter(|(.., is_taken_over)| *is_taken_over).count() as u32,
        updated_at: row.get("updated_at")?,
        waiting: waits.into_iter().flatten().min_by_key(|waiting| waiting.until),
        awaits_answer: status == GraphStatus::Running
            && !lanes::awaiting_answers(db, &id)?.is_empty(),
        pause_pending: row.get("pause_pending")?,
        hooks_pending: row.get("hooks_pending")?,
        archived: row.get("archived")?,
        spend: spend::of_graph(db, &id)?,
        autorun_at: row.get("autorun_at")?,
        background: row.get("background")?,
        id,
        status,
    })
}

/// `wanted` is an id, a name or an id's prefix.
pub fn graph(db: &Connection, wanted: &str) -> Result<Graph> {
    let record = graphs::named(db, wanted)?;
    let (id, queue_id) = (record.id.clone(), record.queue_id().to_owned());
    let listed = summary(db, &id)?;
    let mut query = db.prepare_cached("SELECT blocker FROM graphs WHERE id = ?")?;
    let blocker: Option<String> = query.query_row([&id], |row| row.get(0))?;
    let (lanes, number) = (lanes::view(db, &record)?, lanes::foremost(db, &id)?);
    let foremost = lanes.iter().find(|lane| lane.number == number).cloned().unwrap_or_default();
    let mut specs = queue::summaries(db, &queue_id)?;
    specs.iter_mut().filter_map(|spec| spec.blocker.as_mut()).for_each(|text| *text = redact(text));
    let spent = spend::by_spec(db, &id)?;
    specs.iter_mut().for_each(|spec| spec.spend = spent.get(&spec.id).copied().unwrap_or_default());
    let aside = parked::spec_ids(db, &id)?;
    for spec in specs.iter_mut().filter(|spec| spec.status == SpecStatus::Failed) {
        spec.parked = aside.contains(&spec.id);
    }
    let state = GraphState {
        status: listed.status,
        blocked: listed.blocked,
        waiting: listed.waiting,
        pause_pending: listed.pause_pending,
        pause_waiting_for: listed.current_node.clone().filter(|_| listed.pause_pending),
        autorun_at: listed.autorun_at,
        autorun_launches: db
            .prepare_cached("SELECT 1 FROM graphs WHERE id = ? AND autorun_launches")?
            .exists([&id])?,
        spend: listed.spend,
        launch_spend: spend::of_launch(db, &id)?,
        budget: record.course.budget.unwrap_or_default(),
        blocker: blocker.as_deref().map(redact),
        branch: record.worktree().map(|worktree| worktree.branch.clone()),
        lanes,
        current_spec_id: foremost.spec_id,
        current_node: listed.current_node,
        nodes: foremost
            .nodes
            .into_iter()
            .filter_map(|(name, it)| Some((name, plainly(it)?)))
            .collect(),
        specs,
        runs: foremost.runs,
        hooks: super::owed::latest_fired(db, &id)?,
        updated_at: listed.updated_at,
    };
    let (document, spec_nodes) = (record.definition.document, record.definition.overrides);
    Ok(Graph { id, workdir: listed.workdir, queue_id, document, spec_nodes, state })
}

fn plainly(status: RunStatus) -> Option<RunStatus> {
    match status {
        RunStatus::Running | RunStatus::Pass | RunStatus::Fail => Some(status),
        RunStatus::Error => Some(RunStatus::Fail),
        RunStatus::Waiting | RunStatus::Interrupted => None,
    }
}

/// The id of the graph's spec that a person means by a code, an id, a name or an id's prefix.
pub fn resolve_spec(
    db: &Connection,
    graph_id: &str,
    wanted: Option<&str>,
) -> Result<Option<String>> {
    let Some(wanted) = wanted else { return Ok(None) };
    let specs = queue::summaries(db, graphs::get(db, graph_id)?.queue_id())?;
    if let Some(coded) = specs.iter().find(|spec| spec.code.as_deref() == Some(wanted)) {
        return Ok(Some(coded.id.clone()));
    }
    match id::resolve("spec", wanted, specs, |spec| (&spec.id, &spec.name)) {
        Ok(spec) => Ok(Some(spec.id)),
        Err(error) if error.code == canopy_protocol::ErrorCode::NotFound => {
            let hint = format!("see `canopy graph info {}`", id::short(graph_id));
            Err(Error::not_found(format!("the graph has no spec `{wanted}`; {hint}")).into())
        }
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use GraphStatus::*;

    use super::*;

    #[test]
    fn a_device_is_listed_what_is_active_by_status_then_by_age() {
        let now = Timestamp::UNIX_EPOCH;
        let graph = |(status, hours_ago): (GraphStatus, i64)| GraphSummary {
            id: format!("{status} {hours_ago}"),
            name: "nightly".into(),
            status,
            workdir: "/srv/api".into(),
            current_spec: None,
            current_node: None,
            done: 0,
            total: 0,
            blocked: false,
            lanes: 1,
            parked: 0,
            skipped: 0,
            taken_over: 0,
            waiting: None,
            awaits_answer: false,
            pause_pending: false,
            hooks_pending: false,
            archived: false,
            spend: Default::default(),
            autorun_at: None,
            background: false,
            updated_at: now - SignedDuration::from_hours(hours_ago),
        };
        let stored = [(Draft, 0), (Completed, 1), (Failed, 2), (Paused, 3), (Running, 4)];
        let stored = stored.into_iter().chain([(Completed, 25), (Failed, 90)]);
        let listed = active(stored.map(graph).collect(), now);
        let ids: Vec<_> = listed.iter().map(|graph| graph.id.as_str()).collect();
        assert_eq!(ids, ["running 4", "paused 3", "failed 2", "failed 90", "completed 1"]);
        assert!(listed.iter().all(|graph| graph.workdir == "api"));
        assert_eq!(active(vec![graph((Failed, 0)); 51], now).len(), 50);
    }
}
