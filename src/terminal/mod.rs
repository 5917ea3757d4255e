//! The terminal emulator: bytes in, rows out. It knows no process, client or session.

mod cells;
mod display;
mod escapes;
mod handler;
mod history;
mod image;
mod keyboard;
mod keys;
mod modes;
mod mouse;
mod packing;
mod printing;
mod resize;
mod scanner;
mod unfinished;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::Processor;
use canopy_protocol::input::Input;
use canopy_protocol::screen::{Bookmark, Row, Screen, ScreenState, ScreenUpdate};

use canopy_protocol::session::{HostColors, Place};

use display::Display;
pub use escapes::{EscapeStream, Escapes};
pub use image::Image;
pub use modes::Modes;
pub use packing::{PackedRow, unpack};
use scanner::{Found, Scanner};
use unfinished::Unfinished;

/// A screen's size, within what the emulator can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    /// A wide character needs two columns.
    pub fn clamped(cols: u16, rows: u16) -> Self {
        Self { cols: cols.clamp(2, 1000), rows: rows.clamp(1, 500) }
    }
}

/// What a program says beside its screen.
#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    /// The answer to a query, for the program's input.
    Reply(String),
    Bell,
    Title(Option<String>),
    Clipboard(String),
    /// Its working directory, from OSC 7.
    Directory(PathBuf),
    /// The body of an OSC 7501, such as `state=working:app=codex`.
    Status(String),
    /// What it asked for and did not get, as a sentence.
    Refusal(String),
}

pub struct Emulator {
    display: Display,
    parser: Processor,
    scanner: Scanner,
    unfinished: Unfinished,
}

impl Emulator {
    pub fn new(size: Size, scrollback: usize) -> Self {
        let display = Display::new(size, history::History::new(scrollback));
        let (parser, scanner, unfinished) = Default::default();
        Self { display, parser, scanner, unfinished }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.unfinished.follow(bytes);
        self.guarded(|Self { display, parser, scanner, .. }| {
            let mut rest = bytes;
            while !rest.is_empty() {
                let (piece, found) = scanner.next(&mut rest);
                parser.advance(display, piece);
                match found {
                    None => {}
                    Some(Found::VersionQuery) => {
                        let version = env!("CARGO_PKG_VERSION");
                        display.reply(format!("\x1bP>|canopy {version}\x1b\\"));
                    }
                    Some(Found::Osc(text)) => {
                        read_osc(&text).into_iter().for_each(|notice| display.notices.push(notice));
                    }
                    Some(Found::Overlong) => {
                        *parser = Processor::new();
                        display.notices.push(Notice::Refusal(format!(
                            "A clipboard write or other sequence of over {} MiB was dropped",
                            scanner::LONGEST_OSC >> 20
                        )));
                    }
                }
            }
        });
    }

    /// When a synchronized update that is still open must be shown anyway, by `end_update`.
    pub fn update_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    pub fn end_update(&mut self) {
        self.guarded(|emulator| emulator.parser.stop_sync(&mut emulator.display));
    }

    pub fn resize(&mut self, size: Size) {
        self.guarded(|emulator| emulator.display.resize(size));
    }

    pub fn set_scrollback(&mut self, lines: usize) {
        self.display.history.set_limit(lines);
    }

    pub fn set_host_colors(&mut self, colors: HostColors) {
        self.display.host_colors = colors;
    }

