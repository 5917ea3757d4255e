//! Crews as they are stored. Every function works inside its caller's transaction.

use anyhow::Result;
use canopy_protocol::crew::Crew;
use rusqlite::Connection;

pub const SCHEMA: &str = "CREATE TABLE crews (name TEXT PRIMARY KEY, crew TEXT NOT NULL) STRICT;";

pub fn all(db: &Connection) -> Result<Vec<Crew>> {
    db.prepare_cached("SELECT crew FROM crews ORDER BY name")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect()
}
