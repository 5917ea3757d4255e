//! Checked copies of the database, in `backups` beside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};

use super::{Trouble, beside, create_private, folder_of};
use crate::home;

pub const DAILY: &str = "daily.db";
pub const BEFORE_UPGRADE: &str = "before-upgrade.db";

#[derive(Debug, Clone)]
pub struct Backup {
    pub path: PathBuf,
    /// It holds everything that was stored before this.
    pub made_at: Timestamp,
    pub bytes: u64,
}

pub fn folder(database: &Path) -> PathBuf {
    folder_of(database).join("backups")
}

pub fn named(database: &Path, name: &str) -> Option<Backup> {
    let path = folder(database).join(name);
    let found = fs::metadata(&path).ok()?;
    Some(Backup { made_at: found.modified().ok()?.try_into().ok()?, bytes: found.len(), path })
}

/// The newest first.
pub fn all(database: &Path) -> Vec<Backup> {
    let mut found =
        Vec::from_iter([DAILY, BEFORE_UPGRADE].iter().flat_map(|it| named(database, it)));
    found.sort_by_key(|backup| std::cmp::Reverse(backup.made_at));
    found
}

/// Checks `source` and copies it. The backup of that name is replaced only by a whole, sound one.
pub fn make(source: &Connection, database: &Path, name: &str) -> Result<()> {
    check(source, "integrity_check")?;
    let path = folder(database).join(name);
    let partial = beside(&path, ".partial");
    home::create_private_folder(&folder(database))?;
    let made = copy(source, &partial).and_then(|()| put_in_place(&partial, &path));
    // Judged before the partial file goes, since that makes room.
    let made = made.map_err(|failure| match Trouble::behind(&failure, database) {
        Some(Trouble::Full) => anyhow!("the disk has no room for it"),
        Some(Trouble::Damaged(detail)) => anyhow!("the copy did not check clean: {detail}"),
        None => failure,
    });
    let _ = fs::remove_file(&partial);
    made.with_context(|| format!("cannot make the backup {}", path.display()))
}

/// Writes a compact copy with mode 0600, dated when it began, and checks it.
pub fn copy(source: &Connection, target: &Path) -> Result<()> {
    let began = std::time::SystemTime::now();
    let _ = fs::remove_file(beside(target, "-journal"));
    let file = create_private(target)?;
    // A path need not be UTF-8, and SQLite passes the bytes on.
    source.execute("VACUUM INTO CAST(? AS TEXT)", [target.as_os_str().as_encoded_bytes()])?;
    check(&open(target)?, "integrity_check")?;
    Ok(file.set_modified(began)?)
}

/// Renames a file so that a loss of power leaves it whole under one name or the other.
pub fn put_in_place(from: &Path, to: &Path) -> Result<()> {
    File::open(from)?.sync_all()?;
    fs::rename(from, to)?;
    Ok(File::open(folder_of(to))?.sync_all()?)
}

/// It changes nothing in the file, not even by a checkpoint when it closes.
pub fn open(path: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// Runs `integrity_check` or `quick_check`, and fails with the first damage that it finds.
pub fn check(connection: &Connection, pragma: &str) -> Result<()> {
    let found: String =
        connection.query_row(&format!("PRAGMA {pragma}(1)"), [], |row| row.get(0))?;
    match found.lines().find(|line| !line.starts_with("***")).unwrap_or_default() {
        "ok" => Ok(()),
        finding => {
            tracing::warn!(
                "{pragma} of {} found: {finding}",
                connection.path().unwrap_or_default()
            );
            bail!(Trouble::Damaged("it fails its integrity check".into()))
        }
    }
}
