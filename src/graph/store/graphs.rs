//! A graph's row: its definition, its course and its status.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, NodeKind};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::flights;
use crate::graph::definition::{Course, Definition, Preparation, Worktree};
use crate::graph::shape::Shape;
use crate::id;
use crate::wording::listed;

#[derive(Debug, Clone)]
pub struct Record {
    pub id: String,
    pub definition: Definition,
    pub course: Course,
    pub status: GraphStatus,
    pub archived: bool,
    pub pause_pending: bool,
}

impl Record {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            definition: serde_json::from_value(row.get("definition")?)?,
            course: serde_json::from_value(row.get("course")?)?,
            archived: row.get("archived")?,
            status: row.get::<_, String>("status")?.parse()?,
            pause_pending: row.get("pause_pending")?,
        })
    }

    pub fn name(&self) -> &str {
        &self.definition.document.name
    }

    pub fn is_background(&self) -> bool {
        self.definition.background.is_some()
    }

    /// Whether its trigger may fire.
    pub fn is_enabled(&self) -> bool {
        self.definition.document.enabled != Some(false)
    }

    /// The queue that it drains, or last drained.
    pub fn queue_id(&self) -> &str {
        self.course.queue_id.as_ref().unwrap_or(&self.definition.queue_id)
    }

    pub fn worktree(&self) -> Option<&Worktree> {
        self.course.worktree.as_ref().or(self.definition.worktree.as_ref())
    }

    /// How many specs it may have in flight.
    pub fn lanes(&self) -> u32 {
        self.course.lanes.filter(|_| self.worktree().is_some()).unwrap_or(1)
    }

    /// The graph as a lane sees it, with that lane's worktree for its own. It is not to be stored.
    pub fn in_lane(&self, lane: u32) -> Self {
        let mut graph = self.clone();
        for worktree in graph.course.worktree.iter_mut().chain(&mut graph.definition.worktree) {
            *worktree = worktree.in_lane(lane);
        }
        graph
    }

    pub fn preparation(&self) -> &[Preparation] {
        self.course.worktree.as_ref().map_or(&self.definition.preparation, |it| &it.preparation)
    }

    /// The project's folder. With a worktree, no node runs in it.
    pub fn workdir(&self) -> &Path {
        self.course.workdir.as_ref().unwrap_or(&self.definition.workdir)
    }

    /// Where the nodes run.
    pub fn folder(&self) -> &Path {
        self.worktree().map_or(self.workdir(), Worktree::folder)
    }

    /// A bound spec may have nodes of its own.
    pub fn shape_for(&self, spec_id: &str) -> Result<Shape, Error> {
        let own = self.definition.document_for(spec_id);
        Shape::compile(own.as_ref().unwrap_or(&self.definition.document))
    }

    /// The name of the node or ensemble that a person means by a name, an id or an id's prefix.
    pub fn node_named(&self, spec_id: &str, wanted: &str) -> Result<String> {
        let nodes = self.definition.nodes_for(spec_id);
        let holder = nodes.iter().filter(|node| node.kind == NodeKind::Ensemble).find(|node| {
            let rest = wanted.strip_prefix(&node.name).unwrap_or_default();
            rest == " (quorum)" || (rest.starts_with(" [") && rest.ends_with(']'))
        });
        if let Some(name) =
            holder.map(|node| &node.name).filter(|_| nodes.iter().all(|it| it.name != wanted))
        {
            bail!(Error::bad_request(format!(
                "`{wanted}` is part of an ensemble; start from `{name}`"
            )));
        }
        let found = id::resolve("node", wanted, nodes, |node| (&node.id, &node.name));
        let names = Vec::from_iter(nodes.iter().map(|node| node.name.clone()));
        let unknown = format!("`{wanted}` is no node of the graph; use one of {}", listed(&names));
        // A mistyped letter may well start some id, and must not start that node.
        let found = found.ok().filter(|node| node.name == wanted || wanted.len() >= 4);
        Ok(found.ok_or_else(|| Error::not_found(unknown))?.name.clone())
    }

    pub fn refuse_if_archived(&self) -> Result<()> {
        let refusal = || format!("`{}` is archived; restore it first", self.name());
        ensure!(!self.archived, Error::bad_request(refusal()));
        Ok(())
    }

    pub fn refuse_unless_stopped(&self) -> Result<()> {
        ensure!(
            matches!(self.status, GraphStatus::Paused | GraphStatus::Failed),
            Error::bad_request(format!(
                "`{}` is {}, so there is nothing to continue; see `canopy graph info {}`",
                self.name(),
                self.status,
                id::short(&self.id)
            ))
        );
        Ok(())
    }

    pub fn refuse_if_running(&self) -> Result<()> {
        let (name, id) = (self.name(), id::short(&self.id));
        ensure!(
            self.status != GraphStatus::Running,
            Error::busy(format!("`{name}` is already running; see `canopy graph wait {id}`"))
        );
        Ok(())
    }
}

