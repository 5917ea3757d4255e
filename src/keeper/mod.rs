//! The keeper: the parent of the daemon and of every session and node.
//!
//! It holds terminals, exit codes and the listening sockets, so that the daemon may die without
//! taking anything with it. It has one thread, reads no output and knows no capability.

mod brood;
mod claim;
mod control;
mod patience;
mod signals;
mod starter;
mod supervisor;

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::WaitOptions;

use crate::home::Home;
use crate::process::channel::{self, Notice, Order};
use crate::process::family;
use brood::Brood;
use claim::Claim;
pub use claim::{AlreadyRunning, wait_until_stopped};
use control::{Answer, Plea};
pub use control::{Standing, restart, standing, stop};
use signals::Signals;
pub use starter::start_in_background;
use supervisor::{News, Supervisor};

/// How long processes get to end by themselves when everything stops.
const STOP_GRACE: Duration = Duration::from_secs(2);
const TIME_TO_PLEAD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Foreground,
    Background,
}

/// Runs until the daemon is stopped and everything that it started has ended.
pub fn run(home: &Home, port: Option<u16>, mode: Mode) -> Result<()> {
    let claim = Claim::take(home, port)?;
    family::adopt_orphans()?;
    // macOS starts at 256. Programs inherit this, and more than Linux's usual limit breaks `select`.
    crate::process::allow_descriptors(1024);
    let signals = Signals::register()?;
    let daemon = Supervisor::new(home, mode)?;
    let (brood, memory, awaiting_restart) = Default::default();
    let mut keeper = Keeper { claim, signals, daemon, brood, memory, awaiting_restart, mode };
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
    /// What daemons have asked it to remember.
    memory: HashMap<String, String>,
    awaiting_restart: Vec<UnixStream>,
    mode: Mode,
}

impl Keeper {
    fn serve(&mut self) -> Result<()> {
        while !self.daemon.has_stopped() {
            let news = self.daemon.do_what_is_due()?;
            self.hear(news);
            for notice in self.brood.do_what_is_due(self.daemon.pid()) {
                self.tell_of_exit(&notice);
            }
            let due = self.brood.next_due().into_iter().chain(self.daemon.next_due()).min();
            let sockets =
                [self.daemon.channel().map(AsFd::as_fd), Some(self.claim.control.as_fd())];
            let [has_order, has_plea] = self.signals.wait(sockets, due)?;
            if self.signals.stop.load(Ordering::Relaxed) {
                self.daemon.stop();
            }
            // One order at a time, and orders first: a daemon's last words explain its exit.
            if has_order {
                self.obey()?;
            } else {
                self.reap()?;
            }
            if has_plea {
                // Whoever cannot say what they want has gone, or is of a later version.
                let _ = self.take_plea();
            }
        }
        Ok(())
    }

    fn hear(&mut self, news: Option<News>) {
        match news {
            None => {}
            Some(News::Started) => self.hand_over(),
            Some(News::Failed(reason)) => {
                if self.daemon.gave_up().is_some() {
                    self.claim.turn_clients_away();
                }
                self.answer_restarts(&Err(format!(
                    "the new daemon cannot start: {reason}. Sessions and nodes are still running; mend that, then run `canopy daemon restart`"
                )));
            }
        }
    }

    fn hand_over(&self) {
        for (notice, descriptor) in self.claim.notices().into_iter().chain(self.brood.notices()) {
            self.daemon.tell(&notice, descriptor);
        }
        for (key, value) in self.memory.clone() {
            self.daemon.tell(&Notice::Remembered { key, value }, None);
        }
        let restarted = self.daemon.was_ready();
        self.daemon.tell(&Notice::Welcome { version: channel::VERSION, restarted }, None);
    }

    fn take_plea(&mut self) -> Result<()> {
        let (asker, _) = self.claim.control.accept()?;
        asker.set_nonblocking(false)?;
        asker.set_read_timeout(Some(TIME_TO_PLEAD))?;
        let answer: Answer = match channel::receive(&asker)?.0 {
            Plea::Standing => Ok(self.standing()),
            Plea::Stop => {
                self.daemon.stop();
                Ok(self.standing())
            }
            Plea::Restart { .. } if self.daemon.is_stopping() => Err("Canopy is stopping".into()),
            Plea::Restart { binary } => match self.claim.admit_clients() {
                Ok(()) => {
                    self.daemon.restart(binary);
                    self.awaiting_restart.push(asker);
                    return Ok(());
                }
                Err(cause) => Err(format!("{cause:#}")),
            },
        };
        Ok(channel::send(&asker, &answer, None)?)
    }

    fn standing(&self) -> Standing {
        Standing {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            daemon_version: self.daemon.version().map(Into::into),
            gave_up: self.daemon.gave_up().map(Into::into),
            processes: self.brood.running(),
        }
    }

    fn answer_restarts(&mut self, answer: &Answer) {
        for asker in self.awaiting_restart.drain(..) {
            let _ = channel::send(&asker, answer, None);
        }
    }

    /// What ends in a stop has not failed, and the next start must find it unfinished.
    fn tell_of_exit(&self, notice: &Notice) {
        if !self.daemon.is_stopping() {
            self.daemon.tell(notice, None);
        }
    }

    fn obey(&mut self) -> Result<()> {
        match self.daemon.receive() {
            None => {}
            Some(Order::Ready { version }) => {
                if !self.daemon.was_ready() && self.mode == Mode::Background {
                    starter::announce_ready()?;
                }
                if self.daemon.mark_ready(version) {
                    self.answer_restarts(&Ok(self.standing()));
                }
            }
            Some(Order::Remember { key, value: Some(value) }) => {
                self.memory.insert(key, value);
            }
            Some(Order::Remember { key, value: None }) => drop(self.memory.remove(&key)),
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
                let news = self.daemon.exited(code)?;
                self.hear(news);
            } else if let Some((key, notice)) = self.brood.exited(pid, code) {
                // The daemon stores the end meanwhile, and no order of its is read before the sweep.
                notice.inspect(|notice| self.tell_of_exit(notice));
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
                    self.signals.wait([], Some(kill_at))?;
                }
                Ok(None) if Instant::now() < give_up_at => {
                    self.brood.signal_everything(&brood::FORCE);
                    self.signals.wait([], Some(give_up_at))?;
                }
                _ => return Ok(()),
            }
        }
    }
}
