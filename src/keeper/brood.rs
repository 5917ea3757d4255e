//! The processes that the keeper holds, and how they are ended.

use std::collections::HashMap;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

use crate::process::channel::Notice;
use crate::process::{Launch, SHUTDOWN_SPREAD, SpawnError, family, table};

/// Interactive shells ignore TERM, and a stopped process hears nothing until it continues.
pub const POLITE: [Signal; 3] = [Signal::TERM, Signal::HUP, Signal::CONT];
const POLITE_WITHOUT_TERMINAL: [Signal; 2] = [Signal::TERM, Signal::CONT];
pub const FORCE: [Signal; 1] = [Signal::KILL];
const SWEEP_GRACE: Duration = Duration::from_secs(2);

/// By HUP, KILL or TERM, or as a shell says that its child was.
pub fn was_signalled_to_end(code: i32) -> bool {
    [libc::SIGHUP, libc::SIGKILL, libc::SIGTERM].contains(&(code - 128))
}

#[derive(Default)]
pub struct Brood {
    held: HashMap<String, Held>,
    /// The first process of each launch, until it is reaped.
    leaders: HashMap<Pid, String>,
    endings: Vec<Ending>,
}

struct Held {
    pid: Pid,
    terminal: Option<OwnedFd>,
    code: Option<i32>,
    /// When to tell of an exit that may be the start of a shutdown.
    tell_at: Option<Instant>,
    was_told_to_end: bool,
    sweep_on_exit: bool,
}

struct Ending {
    key: String,
    leader: Pid,
    /// Who was asked to end. One of them may be orphaned by the time that it must be killed.
    asked: Vec<Pid>,
    kill_at: Instant,
}

impl Held {
    fn exited(&self, key: &str) -> Option<Notice> {
        let code = self.code.filter(|_| self.tell_at.is_none())?;
        Some(Notice::Exited { key: key.into(), code })
    }

    fn started(&self, key: &str) -> (Notice, Option<BorrowedFd<'_>>) {
        let pid = self.pid.as_raw_pid().unsigned_abs();
        (Notice::Started { key: key.into(), pid }, self.terminal.as_ref().map(AsFd::as_fd))
    }
}

impl Brood {
    pub fn spawn(
        &mut self,
        launch: &Launch,
    ) -> Result<(Notice, Option<BorrowedFd<'_>>), SpawnError> {
        let (pid, terminal) = launch.start()?;
        let held = Held {
            pid,
            terminal,
            code: None,
            tell_at: None,
            was_told_to_end: false,
            sweep_on_exit: launch.sweep_on_exit,
        };
        self.leaders.insert(pid, launch.key.clone());
        Ok(self.held.entry(launch.key.clone()).insert_entry(held).into_mut().started(&launch.key))
    }

    /// What a new daemon must be told.
    pub fn notices(&self) -> impl Iterator<Item = (Notice, Option<BorrowedFd<'_>>)> {
        self.held.iter().flat_map(|(key, held)| {
            let exited = held.exited(key).map(|notice| (notice, None));
            [held.started(key)].into_iter().chain(exited)
        })
    }

    pub fn running(&self) -> usize {
        self.leaders.len()
    }

    pub fn forget(&mut self, key: &str) {
        self.held.remove(key);
    }

    pub fn reaped(&mut self, pid: Pid) {
        self.leaders.remove(&pid);
    }

    /// Gives the key of the launch whose first process this was, and what to tell of it now.
    pub fn exited(&mut self, pid: Pid, code: i32) -> Option<(String, Option<Notice>)> {
        let key = self.leaders.remove(&pid)?;
        let held = self.held.get_mut(&key).filter(|held| held.pid == pid)?;
        held.code = Some(code);
        if was_signalled_to_end(code) && !held.was_told_to_end {
            held.tell_at = Some(Instant::now() + SHUTDOWN_SPREAD);
        }
        if held.sweep_on_exit {
            // Where descendants cannot be listed, the group still reaches most of them.
            let _ = kill_process_group(pid, Signal::TERM);
        }
        let notice = held.exited(&key);
        Some((key, notice))
    }

    /// Ends what a launch that has exited left behind, if it asked for that.
    pub fn sweep(&mut self, key: &str, daemon: Option<Pid>) {
        if self.held.get(key).is_some_and(|held| held.sweep_on_exit) {
            self.end(key, SWEEP_GRACE, daemon);
        }
    }

    pub fn end(&mut self, key: &str, grace: Duration, daemon: Option<Pid>) {
        let Some(held) = self.held.get_mut(key) else { return };
        held.was_told_to_end = true;
        let signals: &[_] =
            if held.terminal.is_some() { &POLITE } else { &POLITE_WITHOUT_TERMINAL };
        let kill_at = Instant::now() + grace;
        let mut ending = Ending { key: key.into(), leader: held.pid, asked: Vec::new(), kill_at };
        ending.asked = self.signal_family(&ending, signals, daemon);
        if !ending.asked.is_empty() {
            self.endings.push(ending);
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        let untold = self.held.values().filter_map(|held| held.tell_at);
        self.endings.iter().map(|ending| ending.kill_at).chain(untold).min()
    }

    /// Gives the exits that are to be told now.
    pub fn do_what_is_due(&mut self, daemon: Option<Pid>) -> Vec<Notice> {
        let now = Instant::now();
        let due: Vec<_> = self.endings.extract_if(.., |ending| ending.kill_at <= now).collect();
        for ending in due {
            self.signal_family(&ending, &FORCE, daemon);
        }
        let told = self.held.iter_mut().filter_map(|(key, held)| {
            held.tell_at.take_if(|at| *at <= now).and_then(|_| held.exited(key))
        });
        told.collect()
    }

    /// Gives the processes that it found.
    fn signal_family(&self, ending: &Ending, signals: &[Signal], daemon: Option<Pid>) -> Vec<Pid> {
        let Ending { key, leader, asked, .. } = ending;
        let is_ours = |&pid: &Pid| {
            let is_orphan = !self.leaders.contains_key(&pid) && Some(pid) != daemon;
            is_orphan && (asked.contains(&pid) || family::descends_from(pid, key, *leader))
        };
        // A leader that was reaped may have lent its number to a stranger.
        let leader = Some(*leader).filter(|pid| self.leaders.get(pid) == Some(key));
        let orphans = table::children(getpid()).into_iter().filter(is_ours);
        let members = family::with_descendants(leader.into_iter().chain(orphans).collect());
        signal(leader, &members, signals);
        members
    }

    pub fn signal_everything(&self, signals: &[Signal]) {
        let descendants = family::with_descendants(table::children(getpid()));
        signal(self.leaders.keys().copied(), &descendants, signals);
    }
}

/// Each process gets each signal once, by its group or by itself: a second TERM often means "now".
fn signal(groups: impl IntoIterator<Item = Pid>, processes: &[Pid], signals: &[Signal]) {
    let groups: Vec<Pid> = groups.into_iter().collect();
    let outside = |pid: &&Pid| {
        !rustix::process::getpgid(Some(**pid)).is_ok_and(|group| groups.contains(&group))
    };
    let others: Vec<&Pid> = processes.iter().filter(outside).collect();
    for &signal in signals {
        // Any of them may have ended meanwhile.
        groups.iter().for_each(|&group| _ = kill_process_group(group, signal));
        others.iter().for_each(|&&pid| _ = kill_process(pid, signal));
    }
}
