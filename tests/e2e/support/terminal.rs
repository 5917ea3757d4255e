//! A real PTY with a command in it, read by an emulator that is not Canopy's.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::termios::Winsize;

use super::eventually;

pub struct Terminal {
    /// Dropping it hangs up, as closing a window does.
    controller: Option<File>,
    child: Child,
    parser: vt100::Parser,
    /// Every byte that the command has written.
    pub received: Vec<u8>,
}

impl Terminal {
    pub fn open(mut command: Command, cols: u16, rows: u16) -> Self {
        let pty = rustix_openpty::openpty(None, Some(&size(cols, rows))).unwrap();
        command.stdin(pty.user.try_clone().unwrap()).stdout(pty.user.try_clone().unwrap());
        command.stderr(pty.user);
        // SAFETY: between fork and exec this makes only system calls.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                // A suite that was started with `&` or `nohup` ignores these.
                for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        let child = command.spawn().unwrap();
        rustix::io::ioctl_fionbio(&pty.controller, true).unwrap();
        let parser = vt100::Parser::new(non_zero(rows), non_zero(cols), 0);
        Self { controller: Some(pty.controller.into()), child, parser, received: Vec::new() }
    }

    pub fn pid(&self) -> u64 {
        self.child.id().into()
    }

    fn controller(&self) -> &File {
        self.controller.as_ref().unwrap()
    }

    /// Types, reading meanwhile so that neither side waits for the other.
    pub fn send(&mut self, keys: impl AsRef<[u8]>) {
        let mut left = keys.as_ref();
        while !left.is_empty() {
            let mut polled = [PollFd::new(self.controller(), PollFlags::IN | PollFlags::OUT)];
            let patience = Timespec::try_from(Duration::from_secs(60)).unwrap();
            assert_ne!(rustix::event::poll(&mut polled, Some(&patience)), Ok(0), "input is stuck");
            assert!(!polled[0].revents().contains(PollFlags::HUP), "it ended:\n{}", self.text());
            left = &left[self.controller().write(left).unwrap_or(0)..];
            self.screen();
        }
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.screen();
        self.parser.set_size(non_zero(rows), non_zero(cols));
        rustix::termios::tcsetwinsize(self.controller(), size(cols, rows)).unwrap();
    }

    /// The screen, after all that has been written so far.
    pub fn screen(&mut self) -> &vt100::Screen {
        let known = self.received.len();
        let _ = self.controller.as_ref().unwrap().read_to_end(&mut self.received);
        self.parser.process(&self.received[known..]);
        self.parser.screen()
    }

    pub fn text(&mut self) -> String {
        let screen = self.screen();
        screen.rows(0, screen.size().1.get()).collect::<Vec<_>>().join("\n")
    }

    /// Waits until the screen's text satisfies `holds`, and gives it.
    #[track_caller]
    pub fn wait(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        eventually(|| {
            let text = self.text();
            if holds(&text) { Ok(text) } else { Err(format!("{what}, but it shows:\n{text}")) }
        })
    }

    #[track_caller]
    pub fn wait_for(&mut self, wanted: &str) -> String {
        self.wait(&format!("{wanted:?} on screen"), |text| text.contains(wanted))
    }

    /// Waits for the command's end, and gives its exit code.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> i32 {
        let status = eventually(|| {
            let text = self.text();
            self.child.try_wait().unwrap().ok_or(format!("an exit, but it shows:\n{text}"))
        });
        status.code().unwrap_or(-1)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.controller = None;
        let _ = self.child.wait();
    }
}

fn size(cols: u16, rows: u16) -> Winsize {
    Winsize { ws_col: cols, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}

fn non_zero(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}
