//! A graph's row: its definition, its status, and the lease on its folder.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, LogKind, SpecStatus};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::log::{self, Line};
use super::{flights, runs};
use crate::backlog::{queue, spec};
use crate::graph::definition::Definition;
use crate::graph::shape::Shape;
use crate::id;

#[derive(Debug, Clone)]
pub struct Record {
    pub id: String,
    pub definition: Definition,
    pub status: GraphStatus,
    /// Its preparation has passed since it was last defined.
    pub prepared: bool,
    pub parked_in_a_row: u32,
}

impl Record {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            definition: serde_json::from_value(row.get("definition")?)?,
            status: row.get::<_, String>("status")?.parse()?,
            prepared: row.get("prepared")?,
            parked_in_a_row: row.get("parked_in_a_row")?,
        })
    }

    pub fn name(&self) -> &str {
        &self.definition.document.name
    }

    fn refuse_if_running(&self) -> Result<()> {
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

/// Replaces the definition of a graph that is not running. A spec that was paused goes on where
/// it stopped if that node still exists, and otherwise from the entry.
pub fn redefine(db: &Connection, id: &str, definition: &Definition) -> Result<()> {
    get(db, id)?.refuse_if_running()?;
    let shape = write(db, id, definition)?;
    let Some(flight) = flights::get(db, id)? else { return Ok(()) };
    if flight.spec_id.is_some() && shape.node(&flight.machine.node).is_some() {
        return Ok(());
    }
    if let Some(spec_id) = &flight.spec_id {
        spec::set_status(db, spec_id, SpecStatus::Interrupted, None)?;
    }
    runs::interrupt_open(db, id)?;
    flights::remove(db, id)
}

fn write(db: &Connection, id: &str, definition: &Definition) -> Result<Shape> {
    let shape = Shape::compile(&definition.document)?;
    let steps: BTreeSet<_> = definition.preparation.iter().map(|step| &step.name).collect();
    ensure!(steps.len() == definition.preparation.len(), "two preparation steps share a name");
    let name = &definition.document.name;
    if name.trim().is_empty() || name.contains(char::is_control) {
        bail!(Error::bad_request(format!("{name:?} cannot name a graph; use one line of text")));
    }
    db.execute(
        "INSERT INTO graphs (id, name, workdir, folder, queue_id, updated_at, definition)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET name = ?2, workdir = ?3, folder = ?4, queue_id = ?5,
             updated_at = ?6, definition = ?7, prepared = 0",
        params![
            id,
            name,
            definition.workdir.to_string_lossy(),
            definition.folder().to_string_lossy(),
            definition.queue_id,
            Timestamp::now(),
            serde_json::to_string(definition)?,
        ],
    )?;
    Ok(shape)
}

pub fn get(db: &Connection, id: &str) -> Result<Record> {
    let mut query = db.prepare_cached("SELECT * FROM graphs WHERE id = ?")?;
    let found = query.query_and_then([id], Record::from_row)?.next();
    found.unwrap_or_else(|| bail!(Error::not_found(format!("there is no graph {id}"))))
}

pub fn all(db: &Connection) -> Result<Vec<Record>> {
    db.prepare_cached("SELECT * FROM graphs")?.query_and_then([], Record::from_row)?.collect()
}

/// The id of the graph that a person means by an id, a name or an id's prefix.
pub fn resolve(db: &Connection, wanted: &str) -> Result<String> {
    let graphs: Vec<(String, String)> = db
        .prepare_cached("SELECT id, name FROM graphs")?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    Ok(id::resolve("graph", wanted, graphs, |(id, name)| (id, name))?.0)
}

/// Makes a graph `running`, if it is fit to run, has work, and can lease its folder and queue.
pub fn begin(db: &Connection, id: &str, kind: LogKind) -> Result<Record> {
    let record = get(db, id)?;
    record.refuse_if_running()?;
    let Definition { document, queue_id, worktree, .. } = &record.definition;
    Shape::compile(document)?.entry()?;
    let folder = record.definition.folder().to_string_lossy();
    let holder: Option<String> = db
        .query_row(
            "SELECT name FROM graphs WHERE status = 'running' AND (folder = ? OR queue_id = ?)",
            params![folder, queue_id],
            |row| row.get(0),
        )
        .optional()?;
    if let Some(holder) = holder {
        bail!(Error::busy(format!("`{holder}` is running in {folder}; wait for it, or pause it")));
    }
    let (done, total) = queue::progress(db, queue_id)?;
    if flights::get(db, id)?.is_none() && queue::next(db, queue_id)?.is_none() {
        // A graph that stopped after its last spec has only its ending left to do.
        ensure!(
            record.status == GraphStatus::Paused && done == total,
            Error::bad_request(format!("`{}` has no spec left to run; add one", record.name()))
        );
    }
    db.execute("UPDATE graphs SET parked_in_a_row = 0 WHERE id = ?", [id])?;
    let place = worktree.as_ref().map_or(format!("in {folder}"), |w| format!("on {}", w.branch));
    let message = format!("{} of {total} specs to do, {place}", total - done);
    set_status(db, id, GraphStatus::Running, None)?;
    log::append(db, id, Line::new(kind, message))?;
    get(db, id)
}

pub fn set_status(
    db: &Connection,
    id: &str,
    status: GraphStatus,
    blocker: Option<&str>,
) -> Result<()> {
    db.prepare_cached("UPDATE graphs SET status = ?, blocker = ?, updated_at = ? WHERE id = ?")?
        .execute(params![status.as_str(), blocker, Timestamp::now(), id])?;
    Ok(())
}

pub fn set_prepared(db: &Connection, id: &str) -> Result<()> {
    db.execute("UPDATE graphs SET prepared = 1 WHERE id = ?", [id])?;
    Ok(())
}

pub fn set_parked_in_a_row(db: &Connection, id: &str, count: u32) -> Result<()> {
    db.prepare_cached("UPDATE graphs SET parked_in_a_row = ? WHERE id = ?")?
        .execute(params![count, id])?;
    Ok(())
}
