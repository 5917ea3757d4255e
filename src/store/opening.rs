//! Opening the database. Nothing is written to it before it is known to be sound and not too new.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

use super::{Trouble, backup, beside, create_private, trouble};

/// A larger one would slow a restart. The daily check, or the first read of a bad page, finds it.
const CHECKED_AT_START_BYTES: u64 = 32 << 20;

pub enum Opened {
    Shared(Connection),
    /// The disk had no room for the index through which connections share the database.
    Alone(Connection),
    /// Empty and in memory, in place of one with this damage.
    StandIn(Connection, String),
}

pub fn open(path: &Path, migrations: &[&str]) -> Result<Opened> {
    let mut opened = open_migrated(path, migrations, false).map(Opened::Shared);
    let trouble_of = |opened: &Result<_>| Trouble::behind(opened.as_ref().err()?, path);
    if trouble_of(&opened) == Some(Trouble::Full) {
        super::room::give_up_reserve(path);
        opened = open_migrated(path, migrations, true).map(Opened::Alone);
    }
    match trouble_of(&opened) {
        None => opened,
        Some(Trouble::Full) => bail!("the disk is full; free some room, then start again"),
        Some(Trouble::Damaged(detail)) => {
            trouble::suspect(path);
            let mut connection = Connection::open_in_memory()?;
            configure(&mut connection)?;
            migrate(&mut connection, migrations, 0)?;
            Ok(Opened::StandIn(connection, detail))
        }
    }
}

fn open_migrated(path: &Path, migrations: &[&str], alone: bool) -> Result<Connection> {
    refuse_if_lost(path)?;
    if !path.exists() {
        create_private(path)?;
    }
    let mut connection = Connection::open(path)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if alone {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    let version = known_version(&connection, migrations)?;
    if trouble::suspicion(path).exists() {
        backup::check(&connection, "integrity_check")?;
        trouble::acquit(path);
    } else if fs::metadata(path)?.len() <= CHECKED_AT_START_BYTES {
        backup::check(&connection, "quick_check")?;
    }
    if 0 < version && version < migrations.len() {
        backup::make(&connection, path, backup::BEFORE_UPGRADE).context(
            "it needs an upgrade, which is not made without a backup; mend this, then start again",
        )?;
    }
    configure(&mut connection)?;
    migrate(&mut connection, migrations, version)?;
    Ok(connection)
}

/// SQLite would take it for a new one, whose backup would then replace the good one.
pub fn refuse_if_lost(path: &Path) -> Result<()> {
    let has_bytes = |path: &Path| fs::metadata(path).is_ok_and(|found| found.len() > 0);
    let was_there =
        || !backup::all(path).is_empty() || path.exists() && has_bytes(&beside(path, "-wal"));
    if !has_bytes(path) && was_there() {
        let state = if path.exists() { "empty" } else { "missing" };
        bail!(Trouble::Damaged(format!("its file is {state}")));
    }
    Ok(())
}

pub fn configure(connection: &mut Connection) -> Result<()> {
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;
         PRAGMA checkpoint_fullfsync = ON;",
    )?;
    // One that began as a reader would fail at once, and not wait, if another program is writing.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.set_prepared_statement_cache_capacity(128);
    Ok(())
}

/// Runs the migrations after `version`, all or none of them.
pub fn migrate(connection: &mut Connection, migrations: &[&str], version: usize) -> Result<()> {
    let transaction = connection.transaction()?;
    for (number, migration) in (1..).zip(migrations).skip(version) {
        transaction.execute_batch(migration).with_context(|| format!("migration {number}"))?;
        transaction.pragma_update(None, "user_version", number)?;
    }
    Ok(transaction.commit()?)
}

#[derive(Debug, thiserror::Error)]
#[error(
    "it was written by a newer Canopy, and is left untouched; upgrade this one (`canopy update`), or go back to a backup with `canopy doctor --restore`"
)]
pub struct TooNew;

pub fn known_version(connection: &Connection, migrations: &[&str]) -> Result<usize> {
    let version: i32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let version = usize::try_from(version)
        .map_err(|_| Trouble::Damaged("its header is unreadable".into()))?;
    ensure!(version <= migrations.len(), TooNew);
    Ok(version)
}

/// For commands that work without the daemon. `None` means that nothing has been stored yet.
pub fn open_read_only(path: &Path, migrations: &[&str]) -> Result<Option<Connection>> {
    let open = || {
        refuse_if_lost(path)?;
        if !path.exists() {
            return Ok(None);
        }
        let connection = backup::open(path)?;
        let version = known_version(&connection, migrations)?;
        if trouble::suspicion(path).exists() {
            backup::check(&connection, "integrity_check")?;
        }
        ensure!(
            version == 0 || version == migrations.len(),
            "it is from an older Canopy; run `canopy daemon start` to bring it up to date"
        );
        Ok((version > 0).then_some(connection))
    };
    open().map_err(|failure| match Trouble::behind(&failure, path) {
        Some(trouble) => anyhow!(trouble),
        None => failure.context(format!("cannot open {}", path.display())),
    })
}
