//! Keeps a daemon running.

use std::fs::File;
use std::io::Write;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal};

use super::Mode;
use super::brood::was_signalled_to_end;
use super::patience::{Life, MOST_FAILURES, Patience};
use crate::home::{HOME_VARIABLE, Home};
use crate::process::channel::{self, Notice, Order};
use crate::text::printable;

const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

pub struct Supervisor {
    /// Taken at the start, since an upgrade replaces the file.
    binary: PathBuf,
    home: Home,
    mode: Mode,
    running: Option<Running>,
    /// When to start a daemon if none runs, or to kill one that was told to leave.
    due: Option<Instant>,
    patience: Patience,
    gave_up: Option<String>,
    /// That of the last daemon that became ready.
    version: Option<String>,
    stopping: bool,
}

struct Running {
    pid: Pid,
    channel: Option<UnixStream>,
    ready_since: Option<Instant>,
    failure: Option<String>,
    /// Its standard error, where one that cannot even log says why.
    stderr: Option<File>,
    is_leaving: bool,
}

/// What came of an attempt to have a daemon.
pub enum News {
    Started,
    Failed(String),
}

impl Supervisor {
    pub fn new(home: &Home, mode: Mode) -> Result<Self> {
        Ok(Self {
            binary: crate::process::own_program()?,
            home: home.clone(),
            mode,
            running: None,
            due: Some(Instant::now()),
            patience: Patience::default(),
            gave_up: None,
            version: None,
            stopping: false,
        })
    }

    pub fn pid(&self) -> Option<Pid> {
        self.running.as_ref().map(|running| running.pid)
    }

    pub fn channel(&self) -> Option<&UnixStream> {
        self.running.as_ref()?.channel.as_ref()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.due
    }

    pub fn gave_up(&self) -> Option<&str> {
        self.gave_up.as_deref()
    }

    pub fn was_ready(&self) -> bool {
        self.version.is_some()
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping
    }

    pub fn has_stopped(&self) -> bool {
        self.stopping && self.running.is_none()
    }

    pub fn do_what_is_due(&mut self) -> Result<Option<News>> {
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return Ok(None);
        }
        if let Some(pid) = self.pid() {
            rustix::process::kill_process(pid, Signal::KILL)?;
            return Ok(None);
        }
        match self.spawn() {
            Ok(running) => self.running = Some(running),
            // The binary may be in the middle of an upgrade.
            Err(cause) => {
                let life = Life { served: None, was_killed: false };
                return self.try_again(life, format!("{cause:#}")).map(Some);
            }
        }
        Ok(Some(News::Started))
    }

    fn spawn(&self) -> Result<Running> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&self.binary);
        command.arg("serve").env(HOME_VARIABLE, self.home.path()).current_dir("/");
        // In its own group, so that Ctrl+C reaches the keeper alone.
        command.process_group(0).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        // A full disk must not keep a daemon from starting.
        let stderr = tempfile::tempfile_in(self.home.path()).ok();
        match (&self.mode, &stderr) {
            (Mode::Foreground, _) => command.arg("--foreground"),
            (Mode::Background, Some(file)) => command.stderr(file.try_clone()?),
            (Mode::Background, None) => command.stderr(Stdio::null()),
        };
        let child = command.spawn();
        let child = child.with_context(|| format!("cannot start {}", self.binary.display()))?;
        let (pid, channel) = (Pid::from_child(&child), Some(ours));
        Ok(Running { pid, channel, ready_since: None, failure: None, stderr, is_leaving: false })
    }

    pub fn tell(&self, notice: &Notice, descriptor: Option<BorrowedFd<'_>>) {
        // A daemon that cannot be told is dead, and the next one is told everything.
        let _ = self.channel().map(|socket| channel::send(socket, notice, descriptor));
    }

    /// An order that cannot be read is a newer daemon's, and is passed over.
    pub fn receive(&mut self) -> Option<Order> {
        let running = self.running.as_mut()?;
        let received = channel::receive(running.channel.as_ref()?);
        running.channel.take_if(|_| received.as_ref().is_err_and(|it| !channel::is_unknown(it)));
        received.ok().map(|(order, _)| order)
    }

    /// Gives `false` for a daemon that has already been told to leave.
    pub fn mark_ready(&mut self, version: String) -> bool {
        self.version = Some(version);
        let Some(running) = &mut self.running else { return false };
        running.ready_since = Some(Instant::now());
        !running.is_leaving
    }

    pub fn mark_failed(&mut self, reason: String) {
        if let Some(running) = &mut self.running {
            running.failure = Some(reason);
        }
    }

    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.dismiss(&Notice::Stop);
        }
    }

    pub fn restart(&mut self, binary: Option<PathBuf>) {
        binary.into_iter().for_each(|binary| self.binary = binary);
        (self.patience, self.gave_up) = (Patience::default(), None);
        self.dismiss(&Notice::Leave);
    }

    fn dismiss(&mut self, notice: &Notice) {
        self.tell(notice, None);
        match &mut self.running {
            Some(Running { is_leaving: true, .. }) => {}
            Some(running) => {
                running.is_leaving = true;
                self.due = Some(Instant::now() + TIME_TO_LEAVE);
            }
            None => self.due = Some(Instant::now()),
        }
    }

    pub fn exited(&mut self, code: i32) -> Result<Option<News>> {
        let Some(ended) = self.running.take().filter(|it| !it.is_leaving) else {
            self.due = Some(Instant::now());
            return Ok(None);
        };
        let life = Life {
            served: ended.ready_since.map(|since| since.elapsed()),
            // It leaves with 0 on TERM.
            was_killed: ended.failure.is_none() && (code == 0 || was_signalled_to_end(code)),
        };
        let said =
            ended.stderr.and_then(first_line).map(|it| format!(": {it}")).unwrap_or_default();
        let reason = ended.failure.unwrap_or_else(|| match code {
            129.. => format!("the daemon was ended by signal {}{said}", code - 128),
            _ => format!("the daemon ended with code {code}{said}"),
        });
        self.try_again(life, reason).map(Some)
    }

    /// Fails if no daemon has ever been ready, since then nothing is at stake.
    fn try_again(&mut self, life: Life, reason: String) -> Result<News> {
        if !self.was_ready() && !life.was_killed {
            bail!("{reason}");
        }
        let pause = self.patience.pause_after(life);
        self.due = pause.map(|pause| Instant::now() + pause);
        match pause {
            Some(pause) => self.log(&format!("{reason}; starting another in {pause:?}")),
            None => {
                let message = format!(
                    "the daemon failed {MOST_FAILURES} times in a row, and the keeper has given up ({reason}). Sessions and nodes are still running; see `canopy daemon logs`, then run `canopy daemon restart`"
                );
                self.log(&message);
                self.gave_up = Some(message);
            }
        }
        Ok(News::Failed(reason))
    }

    /// Only while no daemon has the log.
    fn log(&self, message: &str) {
        let line = format!("{:.6}  WARN canopy::keeper: {message}\n", jiff::Timestamp::now());
        let log = File::options().create(true).append(true).mode(0o600).open(self.home.log());
        // A full disk must not end the keeper.
        let _ = log.and_then(|mut log| log.write_all(line.as_bytes()));
        if self.mode == Mode::Foreground {
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
    }
}

fn first_line(file: File) -> Option<String> {
    let mut bytes = [0; 300];
    let length = file.read_at(&mut bytes, 0).ok()?;
    String::from_utf8_lossy(&bytes[..length]).trim().lines().next().map(printable)
}
