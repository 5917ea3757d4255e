//! The documents' index on disk. It is derived data, so one that cannot be used is made again.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use parking_lot::RwLock;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{Index, SCHEMA};
use crate::store::beside;

/// A change to the schema, or to how passages are cut, needs a new number.
const VERSION: i32 = 1;
const SUFFIXES: [&str; 3] = ["", "-wal", "-shm"];

pub struct IndexFile {
    path: PathBuf,
    /// Keeps readers out while the file is replaced.
    replacing: RwLock<()>,
}

impl IndexFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, replacing: RwLock::default() }
    }

    /// For the one writer.
    pub fn open(&self) -> Result<Index> {
        let current = || {
            let db = self.connect()?;
            let version: i32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            anyhow::Ok((version == VERSION).then_some(Index(db)))
        };
        match current() {
            Ok(Some(index)) => Ok(index),
            Err(cause) if !is_damage(&cause) => Err(cause),
            _ => self.replace(),
        }
        .with_context(|| format!("cannot open {}", self.path.display()))
    }

    /// With an empty one. The writer has closed the old one.
    pub fn replace(&self) -> Result<Index> {
        let _alone = self.replacing.write();
        for suffix in SUFFIXES {
            match std::fs::remove_file(beside(&self.path, suffix)) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause.into()),
                _ => {}
            }
        }
        let db = self.connect()?;
        db.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"))?;
        Ok(Index(db))
    }

    fn connect(&self) -> Result<Connection> {
        let db = Connection::open(&self.path)?;
        db.pragma_update(None, "journal_mode", "wal")?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        Ok(db)
    }

    /// `work` sees the index of one moment, and never waits for the writer.
    pub fn read<T>(&self, work: impl FnOnce(&Index) -> Result<T>) -> Result<T> {
        let _shared = self.replacing.read();
        let read = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let db = Connection::open_with_flags(&self.path, flags)?;
            db.execute_batch("BEGIN")?;
            work(&Index(db))
        };
        read().context(
            "the index cannot be read; `canopy rag purge` and `canopy rag backfill` make it again",
        )
    }

    pub fn bytes(&self) -> u64 {
        let sizes = SUFFIXES.iter().filter_map(|suffix| beside(&self.path, suffix).metadata().ok());
        sizes.map(|found| found.len()).sum()
    }
}

fn is_damage(cause: &anyhow::Error) -> bool {
    let code = cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
