//! The daemon's end of a session's terminal. Neither reading nor writing ever blocks.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use canopy_protocol::{Error, ErrorCode};
use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::termios::{self, Winsize};
use tokio::io::unix::AsyncFd;
use tokio::io::{Interest, Ready};
use tokio::sync::Notify;

use crate::process::register;
use crate::terminal::Size;

/// How much input may wait for a program that is not reading.
const MOST_UNREAD: usize = 32 << 20;

pub struct Pty {
    file: AsyncFd<OwnedFd>,
    unsent: Mutex<VecDeque<u8>>,
    has_unsent: Notify,
}

impl Pty {
    pub fn new(file: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&file, true)?;
        // Being woken each time that the program reads a key would slow its echo.
        let file = register(file, Interest::READABLE)?;
        Ok(Self { file, unsent: Mutex::default(), has_unsent: Notify::new() })
    }

    pub fn resize(&self, size: Size) {
        let size = Winsize { ws_col: size.cols, ws_row: size.rows, ws_xpixel: 0, ws_ypixel: 0 };
        // It fails only once the program has gone.
        let _ = termios::tcsetwinsize(&self.file, size);
    }

    /// Whether Ctrl+C would reach the program as a key, and not as a signal.
    pub fn is_raw(&self) -> bool {
        let modes = termios::tcgetattr(self.file.get_ref());
        modes.is_ok_and(|modes| !modes.local_modes.contains(termios::LocalModes::ISIG))
    }

    pub fn foreground(&self) -> Option<Pid> {
        // SAFETY: it takes no pointer. rustix cannot give the 0 of a terminal with no group.
        Pid::from_raw(unsafe { libc::tcgetpgrp(self.file.as_raw_fd()) }.max(0))
    }

    /// Waits for output. Gives 0 once no process has the terminal open.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        while let Ok(mut ready) = self.file.readable().await {
            match rustix::io::read(&self.file, &mut *buffer) {
                Ok(count) => return count,
                // A hang-up stays marked even if the terminal is opened again.
                Err(Errno::AGAIN) if !ready.ready().is_read_closed() => {
                    ready.clear_ready_matching(Ready::READABLE);
                }
                Err(Errno::INTR) => {}
                Err(_) => break,
            }
        }
        0
    }

    /// The output that is there now, if any.
    pub fn read_now(&self, buffer: &mut [u8]) -> usize {
        rustix::io::read(&self.file, buffer).unwrap_or(0)
    }

    /// Takes all of the bytes or none. What does not fit now goes by `send_backlog`.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        let mut unsent = self.unsent.lock();
        if unsent.len() + bytes.len() > MOST_UNREAD {
            let limit = MOST_UNREAD >> 20;
            return Err(Error::too_large(format!(
                "nothing was sent: at most {limit} MiB of input may wait for a program to read it"
            )));
        }
        let sent = match unsent.is_empty().then(|| rustix::io::write(&self.file, bytes)) {
            Some(Ok(count)) => count,
            None | Some(Err(Errno::AGAIN | Errno::INTR)) => 0,
            Some(Err(cause)) => {
                let message = format!("the session's terminal took no input: {cause}");
                return Err(Error::new(ErrorCode::DeliveryFailed, message));
            }
        };
        if sent < bytes.len() {
            unsent.extend(&bytes[sent..]);
            self.has_unsent.notify_one();
        }
        Ok(())
    }

    pub fn take_unsent(&self) -> Vec<u8> {
        std::mem::take(&mut *self.unsent.lock()).into()
    }

    /// Feeds the program what had to wait, for as long as this is polled.
    pub async fn send_backlog(&self) -> std::convert::Infallible {
        loop {
            self.has_unsent.notified().await;
            // It fails only once the program has gone, and its input with it.
            let _ = self.drain_backlog().await;
            *self.unsent.lock() = VecDeque::new();
        }
    }

    async fn drain_backlog(&self) -> io::Result<()> {
        let writer = register(self.file.get_ref().try_clone()?, Interest::WRITABLE)?;
        while !self.unsent.lock().is_empty() {
            let mut ready = writer.writable().await?;
            let mut unsent = self.unsent.lock();
            match rustix::io::write(&writer, unsent.as_slices().0) {
                Ok(count) => drop(unsent.drain(..count)),
                Err(Errno::AGAIN) if !ready.ready().is_write_closed() => ready.clear_ready(),
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }
}
