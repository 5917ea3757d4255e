//! The daemon's end of the channel to the keeper.

use std::collections::HashMap;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use super::channel::{self, Notice, Order};
use super::{Launch, SpawnError};

pub struct Process {
    pub pid: u32,
    pub terminal: Option<OwnedFd>,
    exit: watch::Receiver<Option<i32>>,
}

impl Process {
    pub fn has_ended(&self) -> bool {
        self.exit.borrow().is_some()
    }

    /// The exit code, or 128 plus the signal that ended it.
    pub async fn wait(&self) -> i32 {
        let code = self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|code| *code);
        match code {
            Some(code) => code,
            // It was forgotten, so its end will never be told.
            None => std::future::pending().await,
        }
    }
}

/// What the keeper hands to a new daemon, besides its processes.
pub struct Handover {
    pub local: UnixListener,
    pub tcp: TcpListener,
    pub lock: OwnedFd,
    /// An earlier daemon ran under this keeper.
    pub restarted: bool,
}

/// Why a daemon ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Departure {
    /// Everything else ends with it.
    Stop,
    Restart,
}

#[derive(Clone)]
pub struct Processes(Arc<Shared>);

struct Shared {
    orders: Mutex<UnixStream>,
    table: Mutex<Table>,
    departure: watch::Sender<Option<Departure>>,
}

#[derive(Default)]
struct Table {
    starting: HashMap<String, oneshot::Sender<Result<Process, SpawnError>>>,
    exits: HashMap<String, watch::Sender<Option<i32>>>,
    /// Started by an earlier daemon.
    inherited: HashMap<String, Process>,
    memory: HashMap<String, String>,
}

impl Processes {
    pub fn connect(socket: UnixStream) -> Result<(Self, Handover)> {
        let mut table = Table::default();
        let handover = receive_handover(&socket, &mut table)?;
        let shared = Arc::new(Shared {
            orders: Mutex::new(socket.try_clone()?),
            table: Mutex::new(table),
            departure: watch::Sender::default(),
        });
        let listener = shared.clone();
        std::thread::Builder::new().name("keeper".into()).spawn(move || {
            let depart = |why| _ = listener.departure.send_replace(Some(why));
            while let Ok((notice, descriptor)) = next_notice(&socket) {
                match notice {
                    Notice::Stop => depart(Departure::Stop),
                    Notice::Leave => depart(Departure::Restart),
                    notice => listener.table.lock().note(notice, descriptor),
                }
            }
            depart(Departure::Stop);
        })?;
        Ok((Self(shared), handover))
    }

    pub async fn spawn(&self, launch: Launch) -> Result<Process, SpawnError> {
        let (started, outcome) = oneshot::channel();
        let key = launch.key.clone();
        self.0.table.lock().starting.insert(key.clone(), started);
        let failure = |message| SpawnError { message, permanent: false };
        if let Err(cause) = channel::send(&self.0.orders.lock(), &Order::Spawn(launch), None) {
            self.0.table.lock().starting.remove(&key);
            return Err(failure(format!("cannot ask the keeper for a process: {cause}")));
        }
        outcome.await.unwrap_or_else(|_| Err(failure("the keeper did not answer".into())))
    }

    /// Takes over a process that an earlier daemon started. It may have ended meanwhile.
    pub fn adopt(&self, key: &str) -> Option<Process> {
        self.0.table.lock().inherited.remove(key)
    }

    /// The keys of the processes that an earlier daemon started, and that nobody has adopted.
    pub fn unclaimed(&self) -> Vec<String> {
        self.0.table.lock().inherited.keys().cloned().collect()
    }

    /// Keeps a value for later daemons, in the keeper's memory and never on disk. `None` drops it.
    pub fn remember(&self, key: &str, value: Option<String>) {
        let before = match value.clone() {
            Some(value) => self.0.table.lock().memory.insert(key.into(), value),
            None => self.0.table.lock().memory.remove(key),
        };
        if before != value {
            self.order(&Order::Remember { key: key.into(), value });
        }
    }

