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
    /// Its preparation has passed since it was last defined.
    pub prepared: bool,
    pub parked_in_a_row: u32,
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
            prepared: row.get("prepared")?,
            parked_in_a_row: row.get("parked_in_a_row")?,
            pause_pending: row.get("pause_pending")?,
        })
    }

    pub fn name(&self) -> &str {
        &self.definition.document.name
    }

    /// The queue that it drains, or last drained.
    pub fn queue_id(&self) -> &str {
        self.course.queue_id.as_ref().unwrap_or(&self.definition.queue_id)
    }

    pub fn worktree(&self) -> Option<&Worktree> {
        self.course.worktree.as_ref().or(self.definition.worktree.as_ref())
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
    let (before, mut shape) = (get(db, id)?, write(db, id, definition)?);
    if before.status == GraphStatus::Running {
        return Ok(());
    }
    set_course(db, id, &before.course)?;
    let Some(flight) = flights::get(db, id)? else { return Ok(()) };
    if let Some(own) = flight.spec_id.as_ref().and_then(|spec| definition.document_for(spec)) {
        shape = Shape::compile(&own)?;
    }
    if flight.spec_id.is_some() && shape.node(&flight.machine.node).is_some() {
        return Ok(());
    }
    flights::abandon(db, id)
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
        "INSERT INTO graphs (id, name, workdir, folder, queue_id, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET name = ?2, workdir = ?3, updated_at = ?6",
        params![
            id,
            name,
            definition.workdir.to_string_lossy(),
            definition.folder().to_string_lossy(),
            definition.queue_id,
            Timestamp::now(),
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
        "UPDATE graphs SET course = ?1, queue_id = ?2, prepared = prepared AND folder = ?3, folder = ?3
         WHERE id = ?4",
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
    if flights::get(db, id)?.is_none_or(|flight| flight.spec_id.as_deref() != Some(spec_id)) {
        return Ok(());
    }
    flights::abandon(db, id)
}

pub fn set_archived(db: &Connection, id: &str, archived: bool) -> Result<()> {
    db.execute("UPDATE graphs SET archived = ? WHERE id = ?", params![archived, id])?;
    Ok(())
}

pub fn set_autorun_at(db: &Connection, id: &str, at: Option<Timestamp>) -> Result<()> {
    db.execute("UPDATE graphs SET autorun_at = ? WHERE id = ?", params![at, id])?;
    Ok(())
}

pub fn get(db: &Connection, id: &str) -> Result<Record> {
    let mut query = db.prepare_cached("SELECT * FROM graph_records WHERE id = ?")?;
    let found = query.query_and_then([id], Record::from_row)?.next();
    found.unwrap_or_else(|| bail!(Error::not_found(format!("there is no graph {id}"))))
}

pub fn all(db: &Connection) -> Result<Vec<Record>> {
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
    let mut query = db.prepare_cached("SELECT * FROM graph_records WHERE current_spec_id = ?")?;
    query.query_and_then([spec_id], Record::from_row)?.next().transpose()
}

/// The id of the graph that a person means by an id, a name or an id's prefix.
pub fn resolve(db: &Connection, wanted: &str) -> Result<String> {
    let graphs: Vec<(String, String, String)> = db
        .prepare_cached("SELECT id, name, workdir FROM graphs")?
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
        "UPDATE graphs SET status = ?, blocker = ?, updated_at = ?, waiting = NULL, pause_pending = 0
         WHERE id = ?",
    )?
        .execute(params![status.as_str(), blocker, Timestamp::now(), id])?;
    Ok(())
}

pub fn set_pause_pending(db: &Connection, id: &str, pending: bool) -> Result<()> {
    db.execute("UPDATE graphs SET pause_pending = ? WHERE id = ?", params![pending, id])?;
    Ok(())
}

pub fn set_prepared(db: &Connection, id: &str, prepared: bool) -> Result<()> {
    db.execute("UPDATE graphs SET prepared = ? WHERE id = ?", params![prepared, id])?;
    Ok(())
}

pub fn set_parked_in_a_row(db: &Connection, id: &str, count: u32) -> Result<()> {
    db.prepare_cached("UPDATE graphs SET parked_in_a_row = ? WHERE id = ?")?
        .execute(params![count, id])?;
    Ok(())
}
