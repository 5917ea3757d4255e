//! What makes a keeper the only one of its home: the lock, and the sockets under it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::home::Home;
use crate::process::channel::Notice;

const USUAL_PORT: u16 = 7755;

#[derive(Debug, thiserror::Error)]
#[error("a daemon is already running; use it, or replace it with `canopy daemon restart`")]
pub struct AlreadyRunning;

pub struct Claim {
    lock: File,
    socket_path: PathBuf,
    control_path: PathBuf,
    pub control: UnixListener,
    local: Option<UnixListener>,
    tcp: Option<TcpListener>,
}

impl Claim {
    pub fn take(home: &Home, port: Option<u16>) -> Result<Self> {
        home.create()?;
        let lock = File::options().create(true).append(true).mode(0o600).open(home.lock());
        let lock = lock.with_context(|| format!("cannot write in {}", home.path().display()))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(AlreadyRunning),
            Err(TryLockError::Error(cause)) => bail!("cannot lock {:?}: {cause}", home.lock()),
        }
        let tcp = Some(listen_on_loopback(port)?);
        let (socket_path, control_path) = (home.socket()?, home.keeper_socket()?);
        let (local, control) = (Some(listen_at(&socket_path)?), listen_at(&control_path)?);
        control.set_nonblocking(true)?;
        Ok(Self { lock, socket_path, control_path, control, local, tcp })
    }

    /// What a new daemon is handed.
    pub fn notices(&self) -> [(Notice, Option<BorrowedFd<'_>>); 3] {
        [
            (Notice::Lock, Some(self.lock.as_fd())),
            (Notice::LocalListener, self.local.as_ref().map(AsFd::as_fd)),
            (Notice::TcpListener, self.tcp.as_ref().map(AsFd::as_fd)),
        ]
    }

    /// So that none waits for a daemon that is not coming. The port is kept: agents know it.
    pub fn turn_clients_away(&mut self) {
        let _ = fs::remove_file(&self.socket_path);
        self.local = None;
    }

    /// Also mends a socket whose file was removed.
    pub fn admit_clients(&mut self) -> Result<()> {
        if self.local.is_none() || !self.socket_path.exists() {
            self.local = Some(listen_at(&self.socket_path)?);
        }
        Ok(())
    }

    pub fn stop_listening(&mut self) {
        self.turn_clients_away();
        let _ = fs::remove_file(&self.control_path);
        self.tcp = None;
    }
}

fn listen_at(path: &Path) -> Result<UnixListener> {
    // With the lock held, a socket file can only be what a crash left.
    let _ = fs::remove_file(path);
    let listener =
        UnixListener::bind(path).with_context(|| format!("cannot listen on {}", path.display()))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

fn listen_on_loopback(asked: Option<u16>) -> Result<TcpListener> {
    let port = asked.unwrap_or(USUAL_PORT);
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Ok(listener) => Ok(listener),
        Err(cause) if asked.is_none() && cause.kind() == ErrorKind::AddrInUse => {
            Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?)
        }
        Err(cause) => bail!("cannot listen on port {port} ({cause}); choose another with --port"),
    }
}

/// Blocks until no keeper holds the home.
pub fn wait_until_stopped(home: &Home) -> Result<()> {
    Ok(File::open(home.lock())?.lock_shared()?)
}
