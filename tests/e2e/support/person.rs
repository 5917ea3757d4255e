//! The TUI in a terminal, as a person at a keyboard and a mouse meets it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Terminal, World, eventually};

pub const PREFIX: &str = "\x02";

/// A column and a row, counted from 0.
pub type Cell = (u16, u16);

impl World {
    /// An 80x24 TUI on a new session that runs `script` in raw mode and then `cat`.
    pub fn tui_running(&self, script: &str) -> Terminal {
        let script = format!("stty raw -echo opost; {script}; exec cat");
        Terminal::open(self.command(&["new", "--name", "raw", "--", "sh", "-c", &script]), 80, 24)
    }

    /// An 80x24 TUI on a new shell, once that has shown its prompt.
    pub fn tui_with_shell(&self, name: &str) -> Terminal {
        let mut terminal = Terminal::open(self.command(&["new", "--name", name]), 80, 24);
        terminal.wait_for("│$");
        terminal
    }
}

impl Terminal {
    /// Waits for text, and gives its first cell.
    #[track_caller]
    pub fn find(&mut self, wanted: &str) -> Cell {
        eventually(|| {
            let (text, screen) = (self.text(), self.screen());
            let cols = screen.size().1.get();
            let found = text.lines().zip(0..).find_map(|(line, row)| {
                let bytes = line.find(wanted)?;
                let mut passed = 0;
                let col = (0..cols).find(|&col| {
                    let cell = screen.cell(row, col).unwrap();
                    passed += cell.contents().len().max(usize::from(!cell.is_wide_continuation()));
                    passed > bytes
                })?;
                Some((col, row))
            });
            found.ok_or(format!("{wanted:?} in:\n{text}"))
        })
    }

    /// `button` is xterm's number for it, plus 32 for a move.
    pub fn mouse(&mut self, button: u8, (col, row): Cell, down: bool) {
        self.send(format!(
            "\x1b[<{button};{};{}{}",
            col + 1,
            row + 1,
            if down { 'M' } else { 'm' }
        ));
    }

    /// All in one write, so that a busy machine cannot part a double click.
    pub fn click(&mut self, button: u8, (col, row): Cell, times: usize) {
        let at = format!("\x1b[<{button};{};{}", col + 1, row + 1);
        self.send(format!("{at}M{at}m").repeat(times));
    }

    pub fn drag(&mut self, from: Cell, to: Cell) {
        self.mouse(0, from, true);
        self.mouse(32, to, true);
        self.mouse(0, to, false);
    }

    /// Waits until the command has written these bytes.
    #[track_caller]
    pub fn await_bytes(&mut self, wanted: &str) {
        eventually(|| {
            let text = self.text();
            let found = String::from_utf8_lossy(&self.received).contains(wanted);
            if found { Ok(()) } else { Err(format!("{wanted:?} to be written; it shows:\n{text}")) }
        });
    }

    /// Waits until the latest write to the clipboard is this text.
    #[track_caller]
    pub fn await_clipboard(&mut self, wanted: &str) {
        eventually(|| {
            let (text, received) = (self.text(), String::from_utf8_lossy(&self.received));
            let latest = received.rsplit_once("\x1b]52;").and_then(|(_, rest)| {
                BASE64_STANDARD.decode(rest.split_once(';')?.1.split_once('\x07')?.0).ok()
            });
            let latest = latest.map(|bytes| String::from_utf8(bytes).unwrap());
            match latest.as_deref() == Some(wanted) {
                true => Ok(()),
                false => Err(format!("{wanted:?} copied, not {latest:?}; it shows:\n{text}")),
            }
        });
    }
}
