//! A session's text held still, to be scrolled, searched and selected while output goes on.

mod lines;
mod motion;
mod selection;

use canopy_protocol::screen::{Bookmark, Query, Row, Screen};
use canopy_protocol::session::{HistoryRows, Located, Place};

pub use lines::{Lines, rows_above};
pub use motion::Motion;
pub use selection::{Selection, Unit, Yank};

#[derive(Debug)]
pub struct Scrollback {
    /// Keys move the cursor. Otherwise they go to the program, and end the scrollback.
    pub copy_mode: bool,
    pub lines: Lines,
    height: u16,
    /// The line that should be at the top.
    top: u64,
    pub cursor: Place,
    pub selection: Option<Selection>,
    pub search: Option<Sought>,
    /// A search that is being typed.
    pub prompt: Option<Sought>,
    pub yank: Option<Yank>,
    /// The last page that was whole and its first line, in view until the next one is.
    pub shown: (u64, Vec<Row>),
    /// The program has drawn since.
    pub outdated: bool,
    pub fetch: Fetch,
    /// Where to go once the daemon has said which cells these are.
    pub bookmarks: Option<Bookmarks>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fetch {
    Idle,
    Asked,
    /// The answer was about a later epoch; the next screen makes it worth asking again.
    Stalled,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bookmarks {
    pub cursor: Bookmark,
    pub anchor: Option<Bookmark>,
    /// The cursor's row in the pane.
    pub row: u16,
}

#[derive(Debug)]
pub struct Sought {
    pub text: String,
    pub forward: bool,
    /// Empty text finds nothing.
    pub query: Option<Query>,
}

impl Sought {
    pub fn new(text: String, forward: bool) -> Self {
        Self { query: Query::new(&text).ok(), text, forward }
    }
}

impl Scrollback {
    /// Shows what a pane of this height shows.
    pub fn new(screen: &Screen, height: u16) -> Self {
        let state = screen.state;
        let line = state.top + u64::from(state.cursor.row);
        Self {
            copy_mode: false,
            lines: Lines::new(screen),
            height: height.max(1),
            top: state.top + u64::from(rows_above(screen, height)),
            cursor: Place { line, col: state.cursor.col },
            selection: None,
            search: None,
            prompt: None,
            yank: None,
            shown: Default::default(),
            outdated: false,
            fetch: Fetch::Idle,
            bookmarks: None,
        }
    }

    /// The top line when the view is as far down as it goes.
    fn last_top(&self) -> u64 {
        self.lines.end().saturating_sub(self.height.into()).max(self.lines.screen_top())
    }

    fn bottom(&self) -> u64 {
        (self.top + u64::from(self.height)).min(self.lines.end()).saturating_sub(1).max(self.top)
    }

    pub fn is_at_end(&self) -> bool {
        self.top >= self.lines.live_top(self.height)
    }

    /// How many lines back the view is, and how many there are.
    pub fn position(&self) -> (u64, u64) {
        let end = self.lines.live_top(self.height);
        (end.saturating_sub(self.top), end.saturating_sub(self.lines.first().min(self.top)))
    }

    pub fn place_at(&self, col: u16, row: u16) -> Place {
        Place { line: (self.top + u64::from(row)).min(self.bottom()), col }
    }

    /// Moves back for negative `lines`, and drags the cursor along where it would leave the view.
    pub fn scroll(&mut self, lines: i64) {
        let top = self.top.saturating_add_signed(lines);
        self.top = top.max(self.lines.first()).min(self.last_top());
        self.cursor.line = self.cursor.line.clamp(self.top, self.bottom());
    }

    /// Scrolls as little as it takes.
    pub fn go_to(&mut self, place: Place) {
        let line = place.line.min(self.lines.end().saturating_sub(1)).max(self.lines.first());
        self.cursor = Place { line, col: place.col.min(self.lines.cols().saturating_sub(1)) };
        self.top = self.top.clamp((line + 1).saturating_sub(self.height.into()), line);
    }

    /// A place that is out of view comes to the middle.
    pub fn jump_to(&mut self, place: Place) {
        match (self.top..=self.bottom()).contains(&place.line) {
            true => self.go_to(place),
            false => self.show_at(place, self.height / 2),
        }
    }

    fn show_at(&mut self, place: Place, row: u16) {
        self.top = place.line.saturating_sub(row.into());
        self.scroll(0);
        self.go_to(place);
    }

    pub fn set_height(&mut self, height: u16) {
        if std::mem::replace(&mut self.height, height.max(1)) != self.height {
            self.go_to(self.cursor);
        }
    }

    /// The first line and the number of rows to ask the daemon for.
    pub fn wanted(&self) -> Option<(u64, u32)> {
        match &self.yank {
            Some(yank) => Some(yank.wanted()),
            None => self.lines.wanted(self.top, self.bottom()),
        }
    }

    pub fn take_page(&mut self, page: HistoryRows) {
        if let Some(yank) = &mut self.yank {
            return yank.take_page(&page, &self.lines);
        }
        if self.wanted().is_some_and(|(from, _)| page.from > from) {
            self.lines.forget_before(page.from);
        }
        self.mark_anchor();
        self.lines.take_page(page);
        self.mark_anchor();
        self.scroll(0);
    }

    /// The anchor may leave the rows at hand, so its bookmark is taken while it can be.
    fn mark_anchor(&mut self) {
        if let Some(selection) = &mut self.selection {
            selection.bookmark = selection.bookmark.or(self.lines.bookmark(selection.anchor));
        }
    }

    pub fn refresh_shown(&mut self) {
        let rows = (self.top..=self.bottom()).map(|line| self.lines.row(line).cloned());
        if let Some(rows) = rows.collect() {
            self.shown = (self.top, rows);
        }
    }

    /// For when the text has been wrapped anew. Tells whether the place could be kept.
    pub fn keep_place(&mut self) -> bool {
        self.mark_anchor();
        let place = if self.copy_mode { self.cursor } else { self.place_at(0, 0) };
        self.bookmarks = self.bookmarks.or(self.lines.bookmark(place).map(|cursor| Bookmarks {
            cursor,
            anchor: self.selection.and_then(|selection| selection.bookmark),
            row: place.line.saturating_sub(self.top) as u16,
        }));
        self.bookmarks.is_some()
    }

    pub fn resume(&mut self, screen: &Screen, located: &Located) {
        let Some(bookmarks) = self.bookmarks.take() else { return };
        (self.lines, self.outdated) = (Lines::new(screen), false);
        self.selection =
            self.selection.zip(located.anchor).map(|(old, anchor)| old.moved_to(anchor));
        self.show_at(located.cursor, bookmarks.row);
        if self.yank.take().is_some() {
            self.start_yank();
        }
    }

    /// For when line numbers no longer hold: as far from the end as before, with no selection.
    pub fn renumbered(self, screen: &Screen) -> Option<Self> {
        let (back, row) = (self.position().0, self.cursor.line.saturating_sub(self.top));
        let Self { copy_mode, search, prompt, shown, .. } = self;
        let mut new = Self { copy_mode, search, prompt, ..Self::new(screen, self.height) };
        new.scroll(-(back as i64));
        new.go_to(Place { line: new.top + row, col: self.cursor.col });
        new.shown = (new.top, shown.1);
        new.refresh_shown();
        (copy_mode || !new.is_at_end()).then_some(new)
    }

    pub fn start_yank(&mut self) {
        self.yank = self.selected().map(|range| Yank::new(range, &self.lines));
    }
}