/// Makes a draft graph and gives its id.
pub fn create(db: &Connection, definition: &Definition) -> Result<String> {
    let id = id::new();
    write(db, &id, definition)?;
    Ok(id)
}

/// Replaces a graph's definition, and gives ids to new nodes and edges. A running graph takes it up
/// at its next node, so its caller must leave the topology alone. A spec that was paused goes on
/// where it stopped if that node still exists, and otherwise from the entry.
pub fn redefine(db: &Connection, id: &str, definition: &Definition) -> Result<()> {
    let (before, shape) = (get(db, id)?, write(db, id, definition)?);
    if before.status == GraphStatus::Running {
        return Ok(());
    }
    set_course(db, id, &before.course)?;
    for flight in flights::all(db, id)? {
        let own = flight.spec_id.as_ref().and_then(|spec| definition.document_for(spec));
        let own = own.map(|document| Shape::compile(&document)).transpose()?;
        let has_node = own.as_ref().unwrap_or(&shape).node(&flight.machine.node).is_some();
        if flight.spec_id.is_none() || !has_node {
            flights::abandon(db, id, &flight)?;
        }
    }
    Ok(())
}

/// From its first launch on, a graph is the person's, whoever made it.
pub fn adopt(db: &Connection, id: &str) -> Result<Record> {
    let mut graph = get(db, id)?;
    if std::mem::take(&mut graph.definition.is_agents_draft) {
        write(db, id, &graph.definition)?;
    }
    Ok(graph)
}

fn write(db: &Connection, id: &str, definition: &Definition) -> Result<Shape> {
    let shape = Shape::compile(&definition.document)?;
    for own in definition.overrides.keys().filter_map(|spec| definition.document_for(spec)) {
        Shape::compile(&own)?;
    }
    let definition = &with_ids(definition.clone());
    let steps: BTreeSet<_> = definition.preparation.iter().map(|step| &step.name).collect();
    ensure!(steps.len() == definition.preparation.len(), "two preparation steps share a name");
    let name = &definition.document.name;
    if name.trim().is_empty() || name.contains(char::is_control) {
        bail!(Error::bad_request(format!("{name:?} cannot name a graph; use one line of text")));
    }
    db.execute(
        "INSERT INTO graphs (id, name, workdir, folder, queue_id, updated_at, background)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET name = ?2, workdir = ?3, updated_at = ?6",
        params![
            id,
            name,
            definition.workdir.to_string_lossy(),
            definition.folder().to_string_lossy(),
            definition.queue_id,
            Timestamp::now(),
            definition.background.is_some(),
        ],
    )?;
    db.execute(
        "REPLACE INTO definitions VALUES (?, ?)",
        [id, &serde_json::to_string(definition)?],
    )?;
    Ok(shape)
}

fn with_ids(mut definition: Definition) -> Definition {
    let document = &mut definition.document;
    let overrides = definition.overrides.values_mut().map(|own| (&mut own.nodes, &mut own.edges));
    for (nodes, edges) in overrides.chain([(&mut document.nodes, &mut document.edges)]) {
        let ids =
            nodes.iter_mut().map(|it| &mut it.id).chain(edges.iter_mut().map(|it| &mut it.id));
        ids.filter(|id| id.is_empty()).for_each(|id| *id = id::new());
    }
    definition
}

/// Sets where the next launch works and what it drains.
pub fn set_course(db: &Connection, id: &str, course: &Course) -> Result<()> {
    let graph = Record { course: course.clone(), ..get(db, id)? };
    db.execute(
        "UPDATE lanes SET prepared = 0
         WHERE graph_id = ?1 AND (SELECT folder FROM graphs WHERE id = ?1) != ?2",
        [id, &graph.folder().to_string_lossy()],
    )?;
    db.execute(
        "UPDATE graphs SET course = ?1, queue_id = ?2, folder = ?3 WHERE id = ?4",
        params![
            serde_json::to_value(course)?,
            graph.queue_id(),
            graph.folder().to_string_lossy(),
            id
        ],
    )?;
    Ok(())
}

/// Makes a stopped graph forget where it was in a spec, if that is the one that it had in hand.
pub fn let_go(db: &Connection, id: &str, spec_id: &str) -> Result<()> {
    flights::of_spec(db, id, spec_id)?.map_or(Ok(()), |flight| flights::abandon(db, id, &flight))
}

