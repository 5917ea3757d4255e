//! The keeper's own socket, which answers when the daemon hangs or is gone.
//!
//! A keeper outlives upgrades, so these messages only ever gain variants and optional fields.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::process::channel;

#[derive(Debug, Serialize, Deserialize)]
pub enum Plea {
    Standing,
    /// Answered once a new daemon is ready, or has failed.
    Restart {
        binary: Option<PathBuf>,
    },
    Stop,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Standing {
    pub pid: u32,
    pub version: String,
    /// That of the last daemon that became ready.
    pub daemon_version: Option<String>,
    /// Why it starts no daemon any more, and what to do about it.
    pub gave_up: Option<String>,
    /// The sessions and nodes that are running.
    pub processes: usize,
}

pub type Answer = Result<Standing, String>;

/// `None` means that no keeper is running.
pub fn standing(home: &Home) -> Option<Standing> {
    plead(home, &Plea::Standing).ok()
}

/// Replaces the daemon, from `binary` or else from the file that the last one came from.
pub fn restart(home: &Home, binary: Option<&Path>) -> Result<()> {
    plead(home, &Plea::Restart { binary: binary.map(Into::into) }).map(drop)
}

/// For when there is no daemon to ask.
pub fn stop(home: &Home) -> Result<()> {
    plead(home, &Plea::Stop).map(drop)
}

fn plead(home: &Home, plea: &Plea) -> Result<Standing> {
    let socket = UnixStream::connect(home.keeper_socket()?).context("no keeper is running")?;
    channel::send(&socket, plea, None)?;
    match channel::receive::<Answer>(&socket).context("the keeper has ended")?.0 {
        Ok(standing) => Ok(standing),
        Err(reason) => bail!(reason),
    }
}
