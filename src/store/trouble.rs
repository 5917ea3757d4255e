//! What can be wrong with the database as a whole, and how it is told from SQLite's errors.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use super::{beside, room};

/// It reads as a sentence for people. A transaction that meets it fails with it as the error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    #[error(
        "the disk that holds Canopy's data is full; free some room (`canopy clean` may help), then continue"
    )]
    Full,
    #[error("Canopy's database is damaged ({0}); run `canopy doctor --restore`")]
    Damaged(String),
}

impl Trouble {
    /// The trouble, if any, that is behind a failure of the database at `path`.
    pub fn behind(failure: &anyhow::Error, path: &Path) -> Option<Self> {
        failure.chain().find_map(|cause| {
            if let Some(trouble) = cause.downcast_ref::<Self>() {
                return Some(trouble.clone());
            }
            if let Some(cause) = cause.downcast_ref() {
                return room::is_lacking(cause).then_some(Self::Full);
            }
            match cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()? {
                ErrorCode::DiskFull => Some(Self::Full),
                ErrorCode::DatabaseCorrupt => Some(Self::Damaged("a page is unreadable".into())),
                ErrorCode::NotADatabase => Some(Self::Damaged("its header is unreadable".into())),
                // SQLite says no more than this of a quota, or of a file that it cannot make.
                ErrorCode::SystemIoFailure | ErrorCode::CannotOpen => {
                    (!room::is_left(path)).then_some(Self::Full)
                }
                _ => None,
            }
        })
    }
}

/// A file that exists once damage was seen, so that the next start checks before it trusts.
pub fn suspicion(database: &Path) -> PathBuf {
    beside(database, ".suspect")
}

pub fn suspect(database: &Path) {
    // It is empty, so it fits on a full disk. Without it, the damage is merely met again.
    let _ = super::create_private(&suspicion(database));
}

pub fn acquit(database: &Path) {
    let _ = fs::remove_file(suspicion(database));
}
