//! The one connection that writes, and what it learns of the database's health as it works.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use rusqlite::Connection;
use tokio::sync::watch;

use super::{Presence, Trouble, backup, opening, room, trouble};

/// Nothing tells of room that has come free, so a full disk is looked at this often.
const LOOK_FOR_ROOM: Duration = Duration::from_secs(2);

pub type Job = Box<dyn FnOnce(&mut Writer) + Send>;

pub struct Writer {
    pub connection: Connection,
    pub path: PathBuf,
    /// A stand-in has none.
    pub presence: Option<Presence>,
    pub trouble: watch::Sender<Option<Trouble>>,
    /// It was opened on a full disk, in a way that keeps every other connection out.
    pub is_alone: bool,
}

impl Writer {
    pub fn serve(mut self, jobs: &Receiver<Job>) {
        let mut next_look = Instant::now();
        loop {
            let job = match self.is_full() {
                true => jobs.recv_timeout(next_look.saturating_duration_since(Instant::now())),
                false => jobs.recv().map_err(RecvTimeoutError::from),
            };
            let was_full = self.is_full();
            match job {
                // A panic rolls its transaction back and fails that one request.
                Ok(job) => drop(std::panic::catch_unwind(AssertUnwindSafe(|| job(&mut self)))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if Instant::now() >= next_look {
                if was_full {
                    self.look_for_room();
                }
                next_look = Instant::now() + LOOK_FOR_ROOM;
            }
        }
    }

    /// Runs `work`, and puts a failure that comes of trouble in words for people.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        if let Some(loss) = self.presence.and_then(|it| it.loss(&self.path)) {
            if !matches!(*self.trouble.borrow(), Some(Trouble::Damaged(_))) {
                self.rescue();
            }
            self.raise(loss.clone());
            return Err(loss.into());
        }
        work(&mut self.connection).map_err(|failure| {
            let Some(trouble) = Trouble::behind(&failure, &self.path) else { return failure };
            if self.raise(trouble.clone()) {
                tracing::error!("the database failed: {failure:#}");
            }
            trouble.into()
        })
    }

    /// The connection still reads a deleted file, so a restore need lose nothing.
    fn rescue(&self) {
        // A home that was deleted whole is meant to be gone.
        if super::folder_of(&self.path).exists()
            && let Err(cause) = backup::make(&self.connection, &self.path, backup::DAILY)
        {
            tracing::warn!("what the database held cannot be rescued: {cause:#}");
        }
    }

    /// Damage outranks a full disk, and lasts as long as this daemon. Tells whether it is news.
    pub fn raise(&self, trouble: Trouble) -> bool {
        match trouble {
            Trouble::Full => room::give_up_reserve(&self.path),
            Trouble::Damaged(_) => trouble::suspect(&self.path),
        }
        self.trouble.send_if_modified(|known| {
            let is_news =
                !matches!(known, Some(Trouble::Damaged(_))) && known.as_ref() != Some(&trouble);
            if is_news {
                *known = Some(trouble);
            }
            is_news
        })
    }

    pub fn look_for_room(&mut self) {
        if !room::is_left(&self.path) {
            self.raise(Trouble::Full);
        } else if self.is_full() && self.write_again().is_ok() {
            room::reserve(&self.path);
            self.trouble.send_replace(None);
        }
    }

    fn write_again(&mut self) -> Result<()> {
        self.attempt(|db| {
            let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            Ok(db.pragma_update(None, "user_version", version)?)
        })?;
        if self.is_alone {
            // It takes no lock until it is used, and by then the old one has closed.
            self.connection = Connection::open(&self.path)?;
            opening::configure(&mut self.connection)?;
            self.is_alone = false;
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        *self.trouble.borrow() == Some(Trouble::Full)
    }
}
