//! SQLite, with one writer on a thread of its own. It knows no table: capabilities bring theirs.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags, Transaction};
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

#[derive(Clone)]
pub struct Store {
    jobs: mpsc::Sender<Job>,
}

impl Store {
    /// Opens the database and runs the migrations that it has not had, all or none of them.
    /// A migration's number is its place in the list, counted from 1.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let mut connection = open_migrated(path, migrations)
            .with_context(|| format!("cannot open {}", path.display()))?;
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new().name("store".into()).spawn(move || {
            for job in queue {
                // A panic rolls its transaction back and fails that one request.
                let _ = std::panic::catch_unwind(AssertUnwindSafe(|| job(&mut connection)));
            }
        })?;
        Ok(Self { jobs })
    }

    /// Runs `work` in one transaction, which commits if it succeeds. Work is queued when this is
    /// called and runs in that order, whether or not the result is awaited.
    pub fn transact<T, W>(&self, work: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Transaction) -> Result<T> + Send + 'static,
    {
        let (done, result) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move |connection| {
            let outcome = (|| {
                let transaction = connection.transaction()?;
                let value = work(&transaction)?;
                transaction.commit()?;
                Ok(value)
            })();
            let _ = done.send(outcome);
        }));
        async { result.await.context("the database failed; see `canopy daemon logs`")? }
    }
}

/// For commands that work without the daemon. `None` means that nothing has been stored yet.
pub fn open_read_only(path: &Path, migrations: &[&str]) -> Result<Option<Connection>> {
    if !path.exists() {
        return Ok(None);
    }
    let open = || {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let version = known_version(&connection, migrations)?;
        ensure!(
            version == 0 || version == migrations.len(),
            "it is from an older Canopy; run `canopy daemon start` to bring it up to date"
        );
        Ok((version > 0).then_some(connection))
    };
    open().with_context(|| format!("cannot open {}", path.display()))
}

fn open_migrated(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    let version = known_version(&connection, migrations)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA wal_autocheckpoint = 4000;",
    )?;
    connection.set_prepared_statement_cache_capacity(128);
    if version < migrations.len() {
        let transaction = connection.transaction()?;
        for (number, migration) in (1..).zip(migrations).skip(version) {
            transaction.execute_batch(migration).with_context(|| format!("migration {number}"))?;
            transaction.pragma_update(None, "user_version", number)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

fn known_version(connection: &Connection, migrations: &[&str]) -> Result<usize> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        version as usize <= migrations.len(),
        "it was written by a newer Canopy; upgrade this one"
    );
    Ok(version as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE fruit (name TEXT); INSERT INTO fruit VALUES ('fig');";
    const SECOND: &str = "ALTER TABLE fruit ADD COLUMN ripe INTEGER DEFAULT 1;";

    #[test]
    fn a_later_migration_keeps_what_was_stored() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        open_migrated(&path, &[FIRST]).unwrap();
        let connection = open_migrated(&path, &[FIRST, SECOND]).unwrap();
        let row = connection.query_one("SELECT name, ripe FROM fruit", [], |row| row.try_into());
        assert_eq!(row.ok(), Some(("fig".to_owned(), 1)));
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        open_migrated(&path, &[FIRST]).unwrap();
        open_migrated(&path, &[FIRST, SECOND, "nonsense"]).unwrap_err();
        let connection = open_migrated(&path, &[FIRST]).unwrap();
        assert!(connection.prepare("SELECT ripe FROM fruit").is_err());
    }

    #[test]
    fn a_newer_database_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        open_migrated(&path, &[FIRST, SECOND]).unwrap();
        assert!(open_migrated(&path, &[FIRST]).unwrap_err().to_string().contains("newer Canopy"));
    }
}
