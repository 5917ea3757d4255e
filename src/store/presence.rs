//! SQLite goes on writing to a file that has been deleted or replaced, and says nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Trouble;

/// Which file a path led to when it was opened.
#[derive(Clone, Copy)]
pub struct Presence {
    inode: u64,
}

impl Presence {
    pub fn of(path: &Path) -> std::io::Result<Self> {
        Ok(Self { inode: fs::metadata(path)?.ino() })
    }

    pub fn loss(self, path: &Path) -> Option<Trouble> {
        let state = match fs::metadata(path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => "missing",
            Ok(found) if found.ino() != self.inode => "another than it was",
            Ok(found) if found.len() == 0 => "empty",
            _ => return None,
        };
        Some(Trouble::Damaged(format!("its file is {state}")))
    }
}
