//! A run's output files, read as events.

mod entries;
mod operations;

use std::io;
use std::path::{Path, PathBuf};

pub use self::entries::Entries;
use crate::harness::{Event, Profile, Reader};
use crate::home::Home;
use crate::process::output::Follower;

/// Holds a run's `stdout` and `stderr`, and its launch files.
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub fn new(home: &Home, run_id: &str) -> Self {
        Self(home.join("runs").join(run_id))
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn prompt(&self) -> PathBuf {
        self.0.join("prompt.md")
    }

    pub fn stdout(&self) -> PathBuf {
        self.0.join("stdout")
    }

    pub fn stderr(&self) -> PathBuf {
        self.0.join("stderr")
    }
}

/// One of the two files. Its methods block.
pub struct Stream {
    pub follower: Follower,
    /// Some output was passed over.
    pub has_gap: bool,
    profile: Option<Profile>,
    reader: Reader,
}

impl Stream {
    /// With no profile, the file is plain text.
    pub fn new(follower: Follower, profile: Option<Profile>) -> Self {
        Self { follower, has_gap: false, reader: reader(profile.as_ref()), profile }
    }

    /// The events of the next chunk, or `None` if no more has been written.
    pub fn read(&mut self) -> io::Result<Option<Vec<Event>>> {
        let Some(chunk) = self.follower.read()? else { return Ok(None) };
        if chunk.after_gap {
            (self.has_gap, self.reader) = (true, reader(self.profile.as_ref()));
        }
        Ok(Some(self.reader.feed(&chunk.bytes)))
    }

    /// What was held back, once the process has ended.
    pub fn finish(&mut self) -> Vec<Event> {
        std::mem::replace(&mut self.reader, Reader::plain()).finish()
    }
}

fn reader(profile: Option<&Profile>) -> Reader {
    profile.map_or_else(Reader::plain, Profile::reader)
}
