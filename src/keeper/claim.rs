//! What makes a keeper the only one of its home: the lock, and the sockets under it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::home::Home;
use crate::process::channel::Notice;

const USUAL_PORT: u16 = 7755;

#[derive(Debug, thiserror::Error)]
#[error("a daemon is already running; use it, or end it with `canopy daemon stop`")]
pub struct AlreadyRunning;

pub struct Claim {
    lock: File,
    socket_path: PathBuf,
    listeners: Option<(UnixListener, TcpListener)>,
}

impl Claim {
    pub fn take(home: &Home, port: Option<u16>) -> Result<Self> {
        home.create()?;
        let lock = File::options().create(true).append(true).open(home.lock());
        let lock = lock.with_context(|| format!("cannot write in {}", home.path().display()))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(AlreadyRunning),
            Err(TryLockError::Error(cause)) => bail!("cannot lock {:?}: {cause}", home.lock()),
        }
        let tcp = listen_on_loopback(port)?;
        let socket_path = home.socket()?;
        // With the lock held, a socket file can only be what a crash left.
        let _ = fs::remove_file(&socket_path);
        let local = UnixListener::bind(&socket_path)
            .with_context(|| format!("cannot listen on {}", socket_path.display()))?;
        fs::set_permissions(&socket_path, Permissions::from_mode(0o600))?;
        Ok(Self { lock, socket_path, listeners: Some((local, tcp)) })
    }

    /// What a new daemon is handed.
    pub fn notices(&self) -> Vec<(Notice, Option<BorrowedFd<'_>>)> {
        let mut notices = vec![(Notice::Lock, Some(self.lock.as_fd()))];
        if let Some((local, tcp)) = &self.listeners {
            notices.push((Notice::LocalListener, Some(local.as_fd())));
            notices.push((Notice::TcpListener, Some(tcp.as_fd())));
        }
        notices
    }

    pub fn stop_listening(&mut self) {
        let _ = fs::remove_file(&self.socket_path);
        self.listeners = None;
    }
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
