//! Finds the specs around one place in a list. Only those are then read whole.

use anyhow::Result;
use canopy_protocol::backlog::GetWindow;
use rusqlite::{Connection, OptionalExtension, Row};

const MAX_REACH: usize = 500;

#[derive(Debug, PartialEq)]
pub struct Span {
    pub total: usize,
    pub centre: usize,
    pub first: usize,
    pub ids: Vec<String>,
}

pub fn span(db: &Connection, queue_id: Option<&str>, asked: &GetWindow) -> Result<Span> {
    // Row numbers are in the indexes, so without a filter no spec is read to put them in order.
    let (table, id, source) = match queue_id {
        Some(_) => ("queue_members", "spec_id", "queue_id = ?1 ORDER BY position"),
        None => ("specs", "id", "?1 IS NULL ORDER BY rowid"),
    };
    let rows = match asked.filter.trim() {
        "" => (db.prepare_cached(&format!("SELECT rowid FROM {table} WHERE {source}"))?)
            .query_map([queue_id], |row| row.get(0))?
            .collect::<Result<Vec<i64>, _>>()?,
        filter => matching(db, queue_id, filter)?,
    };
    let wanted = match (&asked.spec_id, asked.place) {
        (None, None) if asked.filter.trim().is_empty() => first_open(db, queue_id)?,
        (wanted, _) => wanted.clone(),
    };
    let own = match queue_id {
        Some(_) => "SELECT rowid FROM queue_members WHERE queue_id = ?1 AND spec_id = ?2",
        None => "SELECT rowid FROM specs WHERE ?1 IS NULL AND id = ?2",
    };
    let own: Option<i64> =
        db.prepare_cached(own)?.query_row((queue_id, wanted), |row| row.get(0)).optional()?;
    let centre = rows.iter().position(|&row| Some(row) == own).or(asked.place).unwrap_or_default();
    let (centre, reach) = (centre.min(rows.len().saturating_sub(1)), asked.reach.min(MAX_REACH));
    let first = centre.saturating_sub(reach);
    let mut id_of = db.prepare_cached(&format!("SELECT {id} FROM {table} WHERE rowid = ?"))?;
    let near = rows.iter().take(centre + reach + 1).skip(first);
    let ids = near.map(|row| id_of.query_row([row], |row| row.get(0))).collect::<Result<_, _>>()?;
    Ok(Span { total: rows.len(), centre, first, ids })
}

/// SQLite folds the case of ASCII letters only, so the words are compared here.
fn matching(db: &Connection, queue_id: Option<&str>, filter: &str) -> Result<Vec<i64>> {
    let query = match queue_id {
        Some(_) => {
            "SELECT queue_members.rowid, concat_ws(' ', code, name, status, group_name)
             FROM queue_members JOIN specs ON id = spec_id WHERE queue_id = ?1 ORDER BY position"
        }
        None => {
            "SELECT rowid, concat_ws(' ', code, name, status) FROM specs
             WHERE ?1 IS NULL ORDER BY rowid"
        }
    };
    let filter = filter.to_lowercase();
    let admit = |row: &Row| -> Result<Option<i64>> {
        let text = row.get_ref(1)?.as_str()?.to_lowercase();
        Ok(filter.split_whitespace().all(|word| text.contains(word)).then_some(row.get(0)?))
    };
    db.prepare_cached(query)?
        .query_and_then([queue_id], admit)?
        .filter_map(Result::transpose)
        .collect()
}

fn first_open(db: &Connection, queue_id: Option<&str>) -> Result<Option<String>> {
    let query = match queue_id {
        Some(_) => {
            "SELECT id FROM queue_members JOIN specs ON id = spec_id
             WHERE queue_id = ?1 AND status NOT IN ('completed', 'skipped') ORDER BY position"
        }
        None => {
            "SELECT id FROM specs
             WHERE ?1 IS NULL AND status NOT IN ('completed', 'skipped') ORDER BY rowid"
        }
    };
    Ok(db.prepare_cached(query)?.query_row([queue_id], |row| row.get(0)).optional()?)
}

pub fn open_count(db: &Connection) -> Result<u32> {
    let query = "SELECT count(*) FROM specs WHERE status NOT IN ('completed', 'skipped')";
    Ok(db.prepare_cached(query)?.query_row([], |row| row.get(0))?)
}
