//! The terminal's modes, set on the way in and put back on every way out.

use std::io::{self, IsTerminal};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui::layout::Size;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use crate::picture::kitty;

/// Alternate screen, no cursor, no wrapping, bracketed paste, focus reports, then both ways of
/// asking for unambiguous keys: xterm's modifyOtherKeys, and kitty's with alternate keys.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>5u";
/// Saves the title, and asks for the terminal's colours and name. Answers arrive as input.
const GREET: &str = "\x1b[22;2t\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[>q";
/// A terminal that saves no title at least loses Canopy's.
const RESTORE_TITLE: &str = "\x1b]2;\x1b\\\x1b[23;2t";
const ENTER_MOUSE: &str = "\x1b[?1000h\x1b[?1002h\x1b[?1006h";
const LEAVE: &str = "\x1b[?2026l\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l\x1b[<u\x1b[>4m\
    \x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[0m\x1b[0 q\x1b[?25h\x1b[?1049l";

/// Sixel's number of colours, its largest picture, and the attributes that tell whether it is there.
pub const ASK_ABOUT_SIXEL: &str = "\x1b[?1;1S\x1b[?2;4S\x1b[c";
pub const ASK_CELL_SIZE: &str = "\x1b[16t";

/// The panic hook has no other way to know.
static ENTERED: AtomicBool = AtomicBool::new(false);
/// Of kitty's kind. Some other terminals would print the command that removes them.
pub static HOLDS_IMAGES: AtomicBool = AtomicBool::new(false);

pub struct Tty {
    mouse: bool,
}

impl Tty {
    pub fn open(mouse: bool) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                leave();
                report(panic);
            }));
        });
        let tty = Self { mouse };
        tty.enter()?;
        Ok(tty)
    }

    /// Gives what to write for the change.
    pub fn take_mouse(&mut self, taken: bool) -> &'static str {
        self.mouse = taken;
        if taken { ENTER_MOUSE } else { "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l" }
    }

    pub fn enter(&self) -> io::Result<()> {
        enable_raw_mode()?;
        ENTERED.store(true, Ordering::Relaxed);
        write(&[ENTER, GREET, if self.mouse { ENTER_MOUSE } else { "" }].concat())
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        leave();
    }
}

/// A terminal that is gone needs no restoring, so failures are passed over.
pub fn leave() {
    if ENTERED.swap(false, Ordering::Relaxed) {
        let images = if HOLDS_IMAGES.swap(false, Ordering::Relaxed) { kitty::CLEAR } else { "" };
        let _ = write(&[images, RESTORE_TITLE, LEAVE].concat());
        let _ = disable_raw_mode();
    }
}

pub fn is_present() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// A terminal that was never given a size is taken for the classic one.
pub fn size() -> Size {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
    let size = size.filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or(Size::new(80, 24), |size| Size::new(size.ws_col, size.ws_row))
}

/// In pixels, if the terminal has told its device.
pub fn cell_size() -> Option<Size> {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok()?;
    let (width, height) =
        (size.ws_xpixel.checked_div(size.ws_col)?, size.ws_ypixel.checked_div(size.ws_row)?);
    (width > 0 && height > 0).then_some(Size::new(width, height))
}

/// Goes round the standard library's line buffer, so that a frame is one system call.
pub fn write(text: &str) -> io::Result<()> {
    let (stdout, mut bytes) = (rustix::stdio::stdout(), text.as_bytes());
    while !bytes.is_empty() {
        let written = rustix::io::write(stdout, bytes).or_else(|error| match error {
            Errno::AGAIN => poll(&mut [PollFd::new(&stdout, PollFlags::OUT)], None).map(|_| 0),
            error => Err(error),
        });
        match written {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
