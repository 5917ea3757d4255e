//! Develops pictures, each on a thread that ends with it.

use std::io::{self, PipeReader};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use crate::picture::{Order, Picture};
use crate::state::host::HostId;
use crate::update::Event;

/// A page that moves all the time gets about ten pictures a second.
const SPACING: Duration = Duration::from_millis(100);

struct Job {
    host: HostId,
    thread: JoinHandle<Result<Picture, String>>,
    /// It closes when the thread ends, which `poll` can see.
    ended: PipeReader,
}

#[derive(Default)]
pub struct Darkroom {
    /// A host orders one at a time.
    jobs: Vec<Job>,
    next_start: Option<Instant>,
}

impl Darkroom {
    pub fn begin(&mut self, host: HostId, order: Order) -> io::Result<()> {
        let (now, (ended, running)) = (Instant::now(), io::pipe()?);
        let start = self.next_start.map_or(now, |start| start.max(now));
        self.next_start = Some(start + SPACING);
        let thread = thread::Builder::new().spawn(move || {
            let _running = running;
            // Elsewhere this would slow the whole process, and not one thread.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            thread::sleep(start - now);
            order.develop().map_err(|cause| cause.to_string())
        })?;
        self.jobs.push(Job { host, thread, ended });
        Ok(())
    }

    /// Of the oldest job.
    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        self.jobs.first().map(|job| PollFd::new(&job.ended, PollFlags::IN))
    }

    /// For when `poll_fd` is ready.
    pub fn finish(&mut self) -> (HostId, Event) {
        let Job { host, thread, .. } = self.jobs.remove(0);
        (host, Event::Developed(thread.join().unwrap_or(Err("the decoder failed".into()))))
    }
}
