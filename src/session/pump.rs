//! Carries a program's output to its screen, until the program ends.

use std::pin::pin;
use std::time::{Duration, Instant};

use canopy_protocol::Event;
use jiff::Timestamp;

use super::live::Live;
use super::memory::Slot;
use super::place;
use super::pty::Pty;
use super::screen::Change;
use super::status::{self, Signal};
use crate::process::Process;
use crate::terminal::{Modes, Notice};

/// One turn parses no more than this, so a key never waits long behind a flood.
const READ_BYTES: usize = 4096;
/// An orphan may go on writing after the program has ended.
const READS_AFTER_EXIT: usize = 64;
/// Output this short is an echo, most likely. Its viewer runs on the core that the daemon frees, so
/// saving it, which wakes a thread, waits a moment.
const ECHO_BYTES: usize = 32;
const AFTER_ECHO: Duration = Duration::from_millis(1);
/// A title that is animated must not keep every client redrawing.
const ANNOUNCE_DELAY: Duration = Duration::from_millis(250);

/// Gives the program's exit code, once all that it wrote is on the screen.
pub async fn run(live: &Live, pty: &Pty, process: &Process) -> i32 {
    let modes = live.state().emulator.modes();
    let mut pump =
        Pump { live, pty, modes, announce_at: None, follow_up_at: None, has_signals: false };
    let mut buffer = vec![0; READ_BYTES];
    let code = tokio::select! {
        biased;
        never = pump.follow(&mut buffer) => match never {},
        never = pty.send_backlog() => match never {},
        never = place::follow(live, process.pid) => match never {},
        never = status::follow(live) => match never {},
        code = process.wait() => code,
    };
    for _ in 0..READS_AFTER_EXIT {
        match pty.read_now(&mut buffer) {
            0 => break,
            count => pump.change(Change::Output(&buffer[..count])),
        }
    }
    pump.change(Change::EndOfUpdate);
    pump.follow_up();
    code
}

struct Pump<'a> {
    live: &'a Live,
    pty: &'a Pty,
    /// As the keeper has them.
    modes: Modes,
    announce_at: Option<Instant>,
    follow_up_at: Option<Instant>,
    /// The agent has said something of itself that the keeper has not been told.
    has_signals: bool,
}

impl Pump<'_> {
    async fn follow(&mut self, buffer: &mut [u8]) -> std::convert::Infallible {
        loop {
            let update_deadline = self.live.state().emulator.update_deadline();
            let due =
                [update_deadline, self.announce_at, self.follow_up_at].into_iter().flatten().min();
            if due.is_some_and(|due| due <= Instant::now()) {
                self.do_what_is_due(update_deadline);
                continue;
            }
            let count = {
                let read = pin!(self.pty.read(buffer));
                match due {
                    Some(due) => tokio::time::timeout_at(due.into(), read).await.ok(),
                    None => Some(read.await),
                }
            };
            match count {
                None => {}
                Some(0) => {
                    self.follow_up();
                    std::future::pending().await
                }
                Some(count) => {
                    self.change(Change::Output(&buffer[..count]));
                    if count <= ECHO_BYTES && !self.has_signals && self.follow_up_at.is_none() {
                        self.follow_up_at = Some(Instant::now() + AFTER_ECHO);
                    } else {
                        tokio::task::yield_now().await;
                        self.follow_up();
                    }
                }
            }
        }
    }

    fn do_what_is_due(&mut self, update_deadline: Option<Instant>) {
        let now = Instant::now();
        if update_deadline.is_some_and(|deadline| deadline <= now) {
            self.change(Change::EndOfUpdate);
            self.follow_up();
        }
        if self.follow_up_at.is_some_and(|at| at <= now) {
            self.follow_up();
        }
        if self.announce_at.take_if(|at| *at <= now).is_some() {
            self.live.announce();
        }
    }

    /// What can wait until the viewers have had their turn.
    fn follow_up(&mut self) {
        self.follow_up_at = None;
        self.live.changed.send_replace(());
        if std::mem::take(&mut self.has_signals) {
            self.live.remember_standing();
        }
        self.live.journal.write();
    }

    fn change(&mut self, change: Change) {
        let mut state = self.live.state();
        change.apply(&mut state.emulator);
        if std::mem::replace(&mut self.modes, state.emulator.modes()) != self.modes {
            Slot::Modes.put(&self.live.services.processes, &self.live.id, Some(&self.modes));
        }
        self.live.journal.add(change);
        state.record.item.last_output_at = Timestamp::now();
        let id = || self.live.id.clone();
        for notice in state.emulator.take_notices() {
            let is_signal = matches!(notice, Notice::Title(_) | Notice::Status(_));
            self.has_signals |= is_signal && state.tracker.agent.is_some();
            if let Notice::Title(title) = &notice {
                state.tracker.hear(Signal::Title(title.clone().unwrap_or_default()));
            }
            match notice {
                // A program that asks and never reads gets no more answers.
                Notice::Reply(text) => drop(self.pty.write(text.as_bytes())),
                Notice::Bell => state.viewers().for_each(|to| to.alert(Event::Bell { id: id() })),
                Notice::Clipboard(text) => state.viewers().for_each(|viewer| {
                    viewer.alert(Event::Clipboard { id: id(), text: text.clone() });
                }),
                Notice::Title(title) if title != state.record.item.title => {
                    state.record.item.title = title;
                    self.announce_at.get_or_insert_with(|| Instant::now() + ANNOUNCE_DELAY);
                }
                Notice::Directory(folder) if folder.is_dir() => {
                    place::move_to(&mut state.record.item, &folder);
                    self.announce_at.get_or_insert_with(|| Instant::now() + ANNOUNCE_DELAY);
                }
                Notice::Refusal(text) => state.viewers().for_each(|viewer| {
                    viewer.alert(Event::Warning { id: id(), text: text.clone() });
                }),
                Notice::Status(report) => state.tracker.hear(Signal::Report(report)),
                Notice::Title(_) | Notice::Directory(_) => {}
            }
        }
        self.live.redrawn.send_replace(());
    }
}
