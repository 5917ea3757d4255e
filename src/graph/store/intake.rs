//! Specs that a node queued while its graph ran on a trigger alone. They go on from that node.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use super::{flights, graphs};

/// The node that queued a spec, and the spec that it ran on.
pub struct Intake {
    pub node: String,
    pub trigger_spec_id: String,
}

/// To be called when a run has added a spec to a queue.
pub fn note(db: &Connection, graph_id: &str, queue_id: &str, spec_id: &str) -> Result<()> {
    let Some(flight) = flights::get(db, graph_id)?.filter(|it| it.is_of_trigger) else {
        return Ok(());
    };
    if graphs::get(db, graph_id)?.queue_id() == queue_id {
        let row = (graph_id, spec_id, flight.machine.node, flight.spec_id);
        db.execute("REPLACE INTO intakes VALUES (?, ?, ?, ?)", row)?;
    }
    Ok(())
}

pub fn of_spec(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<Intake>> {
    let query = "SELECT node, trigger_spec_id FROM intakes WHERE graph_id = ? AND spec_id = ?";
    let found = db.prepare_cached(query)?.query_row([graph_id, spec_id], |row| {
        Ok(Intake { node: row.get(0)?, trigger_spec_id: row.get(1)? })
    });
    Ok(found.optional()?)
}

pub fn has_queued(db: &Connection, trigger_spec_id: &str, node: &str) -> Result<bool> {
    let query = "SELECT 1 FROM intakes WHERE trigger_spec_id = ? AND node = ?";
    Ok(db.prepare_cached(query)?.exists([trigger_spec_id, node])?)
}
