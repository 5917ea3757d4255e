//! What each way of starting or resetting a stopped graph does to its specs and its flight.
//! Every function works inside the transaction that launches it.

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, LogKind, ResetGraph, SpecStatus};
use rusqlite::Connection;

use super::admission;
use super::definition::Firing;
use super::directed::{current_spec, direct, skip};
use super::engine::{Launch, Resumption};
use super::steering::retry_node;
use super::store::flights::{self, Flight};
use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::{intake, parked, view};
use crate::backlog::{NewSpec, notes, queue, spec};
use crate::id;

const IDEA_NAME_CHARS: usize = 72;

/// Whether a launch takes up the spec that the graph stopped in, at the node where it stopped.
pub fn keeps_flight(before: &Record, launch: &Launch) -> bool {
    let after = Record { course: launch.course.clone(), ..before.clone() };
    let goes_on = before.status == GraphStatus::Paused || launch.start_node.is_some();
    goes_on
        && launch.idea.is_none()
        && (before.queue_id(), before.folder()) == (after.queue_id(), after.folder())
}

pub fn run(db: &Connection, id: &str, mut launch: Launch) -> Result<()> {
    let before = graphs::get(db, id)?;
    before.refuse_if_running()?;
    let (name, short) = (before.name(), id::short(id));
    ensure!(
        !view::summary(db, id)?.blocked || launch.start_node.is_some() || before.is_background(),
        Error::busy(format!(
            "`{name}` is blocked; see `canopy graph info {short}`, then continue or reset it"
        ))
    );
    flights::unblock(db, id, None)?;
    if before.is_background() {
        super::background::forget_flights(db, id)?;
    } else if !keeps_flight(&before, &launch) {
        flights::abandon_all(db, id)?;
    }
    if launch.idea.is_some() {
        launch.course.queue_id = Some(queue::create_unlisted(db, name)?);
    }
    graphs::set_course(db, id, &launch.course)?;
    super::budget::choose(db, id, &launch.budget)?;
    let graph = graphs::get(db, id)?;
    if let Some(description) = launch.idea {
        let title = description.trim().lines().next().unwrap_or_default().trim_start_matches('#');
        ensure!(!description.trim().is_empty(), Error::bad_request("the idea is empty"));
        let name = format!("{:.IDEA_NAME_CHARS$}", title.trim());
        let workdir = graph.workdir().display().to_string();
        let idea = NewSpec { name, description, workdir, ..NewSpec::default() };
        queue::add(db, graph.queue_id(), &spec::create(db, &idea)?)?;
    }
    if graph.definition.document.require_spec_type {
        let mut waiting =
            queue::members(db, graph.queue_id())?.into_iter().filter(|it| !it.is_done());
        waiting.try_for_each(|spec| admission::typed(&graph, &spec))?;
    }
    match (&launch.start_node, &graph.course.firing) {
        (Some(node), _) => direct(db, &graph, node, &current_spec(db, &graph)?),
        (None, Some(firing)) => fly_trigger_if_idle(db, &graph, firing),
        (None, None) => Ok(()),
    }
}

/// A spec that an earlier firing queued is no answer to this one.
fn fly_trigger_if_idle(db: &Connection, graph: &Record, firing: &Firing) -> Result<()> {
    let next = queue::next(db, graph.queue_id())?;
    let queued = next.map(|next| intake::of_spec(db, &graph.id, &next.id)).transpose()?;
    if matches!(queued, Some(None)) || !flights::all(db, &graph.id)?.is_empty() {
        return Ok(());
    }
    let Firing { event, path, .. } = firing;
    let file = path.as_ref().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
    let stand_in = NewSpec {
        name: format!(
            "{} ({event}{})",
            graph.name(),
            file.map(|it| format!(" {it}")).unwrap_or_default()
        ),
        description: match path {
            Some(path) => format!("A `{event}` of the file {} started this run.", path.display()),
            None => "The graph's schedule started this run.".into(),
        },
        workdir: graph.workdir().display().to_string(),
        ..NewSpec::default()
    };
    let spec_id = spec::create(db, &stand_in)?;
    let flight = Flight::new(1, Some(spec_id.clone()), graph.shape_for(&spec_id)?.entry()?);
    flights::save(db, &graph.id, &Flight { is_of_trigger: true, ..flight })
}

pub fn resume(db: &Connection, id: &str, how: Resumption, attempt_limit: u32) -> Result<()> {
    let graph = graphs::get(db, id)?;
    graph.refuse_if_running()?;
    flights::unblock(db, id, None)?;
    if let Resumption::From { node } = &how {
        return direct(db, &graph, node, &current_spec(db, &graph)?);
    }
    graph.refuse_unless_stopped()?;
    let (queue_id, all) = (graph.queue_id(), flights::all(db, id)?);
    let current = flights::foremost(db, id)?.and_then(|flight| flight.spec_id);
    if how == Resumption::SkipSpec {
        let skipped = current.or(queue::next(db, queue_id)?.map(|next| next.id));
        return skip(db, &graph, &skipped.map_or_else(|| current_spec(db, &graph), Ok)?, "skipped");
    }
    if all.is_empty() && queue::next(db, queue_id)?.is_none() {
        return queue::reopen_failed(db, queue_id);
    }
    // Going on with a spec that reached the attempt limit is a retry by hand too.
    for spec_id in all.iter().filter_map(|flight| flight.spec_id.as_ref()) {
        if spec::get(db, spec_id)?.attempts >= attempt_limit {
            spec::set_attempts(db, spec_id, 0)?;
        }
    }
    match current.filter(|_| how == Resumption::RetryNode) {
        Some(spec_id) => retry_node(db, &graph, &spec_id),
        None => Ok(()),
    }
}

pub fn reset(db: &Connection, id: &str, request: &ResetGraph) -> Result<()> {
    let graph = graphs::get(db, id)?;
    ensure!(
        graph.status != GraphStatus::Running,
        Error::busy(format!("`{}` has a node in flight; pause it first", graph.name()))
    );
    let named = request.specs.iter().map(|wanted| view::resolve_spec(db, id, Some(wanted)));
    let named: Vec<_> = named.filter_map(Result::transpose).collect::<Result<_>>()?;
    flights::abandon_all(db, id)?;
    let mut count = 0;
    for member in queue::summaries(db, graph.queue_id())? {
        let is_meant = match member.status {
            _ if !named.is_empty() => named.contains(&member.id),
            SpecStatus::Skipped => spec::get(db, &member.id)?.reason.is_none(),
            status => status != SpecStatus::Completed,
        };
        if !is_meant {
            continue;
        }
        count += 1;
        parked::forget(db, id, &member.id)?;
        spec::set_status(db, &member.id, SpecStatus::Pending, None)?;
        if !named.is_empty() {
            spec::set_attempts(db, &member.id, 0)?;
        }
        if request.clear_notes {
            notes::clear(db, &member.id)?;
        }
    }
    graphs::set_status(db, id, GraphStatus::Draft, None)?;
    db.execute("UPDATE lanes SET node_statuses = '{}' WHERE graph_id = ?", [id])?;
    let message = format!("reset, with {} pending", crate::wording::counted(count, "spec"));
    log::append(db, id, Line::new(LogKind::GraphReset, message))
}
