//! The keeper: the parent of the daemon and of every session and node.
//!
//! It holds terminals, exit codes and the listening sockets, so that the daemon may die without
//! taking anything with it. It has one thread, reads no output and knows no capability.

mod brood;
mod claim;
mod starter;
mod supervisor;

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::WaitOptions;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use crate::home::Home;
use crate::process::channel::{Notice, Order};
use crate::process::family;
use brood::Brood;
use claim::Claim;
pub use claim::{AlreadyRunning, wait_until_stopped};
pub use starter::start_in_background;
use supervisor::Supervisor;

/// How long processes get to end by themselves when everything stops.
const STOP_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Foreground,
    Background,
}

/// Runs until the daemon is stopped and everything that it started has ended.
pub fn run(home: &Home, port: Option<u16>, mode: Mode) -> Result<()> {
    let claim = Claim::take(home, port)?;
    family::adopt_orphans()?;
    let signals = Signals::register()?;
    let daemon = Supervisor::new(home, mode)?;
    let mut keeper = Keeper { claim, signals, daemon, brood: Brood::default(), mode };
    // The daemon goes first, so that it never takes the end of the rest for a failure.
    let outcome = keeper.serve();
    keeper.claim.stop_listening();
    keeper.end_everything()?;
    outcome
}

struct Keeper {
    claim: Claim,
    signals: Signals,
    daemon: Supervisor,
    brood: Brood,
    mode: Mode,
}

impl Keeper {
    fn serve(&mut self) -> Result<()> {
        while !self.daemon.has_stopped() {
            self.daemon.do_what_is_due(&self.claim, &self.brood)?;
            self.brood.do_what_is_due(self.daemon.pid());
            let due = self.brood.next_due().into_iter().chain(self.daemon.next_due()).min();
            // One order at a time, and orders first: a daemon's last words explain its exit.
            if self.signals.wait(self.daemon.channel(), due)? {
                self.obey()?;
            } else {
                self.reap()?;
            }
            if self.signals.stop.load(Ordering::Relaxed) {
                self.daemon.stop();
            }
        }
        Ok(())
    }

    fn obey(&mut self) -> Result<()> {
        match self.daemon.receive() {
            None => {}
            Some(Order::Ready) => {
                let is_first = self.daemon.mark_ready();
                if is_first && self.mode == Mode::Background {
                    starter::announce_ready()?;
                }
            }
            Some(Order::CannotStart { reason }) => self.daemon.mark_failed(reason),
            Some(Order::Spawn(launch)) => match self.brood.spawn(&launch) {
                Ok((notice, terminal)) => self.daemon.tell(&notice, terminal),
                Err(error) => {
                    self.daemon.tell(&Notice::NotStarted { key: launch.key, error }, None)
                }
            },
            Some(Order::End { key, grace }) => self.brood.end(&key, grace, self.daemon.pid()),
            Some(Order::Forget { key }) => self.brood.forget(&key),
            Some(Order::Stop) => self.daemon.stop(),
        }
        Ok(())
    }

    fn reap(&mut self) -> Result<()> {
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            let signalled = status.terminating_signal().map(|signal| 128 + signal);
            let code = status.exit_status().or(signalled).unwrap_or(1);
            if Some(pid) == self.daemon.pid() {
                self.daemon.exited(code)?;
            } else if let Some(key) = self.brood.exited(pid, code) {
                // The daemon stores the end meanwhile, and no order of its is read before the sweep.
                self.daemon.tell(&Notice::Exited { key: key.clone(), code }, None);
                self.brood.sweep(&key, self.daemon.pid());
            }
        }
        Ok(())
    }

    fn end_everything(&mut self) -> Result<()> {
        let kill_at = Instant::now() + STOP_GRACE;
        // What even KILL does not end, such as a process of another user, must not hold the lock.
        let give_up_at = kill_at + STOP_GRACE;
        self.brood.signal_everything(&brood::POLITE);
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, _))) => self.brood.reaped(pid),
                Ok(None) if Instant::now() < kill_at => {
                    self.signals.wait(None, Some(kill_at))?;
                }
                Ok(None) if Instant::now() < give_up_at => {
                    self.brood.signal_everything(&brood::FORCE);
                    self.signals.wait(None, Some(give_up_at))?;
                }
                _ => return Ok(()),
            }
        }
    }
}

struct Signals {
    wakes: UnixStream,
    stop: Arc<AtomicBool>,
}

impl Signals {
    fn register() -> Result<Self> {
        let (wakes, waker) = UnixStream::pair()?;
        wakes.set_nonblocking(true)?;
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGINT, SIGHUP] {
            signal_hook::flag::register(signal, stop.clone())?;
        }
        for signal in [SIGTERM, SIGINT, SIGHUP, SIGCHLD] {
            signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
        }
        Ok(Self { wakes, stop })
    }

    /// Sleeps until a signal, the deadline, or something to read on `channel`, which gives `true`.
    fn wait(&self, channel: Option<&UnixStream>, until: Option<Instant>) -> Result<bool> {
        let sockets = [&self.wakes].into_iter().chain(channel);
        let mut polled: Vec<_> = sockets.map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = left.map(Timespec::try_from).transpose()?;
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, timeout.as_ref()))?;
        let readable = polled.get(1).is_some_and(|channel| !channel.revents().is_empty());
        if !readable {
            let _ = (&self.wakes).read(&mut [0; 256]);
        }
        Ok(readable)
    }
}
