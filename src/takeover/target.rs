//! Which spec and which run a request means.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{
    GraphState, Lane, ListRuns, RunStatus, RunSummary, SpecStatus, SpecSummary, Stage,
};
use canopy_protocol::takeover::{HeldSpec, TakeOver};
use rusqlite::Connection;

use crate::backlog::spec;
use crate::graph::runs::{self, Part};
use crate::graph::{graphs, held_run, view};
use crate::id;
use crate::wording::listed;

pub struct Target {
    pub graph_id: String,
    pub graph_name: String,
    pub workdir: PathBuf,
    pub yolo: bool,
    pub spec: SpecSummary,
    /// The spec's text.
    pub task: String,
    pub run: RunSummary,
    /// The session in which it is taken over already.
    pub session_id: Option<String>,
}

impl Target {
    pub fn of(db: &Connection, request: &TakeOver) -> Result<Self> {
        let graph = view::graph(db, &request.graph_id)?;
        let (graph_id, state) = (graph.id, graph.state);
        let named_spec = view::resolve_spec(db, &graph_id, request.spec_id.as_deref())?;
        let named_run =
            request.run_id.as_deref().map(|id| run_of(db, &graph_id, id)).transpose()?;
        let spec = match named_run.as_ref().map(|run| &run.spec_id) {
            Some(None) => bail!(Error::bad_request(
                "that run prepares a worktree and has no spec; name a run of an agent"
            )),
            Some(own) if named_spec.is_some() && *own != named_spec => {
                bail!(Error::bad_request("that run is of another spec; name only one of the two"))
            }
            Some(Some(id)) => spec_in(&state, id)?,
            None => named_spec.map_or_else(|| only_open(&state), |id| spec_in(&state, &id))?,
        };
        let held = held_run(db, &graph_id, &spec.id)?.map(|id| run_of(db, &graph_id, &id));
        let run = match (held.transpose()?, named_run) {
            (Some(held), Some(named)) if held.name() != named.name() => bail!(Error::busy(
                format!("`{}` is taken over at `{}`; hand it back first", spec.name, held.name())
            )),
            (Some(run), _) | (None, Some(run)) => run,
            (None, None) => last_run(db, &graph_id, spec)?,
        };
        let session_id = hold_on(&state, &spec.id).and_then(|lane| lane.session_id.clone());
        let record = graphs::get(db, &graph_id)?;
        Ok(Self {
            graph_name: record.name().into(),
            workdir: graph.workdir.into(),
            yolo: record.definition.yolo,
            task: spec::get(db, &spec.id)?.description,
            spec: spec.clone(),
            graph_id,
            run,
            session_id,
        })
    }

    pub fn held_spec(&self) -> HeldSpec {
        HeldSpec { graph_id: self.graph_id.clone(), spec_id: self.spec.id.clone() }
    }
}

/// The id of the spec that is to be handed back, and of its session.
pub fn held(
    db: &Connection,
    graph_id: &str,
    wanted: Option<String>,
) -> Result<(String, Option<String>)> {
    let state = view::graph(db, graph_id)?.state;
    let spec = match view::resolve_spec(db, graph_id, wanted.as_deref())? {
        Some(id) => spec_in(&state, &id)?,
        None => only(taken_over(&state), "is taken over", "are taken over")?,
    };
    let lane = hold_on(&state, &spec.id).with_context(|| {
        let name = &spec.name;
        Error::bad_request(format!("`{name}` is not taken over, so there is nothing to hand back"))
    })?;
    Ok((spec.id.clone(), lane.session_id.clone()))
}

fn run_of(db: &Connection, graph_id: &str, wanted: &str) -> Result<RunSummary> {
    let (detail, own_graph) = runs::get(db, wanted)?;
    ensure!(
        own_graph == graph_id,
        Error::bad_request(format!(
            "the run `{wanted}` is of another graph; see `canopy graph info {}`",
            id::short(graph_id)
        ))
    );
    Ok(detail.run)
}

/// A check that runs or has failed is most often the last agent's to mend.
fn last_run(db: &Connection, graph_id: &str, spec: &SpecSummary) -> Result<RunSummary> {
    let filter = ListRuns {
        graph_id: graph_id.into(),
        spec_id: Some(spec.id.clone()),
        node_id: None,
        limit: Some(u32::MAX),
        offset: None,
    };
    let rank = |run: &RunSummary| (run.platform.is_none(), run.status != RunStatus::Running);
    runs::list(db, &filter, Part::Any)?.into_iter().min_by_key(rank).with_context(|| {
        let name = &spec.name;
        Error::bad_request(format!("`{name}` has not begun; take it over once a node runs"))
    })
}

fn spec_in<'a>(state: &'a GraphState, id: &str) -> Result<&'a SpecSummary> {
    let gone = || Error::not_found("that spec has left the graph's queue; name another");
    state.specs.iter().find(|spec| spec.id == id).with_context(gone)
}

fn hold_on<'a>(state: &'a GraphState, spec_id: &str) -> Option<&'a Lane> {
    let mut held = state.lanes.iter().filter(|lane| lane.stage == Stage::TakenOver);
    held.find(|lane| lane.spec_id.as_deref() == Some(spec_id))
}

fn taken_over(state: &GraphState) -> Vec<&SpecSummary> {
    state.specs.iter().filter(|spec| hold_on(state, &spec.id).is_some()).collect()
}

/// Asking again means the one that is taken over, whatever else runs.
fn only_open(state: &GraphState) -> Result<&SpecSummary> {
    if let [held] = taken_over(state)[..] {
        return Ok(held);
    }
    let is_open = |spec: &&SpecSummary| {
        let is_in =
            |lane: &Lane| lane.stage != Stage::Idle && lane.spec_id.as_ref() == Some(&spec.id);
        spec.status == SpecStatus::Failed || state.lanes.iter().any(is_in)
    };
    let open = state.specs.iter().filter(is_open).collect();
    only(open, "is running, failed or parked", "can be taken over")
}

fn only<'a>(specs: Vec<&'a SpecSummary>, one_is: &str, many_are: &str) -> Result<&'a SpecSummary> {
    let label = |spec: &&SpecSummary| {
        format!("{} ({})", spec.code.as_deref().unwrap_or(id::short(&spec.id)), spec.name)
    };
    match specs[..] {
        [only] => Ok(only),
        [] => bail!(Error::bad_request(format!(
            "no spec of this graph {one_is}; see `canopy graph info`"
        ))),
        _ => bail!(Error::bad_request(format!(
            "several specs {many_are}; name one with --spec: {}",
            listed(&Vec::from_iter(specs.iter().map(label)))
        ))),
    }
}
