//! Reads the files that were dropped.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::dropped::LocalFile;

/// The first reading whose paths are all files or folders, or else nothing.
pub fn inspect(readings: Vec<Vec<PathBuf>>) -> Vec<LocalFile> {
    let look = |path: PathBuf| {
        let found = path.metadata().ok().filter(|found| found.is_file() || found.is_dir())?;
        let path = std::path::absolute(path).ok()?;
        Some(LocalFile { path, size: found.len(), is_folder: found.is_dir() })
    };
    readings.into_iter().find_map(|paths| paths.into_iter().map(look).collect()).unwrap_or_default()
}

pub fn read(path: &Path, offset: u64, length: usize) -> Result<Vec<u8>, String> {
    let mut data = vec![0; length];
    match File::open(path).and_then(|file| file.read_exact_at(&mut data, offset)) {
        Ok(()) => Ok(data),
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            Err("it has changed since it was dropped".into())
        }
        Err(cause) => Err(cause.to_string()),
    }
}