    /// A panic costs the screen, and leaves the scrollback and every other session alone.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        let finished = catch_unwind(AssertUnwindSafe(|| {
            work(self);
            self.display.print_pending();
        }));
        if finished.is_err() {
            let history = std::mem::take(&mut self.display.history);
            let fresh = Display::new(self.size(), history);
            self.display.host_colors = std::mem::replace(&mut self.display, fresh).host_colors;
            (self.parser, self.scanner, self.unfinished) = Default::default();
        }
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.display.notices.take()
    }

    pub fn size(&self) -> Size {
        self.display.size()
    }

    /// Appends what the program expects to read for this input, given the modes that it has set.
    pub fn encode(&self, input: &Input, out: &mut Vec<u8>) {
        let (mode, keyboard) = (
            *self.display.term.mode(),
            self.display.keyboard.protocol(self.display.is_alternate()),
        );
        match input {
            Input::Text(text) => keys::encode_text(text, keyboard, out),
            Input::Key(key) => keys::encode_key(*key, mode, keyboard, out),
            Input::Paste(text) => keys::encode_paste(text, mode, out),
            Input::Mouse(event) => mouse::encode(*event, mode, out),
            Input::Focus(focused) if mode.contains(TermMode::FOCUS_IN_OUT) => {
                out.extend(if *focused { b"\x1b[I" } else { b"\x1b[O" });
            }
            Input::Focus(_) => {}
        }
    }

    pub fn modes(&self) -> Modes {
        self.display.modes()
    }

    pub fn set_modes(&mut self, modes: Modes) {
        self.guarded(|emulator| emulator.display.set_modes(modes));
    }

    pub fn title(&self) -> Option<&str> {
        self.display.title.as_deref()
    }

    /// The newest rows that have scrolled off, the oldest of them first.
    pub fn scrollback(&self, most: usize) -> impl Iterator<Item = &PackedRow> {
        let history = &self.display.history;
        history.rows_from(history.end().saturating_sub(most as u64))
    }

    pub fn screen(&mut self) -> impl Iterator<Item = &Row> {
        self.display.refresh();
        self.display.rows.iter()
    }

    pub fn brackets_pastes(&self) -> bool {
        self.display.has(TermMode::BRACKETED_PASTE)
    }

    pub fn state(&self) -> ScreenState {
        self.display.state()
    }

    /// The scrollback and then the screen, from an absolute line number or else the oldest.
    pub fn lines_from(&mut self, line: u64) -> impl Iterator<Item = Row> {
        self.display.refresh();
        let Display { history, rows, .. } = &self.display;
        let skipped = usize::try_from(line.saturating_sub(history.end())).unwrap_or(usize::MAX);
        history.rows_from(line).map(PackedRow::row).chain(rows.iter().skip(skipped).cloned())
    }

    /// The bookmark of a row's first cell.
    pub fn bookmark(&mut self, line: u64) -> Bookmark {
        let history = &self.display.history;
        let (start, before) = (history.start(), line.saturating_sub(history.oldest()));
        self.lines_from(0).take(before as usize).fold(start, |at, row| at.after(&row))
    }

    pub fn locate(&mut self, bookmark: Bookmark) -> Place {
        let (start, oldest) = (self.display.history.start(), self.display.history.oldest());
        bookmark.among(self.lines_from(0), start, oldest)
    }

    /// Brings a viewer's copy up to date, and gives the change if there is one.
    pub fn update(&mut self, seen: &mut Screen) -> Option<ScreenUpdate> {
        self.display.refresh();
        let (state, before) = (self.state(), seen.state);
        let comparable = state.epoch == before.epoch && state.cols == before.cols;
        let scrolled = match state.top.checked_sub(before.top) {
            Some(lines) if comparable && lines < state.rows.into() => lines as u16,
            _ => 0,
        };
        let kept = seen.rows.get(scrolled.into()..).filter(|_| comparable).unwrap_or_default();
        let changed: Vec<_> = (0..)
            .zip(&self.display.rows)
            .filter(|&(index, row)| kept.get(usize::from(index)) != Some(row))
            .map(|(index, row)| (index, row.clone()))
            .collect();
        let update = ScreenUpdate { state, scrolled, changed };
        (state != before || !update.changed.is_empty()).then(|| {
            seen.apply(update.clone());
            update
        })
    }
}

fn read_osc(text: &str) -> Option<Notice> {
    match text.split_once(';')? {
        ("7", url) => {
            let (_, host_and_path) = url.split_once("://")?;
            let path = &host_and_path[host_and_path.find('/')?..];
            let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
            Some(Notice::Directory(path.as_ref().into()))
        }
        // An echo tells the program that its reports will be read.
        ("7501", "?") => Some(Notice::Reply("\x1b]7501;?\x1b\\".into())),
        ("7501", report) => Some(Notice::Status(report.into())),
        // No output is known to make the emulator panic, and tests need some that does.
        ("7999", "canopy=panic") if cfg!(debug_assertions) => panic!("asked to"),
        _ => None,
    }
}

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;
