//! Specs that a node queued on a trigger's behalf. They go on from that node, its intake.

use anyhow::Result;
use canopy_protocol::graph::Condition;
use rusqlite::{Connection, OptionalExtension};

use super::{flights, graphs};
use crate::graph::definition::{Course, Intake};

/// To be called when a run has added a spec to a queue.
pub fn note(
    db: &Connection,
    graph_id: &str,
    lane: u32,
    queue_id: &str,
    spec_id: &str,
) -> Result<()> {
    let Some(flight) = flights::get(db, graph_id, lane)? else { return Ok(()) };
    let (graph, node) = (graphs::get(db, graph_id)?, &flight.machine.node);
    let Some(source_id) = flight.spec_id else { return Ok(()) };
    let is_watch = graph.course.firing.as_ref().is_some_and(|firing| firing.path.is_some());
    let is_own_work = if graph.queue_id() == queue_id {
        // Sent to the entry, the new spec would be taken in again, and so for ever.
        flight.is_of_trigger || (is_watch && flight.machine.is_at_its_first_node())
    } else {
        let leads_on = graph.shape_for(&source_id)?.next(node, &Condition::Pass).is_some();
        flight.is_of_trigger && leads_on && graphs::of_queue(db, queue_id)?.is_empty()
    };
    if !is_own_work {
        return Ok(());
    }
    db.execute("REPLACE INTO intakes VALUES (?, ?, ?, ?)", (graph_id, spec_id, node, &source_id))?;
    let intake = flight.is_of_trigger.then(|| Intake { node: node.clone(), source_id });
    let (queue_id, intake) = (Some(queue_id.into()), intake.or(graph.course.intake.clone()));
    graphs::set_course(db, graph_id, &Course { queue_id, intake, ..graph.course })
}

pub fn of_spec(db: &Connection, graph_id: &str, spec_id: &str) -> Result<Option<Intake>> {
    let query = "SELECT node, source_id FROM intakes WHERE graph_id = ? AND spec_id = ?";
    let found = db.prepare_cached(query)?.query_row([graph_id, spec_id], |row| {
        Ok(Intake { node: row.get(0)?, source_id: row.get(1)? })
    });
    Ok(found.optional()?)
}

pub fn has_queued(db: &Connection, source_id: &str, node: &str) -> Result<bool> {
    let query = "SELECT 1 FROM intakes WHERE source_id = ? AND node = ?";
    Ok(db.prepare_cached(query)?.exists([source_id, node])?)
}
