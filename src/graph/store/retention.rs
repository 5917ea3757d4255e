//! What of a graph's past is still needed, and forgetting the rest.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Connection;

/// The graphs that may go on, and their runs for specs that are not done.
pub fn ids_in_use(db: &Connection) -> Result<Vec<String>> {
    let mut query = db.prepare_cached(
        "WITH live AS (SELECT id FROM graphs WHERE status IN ('running', 'paused'))
         SELECT id FROM live UNION ALL
         SELECT node_runs.id FROM node_runs LEFT JOIN specs ON specs.id = spec_id
         WHERE graph_id IN live AND coalesce(specs.status, '') NOT IN ('completed', 'skipped')",
    )?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Drops what the checks of finished specs printed. Verdicts, findings and costs stay.
pub fn trim_runs_before(db: &Connection, oldest: Timestamp) -> Result<usize> {
    let mut trim = db.prepare_cached(
        "UPDATE node_runs SET input = NULL, output = json_remove(output, '$.stdout', '$.stderr')
         WHERE ended_at < ?
         AND graph_id NOT IN (SELECT id FROM graphs WHERE status IN ('running', 'paused'))
         AND NOT EXISTS (
             SELECT 1 FROM specs WHERE id = spec_id AND status NOT IN ('completed', 'skipped'))
         AND (input IS NOT NULL OR coalesce(output -> 'stdout', output -> 'stderr') IS NOT NULL)",
    )?;
    Ok(trim.execute([oldest])?)
}

/// Whether a spec that is parked or in flight has its work under this ref.
pub fn needs_ref(db: &Connection, reference: &str) -> Result<bool> {
    let query = "SELECT 1 FROM set_aside WHERE instr(record, ?1)
                 UNION ALL SELECT 1 FROM lanes WHERE instr(flight, ?1)";
    Ok(db.prepare_cached(query)?.exists([reference])?)
}

/// Whether a saved ref holds an attempt at a spec that has since been completed. The ref of a
/// parked attempt is named after its last run, and that of a conflict after its commit.
pub fn is_superseded(db: &Connection, graph: &str, name: &str, commit: &str) -> Result<bool> {
    if commit.starts_with(name) {
        let query = "SELECT 1 FROM graphs WHERE instr(id, ?) = 1 AND status = 'completed'";
        return Ok(db.prepare_cached(query)?.exists([graph])?);
    }
    let mut query = db.prepare_cached(
        "SELECT 1 FROM node_runs JOIN specs ON specs.id = spec_id
         WHERE node_runs.id >= ?1 AND node_runs.id < ?1 || '~' AND instr(graph_id, ?2) = 1
         AND specs.status = 'completed'",
    )?;
    Ok(query.exists([name, graph])?)
}

/// Deletes a graph with every row that refers to it. Its queue and its specs stay.
pub fn delete_graph(db: &Connection, id: &str) -> Result<()> {
    let mut query = db.prepare_cached(
        r#"SELECT name, "from" FROM sqlite_schema, pragma_foreign_key_list(name)
           WHERE type = 'table' AND "table" = 'graphs'"#,
    )?;
    let columns: Vec<(String, String)> =
        query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (table, column) in columns {
        db.execute(&format!("DELETE FROM {table} WHERE {column} = ?"), [id])?;
    }
    db.execute("DELETE FROM graphs WHERE id = ?", [id])?;
    Ok(())
}
