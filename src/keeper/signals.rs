//! The keeper's sleep, which signals and sockets end.

use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

pub struct Signals {
    wakes: UnixStream,
    pub stop: Arc<AtomicBool>,
}

impl Signals {
    pub fn register() -> Result<Self> {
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

    /// Sleeps until a signal, the deadline or something to read, and tells which sockets have some.
    pub fn wait<const N: usize>(
        &self,
        sockets: [Option<BorrowedFd<'_>>; N],
        until: Option<Instant>,
    ) -> Result<[bool; N]> {
        let all = sockets.into_iter().flatten().chain([self.wakes.as_fd()]);
        let mut polled = Vec::from_iter(all.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)));
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = left.map(Timespec::try_from).transpose()?;
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, timeout.as_ref()))?;
        let mut ready = polled.iter().map(|socket| !socket.revents().is_empty());
        let readable = sockets.map(|socket| socket.is_some() && ready.next() == Some(true));
        if !readable.contains(&true) {
            let _ = (&self.wakes).read(&mut [0; 256]);
        }
        Ok(readable)
    }
}
