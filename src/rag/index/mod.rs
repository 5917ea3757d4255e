//! Passages in SQLite, by their words and by their vectors. Everything here blocks.

mod file;
mod finding;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use canopy_protocol::rag::{Folder, IndexReport, Skipped};
use rusqlite::{Connection, params};

use super::model::Model;
use super::passages::Passage;
use super::words::{indexed, rejoined};
pub use file::IndexFile;

const SCHEMA: &str = include_str!("schema.sql");
const LISTED_SKIPS: usize = 100;
/// The file at `?1`, or those in that folder. `0` is the character after the slash.
const AT_OR_UNDER: &str =
    "(path = ?1 OR path > rtrim(?1, '/') || '/' AND path < rtrim(?1, '/') || '0')";
const LACKS_VECTOR: &str = "rowid > (SELECT coalesce(max(passage), 0) FROM vectors)";

pub struct Index(Connection);

/// A file as it was read.
pub struct Entry {
    pub path: String,
    pub stamp: String,
    pub passages: Result<Vec<Passage>>,
}

impl Index {
    pub fn in_memory() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(SCHEMA)?;
        Ok(Self(db))
    }

    /// By path.
    pub fn stamps_under(&self, path: &Path) -> Result<HashMap<String, String>> {
        let mut query =
            self.0.prepare(&format!("SELECT path, stamp FROM files WHERE {AT_OR_UNDER}"))?;
        let rows = query.query_map([path.to_string_lossy()], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Puts each in the place of what its path had, and gives the ids of the new passages.
    pub fn put(&mut self, entries: &[Entry]) -> Result<Vec<i64>> {
        let (db, mut ids) = (self.0.transaction()?, Vec::new());
        // FTS5 writes out what it has gathered before each removal, so those come first.
        entries.iter().try_for_each(|entry| remove(&db, &entry.path))?;
        for Entry { path, stamp, passages } in entries {
            let fault = passages.as_ref().err().map(|cause| format!("{cause:#}"));
            let file = db
                .prepare_cached("INSERT INTO files (path, stamp, fault) VALUES (?, ?, ?)")?
                .insert(params![path, stamp, fault])?;
            let name = path.rsplit_once('/').map_or("", |(_, name)| name);
            for Passage { page, line, heading, text } in passages.iter().flatten() {
                let body = indexed(text);
                let written = Some(text).filter(|text| **text != body);
                let id = db
                    .prepare_cached(
                        "INSERT INTO passages (file, page, line, heading, written)
                         VALUES (?, ?, ?, ?, ?)",
                    )?
                    .insert(params![
                        file,
                        page.map(|it| it as i64),
                        *line as i64,
                        heading,
                        written
                    ])?;
                db.prepare_cached("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)")?
                    .execute(params![id, indexed(&format!("{name} {heading}")), body])?;
                ids.push(id);
            }
        }
        db.commit()?;
        Ok(ids)
    }

    pub fn remove(&mut self, paths: &[String]) -> Result<()> {
        let db = self.0.transaction()?;
        paths.iter().try_for_each(|path| remove(&db, path))?;
        Ok(db.commit()?)
    }

    /// They are then read again by the next pass that comes to them.
    pub fn forget_skipped(&self) -> Result<()> {
        Ok(self.0.execute_batch("DELETE FROM files WHERE fault IS NOT NULL")?)
    }

    /// Drops the vectors of any other model, and tells how many passages lack one.
    pub fn adopt(&mut self, model: &Model) -> Result<usize> {
        if !self.is_embedded_by(model)? {
            let db = self.0.transaction()?;
            db.execute_batch("DELETE FROM vectors; DELETE FROM model")?;
            db.execute("INSERT INTO model VALUES (?)", [&model.fingerprint])?;
            db.commit()?;
        }
        self.count(&format!("passages WHERE {LACKS_VECTOR}"), [])
    }

    fn is_embedded_by(&self, model: &Model) -> Result<bool> {
        Ok(self.count("model WHERE fingerprint = ?", [&model.fingerprint])? > 0)
    }

    /// Gives vectors to the next `most` passages that lack one. It follows `adopt`.
    pub fn embed(&mut self, model: &Model, most: usize) -> Result<()> {
        let db = self.0.transaction()?;
        let next = format!(
            "SELECT rowid, title || ' ' || body FROM words WHERE {LACKS_VECTOR} ORDER BY rowid LIMIT {most}"
        );
        let passages: Vec<(i64, String)> =
            db.prepare(&next)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        for (id, text) in passages {
            db.prepare_cached("INSERT INTO vectors VALUES (?, ?)")?
                .execute(params![id, model.vector(&rejoined(&text))])?;
        }
        Ok(db.commit()?)
    }

    /// Without a model in use, vectors are dropped too.
    pub fn compact(&self, keeps_vectors: bool) -> Result<()> {
        if !keeps_vectors {
            self.0.execute_batch("DELETE FROM vectors")?;
        }
        self.0.execute_batch("INSERT INTO words (words) VALUES ('optimize'); VACUUM")?;
        self.empty_log()
    }

    /// Each search opens the file anew, and the log would only take room.
    pub fn empty_log(&self) -> Result<()> {
        Ok(self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }

    /// The part of a report that the index knows.
    pub fn report(&self, folders: Vec<String>) -> Result<IndexReport> {
        let folder = |path: String| {
            let documents =
                self.count(&format!("files WHERE fault IS NULL AND {AT_OR_UNDER}"), [&path])?;
            Ok(Folder { path, documents })
        };
        let mut skips = self.0.prepare(&format!(
            "SELECT path, fault FROM files WHERE fault IS NOT NULL ORDER BY path LIMIT {LISTED_SKIPS}"
        ))?;
        let skipped =
            skips.query_map([], |row| Ok(Skipped { path: row.get(0)?, reason: row.get(1)? }))?;
        Ok(IndexReport {
            folders: folders.into_iter().map(folder).collect::<Result<_>>()?,
            documents: self.count("files WHERE fault IS NULL", [])?,
            passages: self.count("passages", [])?,
            embedded: self.count("vectors", [])?,
            skipped: skipped.collect::<Result<_, _>>()?,
            skipped_count: self.count("files WHERE fault IS NOT NULL", [])?,
            ..IndexReport::default()
        })
    }

    fn count(&self, rows: &str, values: impl rusqlite::Params) -> Result<usize> {
        let query = format!("SELECT count(*) FROM {rows}");
        Ok(self.0.query_row(&query, values, |row| row.get::<_, u32>(0))? as usize)
    }
}

fn remove(db: &Connection, path: &str) -> Result<()> {
    db.prepare_cached(
        "DELETE FROM words WHERE rowid IN
         (SELECT passages.id FROM passages JOIN files ON files.id = file WHERE path = ?)",
    )?
    .execute([path])?;
    db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path])?;
    Ok(())
}
