//! This client's copy of a session's screen, and where it looks in the scrollback.

use canopy_protocol::screen::{Row, Screen, ScreenUpdate};
use canopy_protocol::session::HistoryRows;
use ratatui::layout::{Position, Size};

#[derive(Debug, Default)]
pub struct TerminalView {
    pub screen: Screen,
    /// The room that the daemon was told of, while attached.
    pub attached: Option<Size>,
    scrollback: Option<Scrollback>,
}

#[derive(Debug)]
struct Scrollback {
    /// The line that should be at the top.
    top: u64,
    /// The last page to arrive, which stays in view until the next one does.
    page: Option<Vec<Row>>,
}

impl TerminalView {
    /// Tells whether anything that the pane's frame shows has changed.
    pub fn apply(&mut self, update: ScreenUpdate) -> bool {
        let (old, new, was_scrolled) = (self.screen.state, update.state, self.is_scrolled());
        if old.epoch != new.epoch || new.modes.alternate_screen {
            self.scrollback = None;
        }
        self.screen.apply(update);
        was_scrolled || (old.cols, old.rows) != (new.cols, new.rows)
    }

    pub fn is_scrolled(&self) -> bool {
        self.scrollback.is_some()
    }

    /// How many lines back the view is, and how many there are.
    pub fn scroll_position(&self) -> Option<(u64, u64)> {
        let state = self.screen.state;
        let top = self.scrollback.as_ref()?.top.max(state.oldest);
        Some((state.top.saturating_sub(top), state.top.saturating_sub(state.oldest)))
    }

    /// Moves back for negative `lines`, and gives the first line of the page to fetch.
    pub fn scroll(&mut self, lines: i64) -> Option<u64> {
        let state = self.screen.state;
        let old = self.scrollback.take();
        let from = old.as_ref().map_or(state.top, |scrollback| scrollback.top);
        let top = from.saturating_add_signed(lines).max(state.oldest);
        if top < state.top && !state.modes.alternate_screen {
            self.scrollback = Some(Scrollback { top, page: old.and_then(|old| old.page) });
        }
        self.scrollback.as_ref().map(|scrollback| scrollback.top)
    }

    pub fn show_page(&mut self, page: HistoryRows) {
        if let Some(scrollback) = &mut self.scrollback
            && page.epoch == self.screen.state.epoch
        {
            scrollback.page = Some(page.rows);
        }
    }

    /// Tells whether the view was scrolled back.
    pub fn return_to_live(&mut self) -> bool {
        self.scrollback.take().is_some()
    }

    /// How many rows of a session taller than its pane are cut off, to keep the cursor in view.
    pub fn rows_above(&self, height: u16) -> u16 {
        self.screen.state.cursor.row.saturating_add(1).saturating_sub(height)
    }

    pub fn rows(&self, height: u16) -> &[Row] {
        match &self.scrollback {
            Some(Scrollback { page: Some(page), .. }) => page,
            _ => self.screen.rows.get(self.rows_above(height).into()..).unwrap_or_default(),
        }
    }

    /// Where the cursor lies in a pane of this size.
    pub fn cursor_within(&self, size: Size) -> Option<Position> {
        let cursor = self.screen.state.cursor;
        let row = cursor.row.checked_sub(self.rows_above(size.height))?;
        (!self.is_scrolled() && cursor.col < size.width).then_some(Position::new(cursor.col, row))
    }
}
