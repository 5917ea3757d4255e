//! Files that were dropped on a remote host, on their way there.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use super::shelf::Addition;
use crate::dropped::LocalFile;

#[derive(Debug, Default)]
pub struct Uploads {
    pub local_home: Option<String>,
    /// A paste that may name files. Keys wait while the disk is asked.
    pub inspecting: Option<Dropped>,
    /// The first is under way.
    pub queue: VecDeque<Transfer>,
    pub begun: u64,
    /// The last drop, which the person may have meant the other way.
    pub last: Option<Dropped>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    Session(String),
    /// The composer's.
    Draft,
    Shelf(Addition),
}

#[derive(Debug, Clone)]
pub struct Dropped {
    /// As the terminal gave it.
    pub text: String,
    pub to: Destination,
    pub files: Vec<LocalFile>,
    pub went_as_text: bool,
}

#[derive(Debug)]
pub struct Transfer {
    pub number: u64,
    pub dropped: Dropped,
    /// Where the files that are whole lie on the host.
    pub paths: Vec<String>,
    /// The daemon's name for the file that is under way, and how much of it has come.
    pub id: String,
    pub received: u64,
    pub chunk: usize,
    pub asked_at: Timestamp,
    /// Of a request with no data.
    pub round_trip: SignedDuration,
}

impl Transfer {
    pub fn file(&self) -> Option<&LocalFile> {
        self.dropped.files.get(self.paths.len())
    }

    /// The bytes that have arrived, and all that there are.
    pub fn progress(&self) -> (u64, u64) {
        let sizes = || self.dropped.files.iter().map(|file| file.size);
        (sizes().take(self.paths.len()).sum::<u64>() + self.received, sizes().sum())
    }
}

impl Dropped {
    pub fn title(&self) -> String {
        match &self.files[..] {
            [file] => file.name(),
            files => format!("{} files", files.len()),
        }
    }
}
