//! Where the work of each spec is.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::Connection;

/// `base` is the commit on which the work builds.
#[derive(Debug, Clone, PartialEq)]
pub enum Work {
    /// Committed or not.
    InFolder {
        folder: PathBuf,
        base: String,
    },
    Saved {
        reference: String,
        base: String,
    },
    Landed {
        base: String,
        commit: String,
    },
}

/// `None` for a spec that has not begun, or has changed nothing.
pub fn work_of(_db: &Connection, _graph_id: &str, _spec_id: &str) -> Result<Option<Work>> {
    Ok(None)
}