pub fn set_archived(db: &Connection, id: &str, archived: bool) -> Result<()> {
    db.execute("UPDATE graphs SET archived = ? WHERE id = ?", params![archived, id])?;
    Ok(())
}

pub fn set_autorun_at(
    db: &Connection,
    id: &str,
    at: Option<Timestamp>,
    launches: bool,
) -> Result<()> {
    let update = "UPDATE graphs SET autorun_at = ?, autorun_launches = ? WHERE id = ?";
    db.execute(update, params![at, launches, id])?;
    Ok(())
}

pub fn get(db: &Connection, id: &str) -> Result<Record> {
    let mut query = db.prepare_cached("SELECT * FROM graph_records WHERE id = ?")?;
    let found = query.query_and_then([id], Record::from_row)?.next();
    found.unwrap_or_else(|| bail!(Error::not_found(format!("there is no graph {id}"))))
}

/// Like `resolve` and the listings, it leaves out background agents, which have their own requests.
pub fn all(db: &Connection) -> Result<Vec<Record>> {
    Ok(with_background(db)?.into_iter().filter(|graph| !graph.is_background()).collect())
}

pub fn with_background(db: &Connection) -> Result<Vec<Record>> {
    db.prepare_cached("SELECT * FROM graph_records")?
        .query_and_then([], Record::from_row)?
        .collect()
}

/// The ids of the graphs that drain a queue, or last drained it.
pub fn of_queue(db: &Connection, queue_id: &str) -> Result<Vec<String>> {
    let mut query = db.prepare_cached("SELECT id FROM graphs WHERE queue_id = ?")?;
    Ok(query.query_map([queue_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The graph that is working on a spec, or has stopped in the middle of it.
pub fn holding(db: &Connection, spec_id: &str) -> Result<Option<Record>> {
    let mut query = db.prepare_cached(
        "SELECT * FROM graph_records WHERE id IN (SELECT graph_id FROM lanes WHERE spec_id = ?)",
    )?;
    query.query_and_then([spec_id], Record::from_row)?.next().transpose()
}

/// The graph that `resolve` finds.
pub fn named(db: &Connection, wanted: &str) -> Result<Record> {
    get(db, &resolve(db, wanted)?)
}

/// The id of the graph that a person means by an id, a name or an id's prefix.
pub fn resolve(db: &Connection, wanted: &str) -> Result<String> {
    let graphs: Vec<(String, String, String)> = db
        .prepare_cached("SELECT id, name, workdir FROM graphs WHERE NOT background")?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let namesakes = graphs.iter().filter(|(_, name, _)| name == wanted);
    let places =
        Vec::from_iter(namesakes.map(|(id, _, folder)| format!("{} (in {folder})", id::short(id))));
    ensure!(
        places.len() < 2,
        Error::bad_request(format!(
            "`{wanted}` fits several graphs; use one of {}",
            listed(&places)
        ))
    );
    Ok(id::resolve("graph", wanted, graphs, |(id, name, _)| (id, name))?.0)
}

pub fn set_status(
    db: &Connection,
    id: &str,
    status: GraphStatus,
    blocker: Option<&str>,
) -> Result<()> {
    db.prepare_cached(
        "UPDATE graphs SET status = ?, blocker = ?, updated_at = ?, pause_pending = 0 WHERE id = ?",
    )?
    .execute(params![status.as_str(), blocker, Timestamp::now(), id])?;
    Ok(())
}

pub fn pause_all_at_next_start(db: &Connection) -> Result<()> {
    Ok(db.execute("UPDATE graphs SET pause_pending = 1 WHERE status = 'running'", []).map(drop)?)
}

pub fn set_pause_pending(db: &Connection, id: &str, pending: bool) -> Result<()> {
    db.execute("UPDATE graphs SET pause_pending = ? WHERE id = ?", params![pending, id])?;
    Ok(())
}

/// Has each lane run the preparation again before its next spec.
pub fn unprepare(db: &Connection, id: &str) -> Result<()> {
    db.execute("UPDATE lanes SET prepared = 0 WHERE graph_id = ?", [id])?;
    Ok(())
}

/// Counts a spec that has ended, and gives how many in a row have now been parked.
pub fn count_parked(db: &Connection, id: &str, is_parked: bool) -> Result<u32> {
    let mut count = db.prepare_cached(
        "UPDATE graphs SET parked_in_a_row = iif(?, parked_in_a_row + 1, 0) WHERE id = ?
         RETURNING parked_in_a_row",
    )?;
    Ok(count.query_row(params![is_parked, id], |row| row.get(0))?)
}
