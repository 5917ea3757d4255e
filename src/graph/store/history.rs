//! Keeping what is stored under a node's name with that node, when it is renamed.

use anyhow::Result;
use rusqlite::Connection;

use super::graphs::Record;
use super::{flights, parked};
use crate::backlog::notes;

/// `owner` is the bound spec whose own node it is. The graph must not be running.
pub fn rename_node(
    db: &Connection,
    graph: &Record,
    owner: Option<&str>,
    old: &str,
    new: &str,
) -> Result<()> {
    let id = graph.id.as_str();
    let goes_through = |spec_id: &str| match owner {
        Some(owner) => spec_id == owner,
        None => !graph.definition.overrides.contains_key(spec_id),
    };
    let query = "SELECT DISTINCT spec_id FROM node_runs
                 WHERE graph_id = ? AND node = ? AND spec_id IS NOT NULL";
    let specs: Vec<String> =
        db.prepare(query)?.query_map([id, old], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for spec_id in specs.iter().filter(|spec_id| goes_through(spec_id)) {
        db.prepare_cached(
            "UPDATE node_runs SET node = ? WHERE spec_id = ? AND graph_id = ? AND node = ?",
        )?
        .execute([new, spec_id, id, old])?;
        notes::rename_owner(db, spec_id, old, new)?;
    }
    if owner.is_none() {
        let turns = "UPDATE OR REPLACE turns SET ensemble = ? WHERE graph_id = ? AND ensemble = ?";
        db.execute(turns, [new, id, old])?;
        db.execute("UPDATE intakes SET node = ? WHERE graph_id = ? AND node = ?", [new, id, old])?;
    }
    for spec_id in parked::spec_ids(db, id)?.iter().filter(|spec_id| goes_through(spec_id)) {
        if let Some(mut aside) = parked::get(db, id, spec_id)? {
            aside.machine.rename(old, new);
            parked::put(db, id, spec_id, &aside)?;
        }
    }
    for mut flight in flights::all(db, id)? {
        if flight.spec_id.as_deref().is_some_and(goes_through) {
            flight.machine.rename(old, new);
            flights::save(db, id, &flight)?;
        }
    }
    // A lane with no flight still shows how each node did on its last spec.
    db.execute(
        "UPDATE lanes SET node_statuses = (
             SELECT json_group_object(iif(key = ?3, ?1, key), value) FROM json_each(node_statuses)
         ) WHERE graph_id = ?2 AND flight IS NULL",
        [new, id, old],
    )?;
    Ok(())
}
