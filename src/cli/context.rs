//! How a command reaches the daemon.

use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use canopy_protocol::client::{self, ClientError, Connection};
use canopy_protocol::daemon::Introduce;
use canopy_protocol::frame::Request;

use crate::config::Config;
use crate::dispatch::CALLER_VARIABLE;
use crate::home::Home;
use crate::keeper::{self, AlreadyRunning, Standing};
use crate::process;

/// How long another keeper may take to finish starting or stopping.
const CHANGE_OF_KEEPER: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const SILENT: &str =
    "the daemon does not answer; `canopy daemon restart` replaces it and keeps your sessions";

/// Why a daemon cannot be reached although its keeper is there.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OutOfOrder(pub String);

#[derive(Clone)]
pub struct Context {
    pub home: Home,
    pub port: Option<u16>,
}

impl Context {
    /// Never starts the daemon.
    pub fn connect(&self) -> Result<Connection> {
        let began = Instant::now();
        loop {
            match self.connect_once() {
                Err(failure) if is_unreachable(&failure) => match keeper::standing(&self.home) {
                    None => return Err(failure),
                    Some(Standing { gave_up: Some(why), .. }) => {
                        return Err(failure.context(OutOfOrder(why)));
                    }
                    // A daemon that died in mid-greeting has a successor, behind the same socket.
                    Some(_) if began.elapsed() < CHANGE_OF_KEEPER => {
                        std::thread::sleep(RETRY_PAUSE);
                    }
                    Some(_) => return Err(failure.context(OutOfOrder(SILENT.into()))),
                },
                outcome => return outcome,
            }
        }
    }

    fn connect_once(&self) -> Result<Connection> {
        let mut connection = Connection::open(&self.home.socket()?, self.token()?.trim())?;
        connection.tell(introduction()?)?;
        Ok(connection)
    }

    /// A connection with this process's token and environment, for a TUI on another machine.
    pub fn tunnel(&self) -> Result<UnixStream> {
        Ok(client::tunnel(&self.home.socket()?, self.token()?.trim(), introduction()?)?)
    }

    /// A launched process acts under its own token, and never falls back to the owner's.
    fn token(&self) -> Result<String, ClientError> {
        match std::env::var_os(CALLER_VARIABLE) {
            Some(token) => Ok(token.to_string_lossy().into_owned()),
            None => std::fs::read_to_string(self.home.token()).or(Err(ClientError::Unreachable)),
        }
    }

    /// `None` means that no daemon is running.
    pub fn connect_if_running(&self) -> Result<Option<Connection>> {
        match self.connect() {
            Err(failure) if is_unreachable(&failure) && !failure.is::<OutOfOrder>() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The settings as their files have them, for a command that needs no daemon.
    pub fn config(&self) -> Result<Config> {
        let config = Config::new(self.home.config());
        config.reload().map(|()| config)
    }

    pub fn keeper_gave_up(&self) -> bool {
        keeper::standing(&self.home).is_some_and(|keeper| keeper.gave_up.is_some())
    }

    pub fn connect_or_start(&self) -> Result<Connection> {
        // A daemon that an agent started would have that agent's environment.
        if super::owner::is_agent() {
            return self.connect();
        }
        let deadline = Instant::now() + CHANGE_OF_KEEPER;
        loop {
            match self.connect_if_running() {
                Ok(None) => {}
                Ok(Some(connection)) => return Ok(connection),
                Err(failure) if self.keeper_gave_up() => {
                    keeper::restart(&self.home, None).map_err(|_| failure)?;
                    return self.connect();
                }
                Err(failure) => return Err(failure),
            }
            match keeper::start_in_background(&self.home, self.port) {
                Ok(()) => return self.connect(),
                Err(failure) if !failure.is::<AlreadyRunning>() => return Err(failure),
                Err(_) if Instant::now() < deadline => std::thread::sleep(RETRY_PAUSE),
                Err(_) => anyhow::bail!(
                    "a daemon holds {} but does not answer; see `canopy daemon logs`",
                    self.home.lock().display()
                ),
            }
        }
    }
}

fn introduction() -> Result<Request> {
    let mut env = process::own_environment();
    // The daemon looks here first for what is named, and only a shell keeps PWD true.
    env.extend(current_folder().ok().map(|here| ("PWD".into(), here.display().to_string())));
    Ok(Request::new(&Introduce { env })?)
}

pub fn is_unreachable(failure: &anyhow::Error) -> bool {
    matches!(failure.downcast_ref(), Some(ClientError::Unreachable))
}

/// The folder that the command was run in.
pub fn current_folder() -> Result<std::path::PathBuf> {
    std::env::current_dir().context("the current folder is gone; change to another")
}