    pub fn recall(&self, key: &str) -> Option<String> {
        self.0.table.lock().memory.get(key).cloned()
    }

    /// Every key that starts with `prefix`, with its value.
    pub fn recall_all(&self, prefix: &str) -> Vec<(String, String)> {
        let table = self.0.table.lock();
        let found = table.memory.iter().filter(|(key, _)| key.starts_with(prefix));
        found.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// From when it is asked for until it has ended or is forgotten.
    pub fn is_running(&self, key: &str) -> bool {
        let table = self.0.table.lock();
        table.exits.contains_key(key) || table.starting.contains_key(key)
    }

    /// Asks a process and all its descendants to end, and kills what is left after `grace`.
    pub fn end(&self, key: &str, grace: Duration) {
        self.order(&Order::End { key: key.into(), grace });
    }

    /// Lets the keeper drop a process's terminal and exit code. Its end is not told after this.
    pub fn forget(&self, key: &str) {
        self.adopt(key);
        self.0.table.lock().exits.remove(key);
        self.order(&Order::Forget { key: key.into() });
    }

    pub fn report_start(&self, outcome: Result<(), String>) {
        self.order(&match outcome {
            Ok(()) => Order::Ready { version: env!("CARGO_PKG_VERSION").into() },
            Err(reason) => Order::CannotStart { reason },
        });
    }

    /// Has the keeper end the daemon, and then everything else.
    pub fn stop_everything(&self) {
        self.order(&Order::Stop);
    }

    /// Ends when the keeper tells the daemon to leave, or is gone.
    pub async fn departure(&self) -> Departure {
        let mut told = self.0.departure.subscribe();
        told.wait_for(Option::is_some).await.ok().and_then(|why| *why).unwrap_or(Departure::Stop)
    }

    fn order(&self, order: &Order) {
        // A keeper that is gone stops the daemon through `departure`.
        let _ = channel::send(&self.0.orders.lock(), order, None);
    }
}

impl Table {
    fn note(&mut self, notice: Notice, terminal: Option<OwnedFd>) {
        match notice {
            Notice::Started { key, pid } => {
                let (ended, exit) = watch::channel(None);
                let process = Process { pid, terminal, exit };
                match self.starting.remove(&key) {
                    Some(asker) => drop(asker.send(Ok(process))),
                    None => drop(self.inherited.insert(key.clone(), process)),
                }
                self.exits.insert(key, ended);
            }
            Notice::NotStarted { key, error } => {
                if let Some(asker) = self.starting.remove(&key) {
                    let _ = asker.send(Err(error));
                }
            }
            Notice::Exited { key, code } => {
                if let Some(ended) = self.exits.remove(&key) {
                    ended.send_replace(Some(code));
                }
            }
            Notice::Remembered { key, value } => drop(self.memory.insert(key, value)),
            other => tracing::warn!("the keeper said {other:?} out of turn"),
        }
    }
}

fn receive_handover(socket: &UnixStream, table: &mut Table) -> Result<Handover> {
    let (mut local, mut tcp, mut lock) = (None, None, None);
    loop {
        let (notice, descriptor) = next_notice(socket)
            .context("only the keeper starts this role; run `canopy daemon start`")?;
        match notice {
            Notice::Lock => lock = descriptor,
            Notice::LocalListener => local = descriptor.map(Into::into),
            Notice::TcpListener => tcp = descriptor.map(Into::into),
            Notice::Welcome { restarted, .. } => {
                let handover =
                    || Some(Handover { local: local?, tcp: tcp?, lock: lock?, restarted });
                return handover().context("the keeper did not hand over its sockets");
            }
            notice => table.note(notice, descriptor),
        }
    }
}

/// Passes over those of a newer keeper.
fn next_notice(socket: &UnixStream) -> std::io::Result<(Notice, Option<OwnedFd>)> {
    loop {
        match channel::receive(socket) {
            Err(failure) if channel::is_unknown(&failure) => {}
            received => return received,
        }
    }
}
