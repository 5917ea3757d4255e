//! Removing what is past its retention.

use serde::{Deserialize, Serialize};

pub const MAX_RETENTION_DAYS: u32 = 3650;

operation! {
    /// Removes old output, log entries, uploads, shelved files, demos, worktrees and saved refs.
    "clean", High, [Owner],
    Clean {
        /// Only say what would go.
        #[serde(default)]
        dry_run: bool,
        /// In place of the retention settings.
        older_than_days: Option<u32>,
        /// Also forget projects whose folder is gone, and drop saved work that nothing needs.
        #[serde(default)]
        hard: bool,
        /// Do not rewrite the database to give its free pages back.
        #[serde(default)]
        no_reclaim: bool,
    }
    -> Cleaned, "cleaned"
}

words! {
    Stale {
        RunOutput = "run_output",
        Log = "log",
        Events = "events",
        Upload = "upload",
        ShelvedFile = "shelved_file",
        Database = "database",
        Demo = "demo",
        Project = "project",
        Worktree = "worktree",
        SavedRef = "saved_ref",
        Thread = "thread",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cleaned {
    pub removed: Vec<Removed>,
    /// What is old enough, but stays.
    pub kept: Vec<Spared>,
    /// What went wrong. The rest was done all the same.
    pub failures: Vec<String>,
    /// How many rows of the database were deleted or emptied.
    pub rows: u64,
    /// How much the database shrank, if it was rewritten.
    pub reclaimed_bytes: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    pub kind: Stale,
    pub what: String,
    /// Of files. Rows and refs count as 0.
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spared {
    pub what: String,
    pub why: String,
}
