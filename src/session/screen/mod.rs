//! Keeping each session's screen and scrollback for the next daemon, and for the next boot.
//!
//! The file is at most moments behind. The modes, which a program sets once and relies on, go to the
//! keeper before anything else is done, and so does the screen itself while the disk takes nothing.

mod file;
mod journal;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use canopy_protocol::session::Session;

use super::live::Live;
use super::memory::Slot;
use crate::dispatch::Services;
use crate::scribe::{self, Scribe};
use crate::terminal::{Emulator, Size};
pub use file::Change;
use file::{Draft, Loaded};
use journal::Condition;
pub use journal::Journal;

/// The least time between two writes.
const BETWEEN_WRITES: Duration = Duration::from_millis(2);
/// The time between two images of a flood, which is what a crash may cost. A long scrollback gets
/// more, so that making its images takes one part in a hundred.
const BETWEEN_IMAGES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(4)];
const ONE_PART_IN: u32 = 100;
/// How much scrollback the keeper holds of a screen that cannot be written: as a rule, and when
/// the daemon leaves.
const ROWS_RESCUED: usize = 1000;
const ROWS_RESCUED_AT_LAST: usize = 10_000;

#[derive(Clone)]
pub struct Screens {
    services: Arc<Services>,
    scribe: Scribe,
}

pub struct Screen {
    pub emulator: Emulator,
    pub journal: Arc<Journal>,
    /// It is as the last daemon had it.
    pub is_whole: bool,
}

impl Screens {
    pub fn start(services: Arc<Services>) -> std::io::Result<Self> {
        Ok(Self { services, scribe: Scribe::start("screens", BETWEEN_WRITES)? })
    }

    fn folder(&self) -> PathBuf {
        self.services.home.join("screens")
    }

    pub fn blank(&self, item: &Session) -> Screen {
        let lines = self.services.config.current().scrollback_lines;
        let emulator = Emulator::new(Size::clamped(item.cols, item.rows), lines);
        let journal = Journal::new(self.folder().join(&item.id), self.scribe.clone());
        Screen { emulator, journal, is_whole: false }
    }

    /// It blocks.
    pub fn load(&self, item: &Session) -> Screen {
        let (path, processes) = (self.folder().join(&item.id), &self.services.processes);
        let rescued = Slot::Screen.recall::<String>(processes, &item.id);
        let rescued = rescued.and_then(|text| STANDARD.decode(text).ok());
        let is_from_file = rescued.is_none();
        let bytes = rescued.or_else(|| std::fs::read(&path).ok()).unwrap_or_default();
        let lines = self.services.config.current().scrollback_lines;
        let Loaded { mut emulator, mut is_whole, replayed } =
            file::load(&bytes, Size::clamped(item.cols, item.rows), lines);
        if !is_whole {
            tracing::info!("some output of session `{}` was not saved", item.name);
        }
        let modes = Slot::Modes.recall(processes, &item.id);
        if let Some(modes) = modes.filter(|modes| *modes != emulator.modes()) {
            emulator.set_modes(modes);
            is_whole = false;
        }
        is_whole &= is_from_file;
        let journal = Journal::new(path, self.scribe.clone());
        if is_whole {
            journal.go_on(bytes.len() - replayed, replayed);
        }
        Screen { emulator, journal, is_whole }
    }

    /// When the session last printed, if it has a file. It blocks.
    pub fn written_at(&self, id: &str) -> Option<jiff::Timestamp> {
        self.folder().join(id).metadata().ok()?.modified().ok()?.try_into().ok()
    }

    /// It blocks.
    pub fn remove_all_but(&self, is_kept: impl Fn(&str) -> bool) {
        for id in scribe::names_in(&self.folder()).iter().filter(|id| !is_kept(id)) {
            let _ = std::fs::remove_file(self.folder().join(id));
        }
    }
}

/// Keeps the file short, and mends it, until it is removed. Only output wakes this.
pub async fn follow(live: Arc<Live>) {
    let keep_short = async {
        loop {
            if live.journal.is_due() {
                between_updates(&live).await;
                let began = Instant::now();
                save_whole(&live);
                let [least, most] = BETWEEN_IMAGES;
                let pause = (began.elapsed() * ONE_PART_IN).clamp(least, most);
                rescue_if_unwritable(&live, ROWS_RESCUED).await;
                tokio::time::sleep(pause).await;
            }
            live.journal.due.notified().await;
        }
    };
    tokio::select! {
        biased;
        () = live.journal.removed.notified() => {}
        () = keep_short => {}
    }
}

/// An image would show half of a synchronized update. One program may never be outside of one.
async fn between_updates(live: &Live) {
    let Some(deadline) = live.state().emulator.update_deadline() else { return };
    let mut redrawn = live.redrawn.subscribe();
    let has_ended = redrawn.wait_for(|()| live.state().emulator.update_deadline().is_none());
    let _ = tokio::time::timeout_at(deadline.into(), has_ended).await;
}

/// For a screen that has been changed other than by a `Change`.
pub fn save_whole(live: &Live) {
    live.journal.begin(Draft::of(&mut live.state().emulator, usize::MAX));
    live.redrawn.send_replace(());
}

async fn rescue_if_unwritable(live: &Live, rows: usize) {
    let rescued = (live.journal.flush().await == Condition::Unwritable)
        .then(|| STANDARD.encode(Draft::of(&mut live.state().emulator, rows).seal()));
    Slot::Screen.put(&live.services.processes, &live.id, rescued.as_ref());
}

/// For a session whose output is read no more.
pub async fn put_away(live: &Live) {
    if live.journal.flush().await != Condition::Current {
        save_whole(live);
        rescue_if_unwritable(live, ROWS_RESCUED_AT_LAST).await;
    }
}

#[cfg(test)]
mod tests;
