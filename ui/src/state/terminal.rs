//! This client's copy of a session's screen, and where it looks in the scrollback.

use canopy_protocol::screen::{Row, Screen, ScreenState, ScreenUpdate};
use canopy_protocol::session::Place;
use jiff::Timestamp;
use ratatui::layout::{Position, Size};

use super::scrollback::{Fetch, Scrollback, rows_above};

#[derive(Debug, Default)]
pub struct TerminalView {
    pub screen: Screen,
    /// The room that the daemon was told of, while attached.
    pub attached: Option<Size>,
    /// The screen has arrived since the session was attached.
    pub current: bool,
    pub scrollback: Option<Scrollback>,
    /// When its bell rang, until the focus comes or goes.
    pub rang_at: Option<Timestamp>,
    /// The screen is from a daemon that has gone, and the next may number its lines anew.
    is_orphaned: bool,
}

impl TerminalView {
    /// Tells whether anything that the views draw has changed.
    pub fn apply(&mut self, update: ScreenUpdate) -> bool {
        let (old, new) = (self.screen.state, update.state);
        let drew = self.current && old.epoch == new.epoch && !update.changed.is_empty();
        let was_current = std::mem::replace(&mut self.current, true);
        self.screen.apply(update);
        let numbering = |it: ScreenState| (it.epoch, it.oldest, it.top, it.cols, it.rows);
        if std::mem::take(&mut self.is_orphaned) && numbering(old) != numbering(new) {
            self.scrollback = self.scrollback.take().and_then(|held| held.renumbered(&self.screen));
            return true;
        }
        let resized = (old.cols, old.rows) != (new.cols, new.rows);
        let Some(scrollback) = &mut self.scrollback else { return resized };
        let became_outdated = drew && !std::mem::replace(&mut scrollback.outdated, true);
        if scrollback.fetch == Fetch::Stalled {
            scrollback.fetch = Fetch::Idle;
        }
        if scrollback.lines.epoch() == new.epoch && scrollback.bookmarks.is_none() {
            scrollback.lines.forget_before(new.oldest);
            return became_outdated || !was_current;
        }
        if !scrollback.keep_place() {
            self.scrollback = None;
        }
        true
    }

    /// Copy mode goes on, or else the keys that are meant for it would reach the program.
    pub fn lose_daemon(&mut self) {
        (self.attached, self.is_orphaned) = (None, true);
        if let Some(held) = &mut self.scrollback {
            held.fetch = Fetch::Idle;
        }
    }

    pub fn is_held(&self) -> bool {
        self.scrollback.is_some()
    }

    /// A screen that is held only for a selection is not.
    pub fn is_scrolled_back(&self) -> bool {
        self.scrollback.as_ref().is_some_and(|scrollback| !scrollback.is_at_end())
    }

    pub fn is_asking_for_text(&self) -> bool {
        self.scrollback.as_ref().is_some_and(|scrollback| scrollback.prompt.is_some())
    }

    pub fn in_copy_mode(&self) -> bool {
        self.scrollback.as_ref().is_some_and(|scrollback| scrollback.copy_mode)
    }

    fn height(&self) -> u16 {
        self.attached.map_or(self.screen.state.rows, |size| size.height)
    }

    /// Holds the text still, if it is not held already.
    pub fn hold(&mut self) -> &mut Scrollback {
        let height = self.height();
        self.scrollback.get_or_insert_with(|| {
            let mut scrollback = Scrollback::new(&self.screen, height);
            scrollback.refresh_shown();
            scrollback
        })
    }

    /// Moves back for negative `lines`. Outside copy mode, the end of the scrollback is live.
    pub fn scroll(&mut self, lines: i64) {
        self.hold().scroll(lines);
        self.scrollback.take_if(|scrollback| scrollback.is_at_end() && !scrollback.copy_mode);
    }

    /// Tells whether the view was scrolled back.
    pub fn return_to_live(&mut self) -> bool {
        self.scrollback.take().is_some()
    }

    /// What lies at a cell of the pane.
    pub fn place_at(&self, col: u16, row: u16) -> Place {
        let first = self.screen.state.top + u64::from(self.rows_above(self.height()));
        let live = Place { line: first + u64::from(row), col };
        self.scrollback.as_ref().map_or(live, |scrollback| scrollback.place_at(col, row))
    }

    pub fn rows_above(&self, height: u16) -> u16 {
        rows_above(&self.screen, height)
    }

    /// Of the live screen.
    pub fn rows(&self, height: u16) -> &[Row] {
        self.screen.rows.get(self.rows_above(height).into()..).unwrap_or_default()
    }

    /// Where the program's cursor, or that of copy mode, lies in a pane of this size.
    pub fn cursor_within(&self, size: Size) -> Option<Position> {
        let (col, row) = match &self.scrollback {
            Some(held) if held.copy_mode && held.prompt.is_none() => {
                let row = held.cursor.line.checked_sub(held.shown.0)?;
                (held.lines.stop(held.cursor).place.col, row.try_into().ok()?)
            }
            Some(_) => return None,
            None => {
                let cursor = self.screen.state.cursor;
                (cursor.col, cursor.row.checked_sub(self.rows_above(size.height))?)
            }
        };
        (col < size.width && row < size.height).then_some(Position::new(col, row))
    }
}
