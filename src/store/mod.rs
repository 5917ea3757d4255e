//! SQLite, with one writer on a thread of its own. It knows no table: capabilities bring theirs.

pub mod backup;
mod opening;
mod presence;
mod room;
mod trouble;
mod writer;

use std::any::Any;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, Transaction};
use tokio::sync::{oneshot, watch};

use opening::Opened;
pub use opening::{TooNew, known_version, migrate, open_read_only, refuse_if_lost};
use presence::Presence;
pub use room::has_room;
pub use trouble::Trouble;
use writer::{Job, Writer};

/// Types are erased so that a transaction and a channel are compiled once, not for each query.
type Answer = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce(&Transaction) -> Result<Answer> + Send>;
type Pending = oneshot::Receiver<Result<Answer>>;

#[derive(Clone)]
pub struct Store {
    jobs: mpsc::Sender<Job>,
    trouble: watch::Receiver<Option<Trouble>>,
    /// An empty database in memory stands in for one that was damaged at start.
    is_stand_in: bool,
    is_new: bool,
}

impl Store {
    /// Opens the database and runs the migrations that it has not had, all or none of them.
    /// A migration's number is its place in the list, counted from 1.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let is_new = !path.exists();
        let opened = opening::open(path, migrations)
            .with_context(|| format!("cannot open {}", path.display()))?;
        let (connection, found) = match opened {
            Opened::Shared(connection) => (connection, None),
            Opened::Alone(connection) => (connection, Some(Trouble::Full)),
            Opened::StandIn(connection, detail) => (connection, Some(Trouble::Damaged(detail))),
        };
        if found.is_none() {
            room::reserve(path);
        }
        let is_alone = found == Some(Trouble::Full);
        let is_stand_in = matches!(found, Some(Trouble::Damaged(_)));
        let ((jobs, queue), (tell, trouble)) = (mpsc::channel(), watch::channel(found));
        let presence = (!is_stand_in).then(|| Presence::of(path)).transpose()?;
        let writer = Writer { connection, path: path.into(), presence, trouble: tell, is_alone };
        std::thread::Builder::new().name("store".into()).spawn(move || writer.serve(&queue))?;
        Ok(Self { jobs, trouble, is_stand_in, is_new })
    }

    /// Runs `work` in one transaction, which commits if it succeeds. Work is queued when this is
    /// called and runs in that order, whether or not the result is awaited.
    pub fn transact<T, W>(&self, work: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Transaction) -> Result<T> + Send + 'static,
    {
        typed(self.queue_transaction(Box::new(move |transaction| Ok(Box::new(work(transaction)?)))))
    }

    fn queue_transaction(&self, work: Work) -> Pending {
        let damage = self.is_stand_in.then(|| self.trouble.borrow().clone()).flatten();
        let transact = move |connection: &mut Connection| {
            let (before, transaction) = (connection.total_changes(), connection.transaction()?);
            let value = work(&transaction);
            // A stand-in would lose what it is given, and what it lacks may well exist.
            if let Some(damage) = damage
                && (value.is_err() || transaction.total_changes() != before)
            {
                return Err(damage.into());
            }
            let value = value?;
            transaction.commit()?;
            Ok(value)
        };
        self.send(|writer| writer.attempt(transact))
    }

    /// For what no transaction may hold, such as `VACUUM`.
    pub fn with_connection<T, W>(&self, work: W) -> impl Future<Output = Result<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    {
        self.queue(move |writer| writer.attempt(work))
    }

    /// Makes all that was queued survive a loss of power. A commit alone survives only a crash,
    /// so this comes before an act that must not be forgotten and repeated.
    pub fn flush(&self) -> impl Future<Output = Result<()>> + use<> {
        let is_stand_in = self.is_stand_in;
        self.queue(move |writer| {
            // SQLite keeps no lock on its log, so opening and closing that costs it none.
            let log = beside(&writer.path, "-wal");
            writer.attempt(|_| {
                if !is_stand_in {
                    let missing = || Trouble::Damaged("its log is missing".into());
                    ensure!(log.exists(), missing());
                    File::open(log)?.sync_data()?;
                }
                Ok(())
            })
        })
    }

    /// `Full` clears by itself once there is room. `Damaged` stays.
    pub fn trouble(&self) -> watch::Receiver<Option<Trouble>> {
        self.trouble.clone()
    }

    /// Ends when there is trouble, or at once if there is some now.
    pub fn next_trouble(&self) -> impl Future<Output = Trouble> + use<> {
        let mut trouble = self.trouble();
        async move {
            match trouble.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()) {
                Some(trouble) => trouble,
                None => std::future::pending().await,
            }
        }
    }

    /// Fails with the trouble that there is. Room that has just been freed counts.
    pub async fn ensure_sound(&self) -> Result<()> {
        if *self.trouble.borrow() == Some(Trouble::Full) {
            self.look_for_room().await?;
        }
        self.trouble.borrow().clone().map_or(Ok(()), |trouble| Err(trouble.into()))
    }

    /// Whether there was no database before this one was opened.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Sets or clears `Full` now, for a caller that has reason to think that it has changed.
    pub fn look_for_room(&self) -> impl Future<Output = Result<()>> + use<> {
        self.queue(|writer| {
            writer.look_for_room();
            Ok(())
        })
    }

    /// Tells of damage that another connection has found.
    pub fn report_damage(&self, detail: String) -> impl Future<Output = Result<bool>> + use<> {
        self.queue(|writer| Ok(writer.raise(Trouble::Damaged(detail))))
    }

    fn queue<T, J>(&self, job: J) -> impl Future<Output = Result<T>> + use<T, J>
    where
        T: Send + 'static,
        J: FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    {
        typed(self.send(move |writer| Ok(Box::new(job(writer)?))))
    }

    fn send(&self, job: impl FnOnce(&mut Writer) -> Result<Answer> + Send + 'static) -> Pending {
        let (done, result) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move |writer| drop(done.send(job(writer)))));
        result
    }
}

async fn typed<T: 'static>(pending: Pending) -> Result<T> {
    let answer = pending.await.context("the database failed; see `canopy daemon logs`")??;
    let Ok(value) = answer.downcast() else { unreachable!("a job answers with its own type") };
    Ok(*value)
}

/// The file whose name is that of `path` and then `suffix`.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn create_private(path: &Path) -> std::io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}
