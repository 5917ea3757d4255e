//! Adds each change of a screen to its file at once, from another thread.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::file::{Change, Draft};
use crate::scribe::{self, Scribe};
use Condition::{Behind, Current, Removed, Unwritable};

/// A file is begun anew once its changes pass this, and half of its image. At twice that, the
/// rest is left to the next image, so that a flood is not copied to the disk.
const FEW_CHANGES: usize = 256 << 10;
/// Wrapping a scrollback anew takes about as long as this much output.
const WEIGHT_OF_A_RESIZE: usize = 64 << 10;

pub struct Journal {
    path: PathBuf,
    scribe: Scribe,
    book: Mutex<Book>,
    /// The file should be begun anew.
    pub due: Notify,
    pub removed: Notify,
}

#[derive(Default)]
struct Book {
    waiting: Draft,
    is_queued: bool,
    image: usize,
    changes: usize,
    condition: Condition,
}

/// Changes are added only to a file that is current. Any other must be begun anew.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Condition {
    Current,
    #[default]
    Behind,
    Unwritable,
    Removed,
}

impl Journal {
    /// It adds nothing before `begin` or `go_on`.
    pub fn new(path: PathBuf, scribe: Scribe) -> Arc<Self> {
        Arc::new(Self {
            path,
            scribe,
            book: Mutex::default(),
            due: Notify::new(),
            removed: Notify::new(),
        })
    }

    /// For a file that is whole, with that many bytes of each.
    pub fn go_on(&self, image: usize, changes: usize) {
        *self.book.lock() = Book { image, changes, condition: Current, ..Book::default() };
    }

    /// Replaces the file with one that starts so.
    pub fn begin(self: &Arc<Self>, start: Draft) {
        let mut book = self.book.lock();
        if book.condition == Removed {
            return;
        }
        (book.image, book.changes, book.condition, book.waiting) = (start.len(), 0, Current, start);
        drop(book);
        self.write();
    }

    /// It waits for `write`, so that a key's echo can leave first.
    pub fn add(&self, change: Change) {
        let mut book = self.book.lock();
        match book.condition {
            Current if book.changes > 2 * book.room() => {
                book.waiting.add_gap();
                book.condition = Behind;
            }
            Current => book.waiting.add(change),
            Behind | Unwritable | Removed => {}
        }
        book.changes += match change {
            Change::Output(bytes) => bytes.len() + 16,
            Change::Resize(_) => WEIGHT_OF_A_RESIZE,
            Change::EndOfUpdate => 16,
        };
        if book.is_due() {
            self.due.notify_one();
        }
    }

    pub fn write(self: &Arc<Self>) {
        let mut book = self.book.lock();
        if book.waiting.len() > 0 && !book.is_queued {
            book.is_queued = true;
            let journal = self.clone();
            self.scribe.queue(move || journal.write_now());
        }
    }

    pub async fn flush(self: &Arc<Self>) -> Condition {
        self.write();
        self.scribe.flush().await;
        self.book.lock().condition
    }

    pub fn is_due(&self) -> bool {
        self.book.lock().is_due()
    }

    pub fn remove(&self) {
        *self.book.lock() = Book { condition: Removed, ..Book::default() };
        self.removed.notify_one();
        let path = self.path.clone();
        self.scribe.queue(move || drop(std::fs::remove_file(path)));
    }

    fn write_now(&self) {
        let draft = {
            let mut book = self.book.lock();
            book.is_queued = false;
            std::mem::take(&mut book.waiting)
        };
        if draft.len() == 0 {
            return;
        }
        // It is opened each time, so that a session costs no descriptor for it.
        let written = match draft.starts_a_file() {
            true => scribe::replace(&self.path, &draft.seal()).map(drop),
            false => (File::options().append(true).open(&self.path))
                .and_then(|mut file| file.write_all(&draft.seal())),
        };
        let mut book = self.book.lock();
        let is_superseded = book.waiting.starts_a_file() || book.condition == Removed;
        if let (Err(cause), false) = (written, is_superseded) {
            tracing::debug!("{} cannot be written: {cause}", self.path.display());
            (book.condition, book.waiting) = (Unwritable, Draft::default());
            // A new start that failed is tried again after more output, and so not while idle.
            if book.changes > 0 {
                self.due.notify_one();
            }
        }
    }
}

impl Book {
    fn room(&self) -> usize {
        FEW_CHANGES.max(self.image / 2)
    }

    fn is_due(&self) -> bool {
        self.condition != Current || self.changes > self.room()
    }
}
