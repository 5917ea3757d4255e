//! The uncommitted paths that each unfinished spec left in its folder.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};

use super::graphs::Record;

pub struct Left {
    pub spec_name: String,
    pub is_skipped: bool,
    pub paths: Vec<String>,
}

/// `dirty` tells of each path whether it is new. An older one is the spec's only if it was before.
pub fn record(
    db: &Connection,
    graph: &Record,
    spec_id: &str,
    dirty: &[(String, bool)],
) -> Result<()> {
    let mut query = db.prepare_cached("SELECT paths FROM left_dirty WHERE spec_id = ?")?;
    let before = query.query_row([spec_id], |row| row.get(0)).optional()?;
    let before: BTreeSet<String> =
        before.map(serde_json::from_value).transpose()?.unwrap_or_default();
    let own = dirty.iter().filter(|(path, is_new)| *is_new || before.contains(path));
    let paths = serde_json::to_string(&Vec::from_iter(own.map(|(path, _)| path)))?;
    let folder = graph.folder().to_string_lossy();
    let row = params![spec_id, graph.id, folder, paths];
    db.execute("REPLACE INTO left_dirty VALUES (?, ?, ?, ?)", row)?;
    Ok(())
}

pub fn has_left(db: &Connection, spec_id: &str) -> Result<bool> {
    let query = "SELECT 1 FROM left_dirty WHERE spec_id = ? AND paths != '[]'";
    Ok(db.prepare_cached(query)?.exists([spec_id])?)
}

pub fn forget(db: &Connection, spec_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM left_dirty WHERE spec_id = ?")?.execute([spec_id])?;
    Ok(())
}

/// What the other specs of this graph or its queue have left where it works.
pub fn by_others(db: &Connection, graph: &Record, own: Option<&str>) -> Result<Vec<Left>> {
    let mut query = db.prepare_cached(
        "SELECT name, paths, status = 'skipped' FROM left_dirty CROSS JOIN specs ON specs.id = left_dirty.spec_id
         WHERE folder = ?1 AND paths != '[]' AND specs.id IS NOT ?2
         AND status IN ('failed', 'interrupted', 'running', 'skipped')
         AND (graph_id = ?3 OR EXISTS (
             SELECT 1 FROM queue_members WHERE spec_id = specs.id AND queue_id = ?4
         ))",
    )?;
    let filter = params![graph.folder().to_string_lossy(), own, graph.id, graph.queue_id()];
    query
        .query_and_then(filter, |row| {
            let paths = serde_json::from_value(row.get(1)?)?;
            Ok(Left { spec_name: row.get(0)?, paths, is_skipped: row.get(2)? })
        })?
        .collect()
}
