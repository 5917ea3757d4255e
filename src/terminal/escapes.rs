//! The screen as escape sequences, for a client that has an emulator of its own.

use std::fmt::Write;

use alacritty_terminal::term::TermMode;
use canopy_protocol::screen::ansi::{self, Pen};
use canopy_protocol::screen::{Cursor, Row, ScreenState};

use super::display::Display;
use super::{Emulator, PackedRow, Size};

const SNAPSHOT_SCROLLBACK: u64 = 1000;
/// A client that is further behind gets a snapshot instead.
const MOST_BACKLOG_BYTES: usize = 512 << 10;

const PRIVATE_MODES: [(TermMode, u16); 9] = [
    (TermMode::APP_CURSOR, 1),
    (TermMode::SHOW_CURSOR, 25),
    (TermMode::MOUSE_REPORT_CLICK, 1000),
    (TermMode::MOUSE_DRAG, 1002),
    (TermMode::MOUSE_MOTION, 1003),
    (TermMode::FOCUS_IN_OUT, 1004),
    (TermMode::UTF8_MOUSE, 1005),
    (TermMode::SGR_MOUSE, 1006),
    (TermMode::BRACKETED_PASTE, 2004),
];

#[derive(Debug, PartialEq)]
pub enum Escapes {
    /// For a fresh emulator of this size.
    Snapshot(Size, String),
    /// For the emulator that has read all before it. It is empty if nothing has changed.
    Change(String),
}

/// What the client's emulator holds.
#[derive(Default)]
pub struct EscapeStream {
    state: ScreenState,
    primary: Vec<Row>,
    alternate: Option<Vec<Row>>,
    modes: String,
}

impl EscapeStream {
    pub fn next(&mut self, emulator: &mut Emulator) -> Escapes {
        let display = &mut emulator.display;
        display.refresh();
        let now = display.state();
        let can_follow = (now.epoch, now.cols) == (self.state.epoch, self.state.cols)
            && now.oldest <= self.state.top
            && self.backlog_fits(display);
        if can_follow {
            return Escapes::Change(self.follow(display));
        }
        let top = now.top.saturating_sub(SNAPSHOT_SCROLLBACK).max(now.oldest);
        *self = Self { state: ScreenState { top, ..ScreenState::default() }, ..Self::default() };
        self.primary.resize_with(now.rows.into(), Row::default);
        Escapes::Snapshot(display.size(), self.follow(display))
    }

    fn scrolled_off<'a>(&self, display: &'a Display) -> impl Iterator<Item = Row> + use<'a> {
        display.history.rows_from(self.state.top).map(PackedRow::row)
    }

    fn backlog_fits(&self, display: &Display) -> bool {
        let mut bytes = 0;
        self.scrolled_off(display).all(|row| {
            bytes += row.text.len() + 2;
            bytes <= MOST_BACKLOG_BYTES
        })
    }

    fn follow(&mut self, display: &Display) -> String {
        let (mut out, now, alternate) = (String::new(), display.state(), display.is_alternate());
        let primary = if alternate { &display.hidden.rows } else { &display.rows };
        if !alternate || now.top != self.state.top || *primary != self.primary {
            if self.alternate.take().is_some() {
                out.push_str("\x1b[?1049l");
            }
            let scrolled_off = Vec::from_iter(self.scrolled_off(display));
            let lines: Vec<&Row> = scrolled_off.iter().chain(primary).collect();
            paint(&mut out, &self.primary, &lines, now.cols);
            self.primary.clone_from(primary);
        }
        if alternate {
            let shown = self.alternate.get_or_insert_with(|| {
                let Cursor { col, row, .. } = display.hidden.cursor;
                ansi::move_to(&mut out, col, row);
                out.push_str("\x1b[?1049h");
                vec![Row::default(); now.rows.into()]
            });
            paint(&mut out, shown, &display.rows.iter().collect::<Vec<_>>(), now.cols);
            shown.clone_from(&display.rows);
        }
        let modes = modes(display, now.cursor);
        // Each screen has keyboard flags of its own.
        if modes != self.modes || out.contains("\x1b[?1049") {
            out.push_str(&modes);
        }
        if !out.is_empty() || now.cursor != self.state.cursor {
            ansi::move_to(&mut out, now.cursor.col, now.cursor.row);
        }
        (self.state, self.modes) = (now, modes);
        out
    }
}

/// Turns `shown` into `lines`. Those beyond its height push the first into the scrollback.
fn paint(out: &mut String, shown: &[Row], lines: &[&Row], cols: u16) {
    let differs = |index: usize| lines.get(index).is_some_and(|&row| shown.get(index) != Some(row));
    // A row that wraps is written straight into the next, so that the client knows it for one line.
    let flows = |index: usize| {
        let next = lines.get(index + 1).and_then(|next| next.cells().next());
        let overflows = |next: u16| lines[index].columns() + usize::from(next) > usize::from(cols);
        lines[index].wrapped && next.is_some_and(|next| overflows(next.width))
    };
    let (mut pen, mut flowing) = (Pen::default(), false);
    for (index, row) in lines.iter().enumerate() {
        if !(flowing || differs(index) || (differs(index + 1) && flows(index))) {
            continue;
        }
        if !flowing {
            ansi::move_to(out, 0, index.min(shown.len() - 1) as u16);
            out.push_str(if index < shown.len() { "\x1b[2K" } else { "\n" });
        }
        let mut column = 0;
        for span in row.spans() {
            pen.set(out, span.style, span.link);
            out.push_str(span.text);
            column += span.columns();
            // Emulators disagree on the width of a cluster.
            if span.joined && column < usize::from(cols) {
                let _ = write!(out, "\x1b[{}G", column + 1);
            }
        }
        pen.reset(out);
        if flowing && column < usize::from(cols) {
            out.push_str("\x1b[K");
        }
        flowing = flows(index);
    }
}

fn modes(display: &Display, cursor: Cursor) -> String {
    let mut out = String::new();
    // Resets first, since the mouse modes share one state.
    for (wanted, letter) in [(false, 'l'), (true, 'h')] {
        for (_, number) in PRIVATE_MODES.iter().filter(|(mode, _)| display.has(*mode) == wanted) {
            let _ = write!(out, "\x1b[?{number}{letter}");
        }
    }
    out.push_str(if display.has(TermMode::APP_KEYPAD) { "\x1b=" } else { "\x1b>" });
    let keyboard = display.keyboard.protocol(display.is_alternate());
    let _ = write!(out, "\x1b[={}u\x1b[>4;{}m", keyboard.kitty.bits(), keyboard.modify_other_keys);
    ansi::set_cursor_shape(&mut out, cursor);
    out
}
