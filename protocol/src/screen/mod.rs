//! A terminal's screen as rows, and the updates that keep a client's copy of it current.

pub mod ansi;
mod bookmark;
mod row;
mod search;

use serde::{Deserialize, Serialize};

pub use bookmark::Bookmark;
pub use row::{Attributes, Cell, Color, Links, Row, RowBuilder, Run, Span, Style};
pub use search::Query;

words! {
    #[derive(Default)]
    CursorShape {
        /// Whatever the viewer's terminal is set to.
        #[default]
        Default = "default",
        Block = "block",
        Underline = "underline",
        Bar = "bar",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub col: u16,
    pub row: u16,
    pub visible: bool,
    pub shape: CursorShape,
    pub blinking: bool,
}

words! {
    /// Which mouse events the program wants.
    #[derive(Default)]
    MouseMode {
        #[default]
        Off = "off",
        Clicks = "clicks",
        Drags = "drags",
        Motion = "motion",
    }
}

/// The modes that decide what a client does with input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    /// While on, there is no scrollback to show, so the wheel goes to the program.
    pub alternate_screen: bool,
    pub mouse: MouseMode,
}

/// All of a screen but its rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScreenState {
    pub cols: u16,
    pub rows: u16,
    /// Line numbers are comparable only within an epoch; a reflow or a wipe starts a new one.
    pub epoch: u32,
    /// The absolute line number of the oldest row in the scrollback.
    pub oldest: u64,
    /// The absolute line number of the screen's first row.
    pub top: u64,
    pub cursor: Cursor,
    pub modes: Modes,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScreenUpdate {
    pub state: ScreenState,
    /// How many rows the client's copy moves up before `changed` applies.
    pub scrolled: u16,
    /// Rows by their place on the screen. An attachment's first update has them all.
    pub changed: Vec<(u16, Row)>,
}

/// A copy of a session's screen.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Screen {
    pub state: ScreenState,
    pub rows: Vec<Row>,
}

impl Screen {
    pub fn apply(&mut self, update: ScreenUpdate) {
        self.state = update.state;
        self.rows.drain(..self.rows.len().min(update.scrolled.into()));
        self.rows.resize_with(update.state.rows.into(), Row::default);
        for (index, row) in update.changed {
            if let Some(place) = self.rows.get_mut(usize::from(index)) {
                *place = row;
            }
        }
    }
}
