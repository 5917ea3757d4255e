//! Keeps a daemon running.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal};

use super::Mode;
use super::brood::Brood;
use super::claim::Claim;
use crate::home::{HOME_VARIABLE, Home};
use crate::process::channel::{self, Notice, Order};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// Also how long a daemon must live for its crash to count as a first one.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const TIME_TO_STOP: Duration = Duration::from_secs(3);

pub struct Supervisor {
    /// Taken at the start, since an upgrade replaces the file.
    binary: PathBuf,
    home: Home,
    mode: Mode,
    running: Option<Running>,
    /// When to start a daemon if none runs, or to kill one that was told to stop.
    due: Option<Instant>,
    backoff: Duration,
    was_ready: bool,
    stopping: bool,
}

struct Running {
    pid: Pid,
    channel: Option<UnixStream>,
    since: Instant,
    failure: Option<String>,
}

impl Supervisor {
    pub fn new(home: &Home, mode: Mode) -> Result<Self> {
        Ok(Self {
            binary: std::env::current_exe()?,
            home: home.clone(),
            mode,
            running: None,
            due: Some(Instant::now()),
            backoff: Duration::ZERO,
            was_ready: false,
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

    pub fn has_stopped(&self) -> bool {
        self.stopping && self.running.is_none()
    }

    pub fn do_what_is_due(&mut self, claim: &Claim, brood: &Brood) -> Result<()> {
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return Ok(());
        }
        if let Some(pid) = self.pid() {
            return Ok(rustix::process::kill_process(pid, Signal::KILL)?);
        }
        match self.spawn() {
            Ok(running) => self.running = Some(running),
            // The binary may be in the middle of an upgrade.
            Err(_) if self.was_ready => self.back_off(),
            Err(cause) => return Err(cause),
        }
        for (notice, descriptor) in claim.notices().into_iter().chain(brood.notices()) {
            self.tell(&notice, descriptor);
        }
        self.tell(&Notice::Welcome { version: channel::VERSION, restarted: self.was_ready }, None);
        Ok(())
    }

    fn spawn(&self) -> Result<Running> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&self.binary);
        command.arg("serve").env(HOME_VARIABLE, self.home.path()).current_dir("/");
        // In its own group, so that Ctrl+C reaches the keeper alone.
        command.process_group(0).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        match self.mode {
            Mode::Foreground => command.arg("--foreground"),
            Mode::Background => command.stderr(Stdio::null()),
        };
        let pid = Pid::from_child(&command.spawn().context("cannot start the daemon")?);
        Ok(Running { pid, channel: Some(ours), since: Instant::now(), failure: None })
    }

    pub fn tell(&self, notice: &Notice, descriptor: Option<BorrowedFd<'_>>) {
        // A daemon that cannot be told is dead, and the next one is told everything.
        let _ = self.channel().map(|socket| channel::send(socket, notice, descriptor));
    }

    pub fn receive(&mut self) -> Option<Order> {
        let running = self.running.as_mut()?;
        let order = channel::receive(running.channel.as_ref()?).ok().map(|(order, _)| order);
        running.channel.take_if(|_| order.is_none());
        order
    }

    /// Gives `true` the first time.
    pub fn mark_ready(&mut self) -> bool {
        !std::mem::replace(&mut self.was_ready, true)
    }

    pub fn mark_failed(&mut self, reason: String) {
        if let Some(running) = &mut self.running {
            running.failure = Some(reason);
        }
    }

    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.tell(&Notice::Stop, None);
            self.due = Some(Instant::now() + TIME_TO_STOP);
        }
    }

    /// Fails if no daemon has ever been ready, since then nothing is at stake.
    pub fn exited(&mut self, code: i32) -> Result<()> {
        let Some(ended) = self.running.take().filter(|_| !self.stopping) else { return Ok(()) };
        match ended.failure {
            _ if self.was_ready => {}
            Some(reason) => bail!("{reason}"),
            None => bail!("the daemon ended with code {code}; see `canopy daemon logs`"),
        }
        if ended.since.elapsed() > LONGEST_BACKOFF {
            self.backoff = Duration::ZERO;
        }
        self.back_off();
        Ok(())
    }

    fn back_off(&mut self) {
        self.due = Some(Instant::now() + self.backoff);
        self.backoff = (self.backoff * 2).clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
    }
}
