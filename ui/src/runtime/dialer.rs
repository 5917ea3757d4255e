//! Attempts to connect, each on a thread, with pauses that grow while they fail.

use std::io::{self, PipeReader};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use canopy_protocol::client::Connection;
use rustix::event::{PollFd, PollFlags};

use crate::host::{Absence, Connect, Reach};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_LOCAL_PAUSE: Duration = Duration::from_secs(1);
/// Each attempt on a remote host is a login.
const SHORTEST_REMOTE_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_REMOTE_PAUSE: Duration = Duration::from_secs(30);

pub type Outcome = Result<Connection, Absence>;

pub struct Dialer {
    /// With the attempt, while there is one.
    connect: Option<Connect>,
    /// The pipe closes when the thread ends, which `poll` can see.
    attempt: Option<(JoinHandle<(Connect, Outcome)>, PipeReader)>,
    remote: bool,
    /// For the next attempt.
    reach: Reach,
    pause: Duration,
    due: Option<Instant>,
    last_ended: Instant,
}

impl Dialer {
    pub fn new(connect: Connect, remote: bool) -> Self {
        Self {
            connect: Some(connect),
            attempt: None,
            remote,
            reach: Reach::IfRunning,
            pause: Duration::ZERO,
            due: None,
            last_ended: Instant::now(),
        }
    }

    /// The connection has been of use, so the attempt after its loss is made at once.
    pub fn reset(&mut self) {
        self.pause = Duration::ZERO;
    }

    pub fn schedule(&mut self) {
        self.due = Some(Instant::now() + self.pause);
        let longest = if self.remote { LONGEST_REMOTE_PAUSE } else { LONGEST_LOCAL_PAUSE };
        self.pause = (self.pause * 2).clamp(self.shortest_pause(), longest);
    }

    fn shortest_pause(&self) -> Duration {
        if self.remote { SHORTEST_REMOTE_PAUSE } else { FIRST_PAUSE }
    }

    /// The person is waiting.
    pub fn hurry(&mut self, reach: Reach) {
        if reach == Reach::OrStart {
            self.reach = reach;
        }
        let soon = self.last_ended + self.shortest_pause();
        self.due = self.due.map(|due| due.min(soon));
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        self.attempt.as_ref().map(|(_, ended)| PollFd::new(ended, PollFlags::IN))
    }

    pub fn begin_if_due(&mut self) -> io::Result<()> {
        if self.due.take_if(|due| *due <= Instant::now()).is_some()
            && let Some(mut connect) = self.connect.take()
        {
            let reach = std::mem::replace(&mut self.reach, Reach::IfRunning);
            let (ended, running) = io::pipe()?;
            let attempt = thread::Builder::new().spawn(move || {
                let _running = running;
                let outcome = connect(reach);
                (connect, outcome)
            })?;
            self.attempt = Some((attempt, ended));
        }
        Ok(())
    }

    /// For when `poll_fd` is ready. A failure is not told if a start has been asked for since.
    pub fn finish(&mut self) -> Option<Outcome> {
        let (attempt, _) = self.attempt.take()?;
        let (connect, outcome) =
            attempt.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (self.connect, self.last_ended) = (Some(connect), Instant::now());
        match (&outcome, self.reach) {
            (Ok(_), _) => self.reach = Reach::IfRunning,
            (Err(_), Reach::IfRunning) => self.schedule(),
            (Err(_), Reach::OrStart) => {
                self.due = Some(self.last_ended);
                return None;
            }
        }
        Some(outcome)
    }
}
