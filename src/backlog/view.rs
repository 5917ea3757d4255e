//! Specs and queues as clients see them.

use anyhow::Result;
use canopy_protocol::backlog::{
    ListSpecs, Membership, QueueDetail, QueueMember, QueueRow, SpecDetail, SpecRow,
};
use rusqlite::{Connection, Row, params};

use super::{after, spec};
use crate::redact::redact;

/// All but the body, which a listing should not have to read.
const COLUMNS: &str =
    "specs.id, code, specs.name, status, attempts, workdir, spec_type, spec_scope,
                       committed_head, blocker, reason";

fn spec_row(db: &Connection, row: &Row) -> Result<SpecRow> {
    let id: String = row.get("id")?;
    Ok(SpecRow {
        after: after::earlier(db, &id)?,
        id,
        code: row.get("code")?,
        name: row.get("name")?,
        status: row.get::<_, String>("status")?.parse()?,
        attempts: row.get("attempts")?,
        workdir: Some(row.get::<_, String>("workdir")?).filter(|folder| !folder.is_empty()),
        spec_type: row.get("spec_type")?,
        spec_scope: row.get("spec_scope")?,
        commit: row.get("committed_head")?,
        blocker: row.get::<_, Option<String>>("blocker")?.as_deref().map(redact),
        reason: row.get("reason")?,
    })
}

pub fn row(db: &Connection, spec_id: &str) -> Result<SpecRow> {
    let mut query = db.prepare_cached(&format!("SELECT {COLUMNS} FROM specs WHERE id = ?"))?;
    query.query_row([spec_id], |row| Ok(spec_row(db, row)))?
}

/// Oldest first.
pub fn specs(db: &Connection, filter: &ListSpecs) -> Result<Vec<SpecRow>> {
    let status = filter.status.map(|status| status.as_str());
    db.prepare(&format!(
        "SELECT {COLUMNS} FROM specs WHERE (?1 IS NULL OR workdir = ?1)
         AND (?2 IS NULL OR status = ?2) AND (?3 IS NULL OR spec_type = ?3) ORDER BY rowid"
    ))?
    .query_and_then(params![filter.workdir, status, filter.spec_type], |row| spec_row(db, row))?
    .collect()
}

pub fn detail(db: &Connection, spec_id: &str) -> Result<SpecDetail> {
    let spec = spec::get(db, spec_id)?;
    Ok(SpecDetail {
        screenshots: Vec::new(),
        spec: row(db, spec_id)?,
        commit_message: spec.typed_message(),
        queues: memberships(db, spec_id)?,
        origin: spec.origin,
        description: spec.description,
        spend: Default::default(),
    })
}

pub fn memberships(db: &Connection, spec_id: &str) -> Result<Vec<Membership>> {
    db.prepare_cached(
        "SELECT id, name, group_name FROM queue_members JOIN queues ON id = queue_id
         WHERE spec_id = ? ORDER BY queues.rowid",
    )?
    .query_and_then([spec_id], |row| {
        Ok(Membership { id: row.get(0)?, name: row.get(1)?, group: row.get(2)? })
    })?
    .collect()
}

fn queue_row(row: &Row) -> rusqlite::Result<QueueRow> {
    let (id, name, done, total) = row.try_into()?;
    Ok(QueueRow { id, name, done, total })
}

/// The listed queues, oldest first.
pub fn queues(db: &Connection) -> Result<Vec<QueueRow>> {
    let query = "SELECT id, name, done, total FROM queues WHERE listed ORDER BY rowid";
    Ok(db.prepare(query)?.query_map([], queue_row)?.collect::<Result<_, _>>()?)
}

pub fn queue_summary(db: &Connection, queue_id: &str) -> Result<QueueRow> {
    let query = "SELECT id, name, done, total FROM queues WHERE id = ?";
    Ok(db.prepare_cached(query)?.query_row([queue_id], queue_row)?)
}

pub fn queue(db: &Connection, queue_id: &str) -> Result<QueueDetail> {
    let specs = db
        .prepare(&format!(
            "SELECT {COLUMNS}, group_name FROM queue_members JOIN specs ON id = spec_id
             WHERE queue_id = ? ORDER BY position"
        ))?
        .query_and_then([queue_id], |row| {
            Ok(QueueMember { spec: spec_row(db, row)?, group: row.get("group_name")? })
        })?
        .collect::<Result<_>>()?;
    Ok(QueueDetail { queue: queue_summary(db, queue_id)?, specs })
}
