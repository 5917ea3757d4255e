//! Events whose hooks have still to run. One is stored in the transaction that makes it true.

use anyhow::Result;
use canopy_protocol::trigger::HookEvent;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::graphs::Record;

pub const SCHEMA: &str = "
CREATE TABLE owed_hooks (
    id INTEGER PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    occasion TEXT NOT NULL
) STRICT;";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Occasion {
    pub event: HookEvent,
    pub spec_id: Option<String>,
    pub node: Option<String>,
    pub blocker: Option<String>,
}

/// Does nothing for an event that has no hook.
pub fn owe(db: &Connection, graph: &Record, occasion: &Occasion) -> Result<()> {
    if graph.definition.document.hooks.get(&occasion.event).is_some_and(|hooks| !hooks.is_empty()) {
        db.prepare_cached("INSERT INTO owed_hooks (graph_id, occasion) VALUES (?, ?)")?
            .execute(params![graph.id, serde_json::to_string(occasion)?])?;
    }
    Ok(())
}
