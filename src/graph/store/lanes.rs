//! A graph's lanes.

use anyhow::Result;
use rusqlite::Connection;

/// Every lane that may have a worktree, in order. The first is always among them.
pub fn numbers(_db: &Connection, _graph_id: &str) -> Result<Vec<u32>> {
    Ok(vec![1])
}
