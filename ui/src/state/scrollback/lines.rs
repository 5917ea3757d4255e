//! The rows at hand: the screen as it was, and one page of the scrollback around the view.

use canopy_protocol::screen::{Bookmark, Query, Row, Screen};
use canopy_protocol::session::{HistoryRows, Place};

/// How many rows on each side of the view are fetched, and how few may be left before more are.
const MARGIN: u64 = 400;
const LEAST_MARGIN: u64 = 100;

/// How many rows of a screen taller than its pane are cut off, to keep the cursor in view.
pub fn rows_above(screen: &Screen, height: u16) -> u16 {
    screen.state.cursor.row.saturating_add(1).saturating_sub(height)
}

#[derive(Debug)]
pub struct Lines {
    screen: Screen,
    page: Option<HistoryRows>,
    /// The oldest line that the daemon still has.
    oldest: u64,
}

impl Lines {
    pub fn new(screen: &Screen) -> Self {
        let mut lines = Self { screen: screen.clone(), page: None, oldest: 0 };
        // What lies behind the alternate screen is not what came before it.
        let state = screen.state;
        lines.forget_before(if state.modes.alternate_screen { state.top } else { state.oldest });
        lines
    }

    pub fn epoch(&self) -> u32 {
        self.screen.state.epoch
    }

    pub fn cols(&self) -> u16 {
        self.screen.state.cols
    }

    pub fn screen_top(&self) -> u64 {
        self.screen.state.top
    }

    /// The top line of the live view, which in a short pane keeps the cursor in sight.
    pub fn live_top(&self, height: u16) -> u64 {
        self.screen_top() + u64::from(rows_above(&self.screen, height))
    }

    /// The oldest line that can be shown. A flood does not take away the page at hand.
    pub fn first(&self) -> u64 {
        let kept = self.page.as_ref().filter(|_| !self.screen.state.modes.alternate_screen);
        kept.map_or(self.oldest, |page| page.from.min(self.oldest))
    }

    pub fn end(&self) -> u64 {
        self.screen_top() + self.screen.rows.len() as u64
    }

    pub fn forget_before(&mut self, oldest: u64) {
        self.oldest = self.oldest.max(oldest).min(self.screen_top());
    }

    pub fn row(&self, line: u64) -> Option<&Row> {
        match line.checked_sub(self.screen_top()) {
            Some(index) => self.screen.rows.get(index as usize),
            None => {
                let page = self.page.as_ref()?;
                page.rows.get(line.checked_sub(page.from)? as usize)
            }
        }
    }

    /// The page to fetch for a view of these lines, unless the one at hand will do.
    pub fn wanted(&self, top: u64, bottom: u64) -> Option<(u64, u32)> {
        let around = |margin: u64| {
            (top.saturating_sub(margin).max(self.oldest), (bottom + margin).min(self.screen_top()))
        };
        let (from, to) = around(LEAST_MARGIN);
        let is_whole = |from, to| (from..to).all(|line| self.row(line).is_some());
        let beyond_the_daemon = top < self.oldest && is_whole(top, bottom + 1);
        if self.page.is_some() && (beyond_the_daemon || is_whole(from, to) && top >= self.oldest) {
            return None;
        }
        let from = around(MARGIN).0.min(self.screen_top());
        Some((from, ((bottom.max(from) + MARGIN).min(self.screen_top()) - from) as u32))
    }

    pub fn take_page(&mut self, page: HistoryRows) {
        if page.rows.is_empty() {
            self.forget_before(self.screen_top());
        }
        self.page = Some(page);
    }

    pub fn bookmark(&self, place: Place) -> Option<Bookmark> {
        let page = self.page.as_ref().filter(|page| page.from <= place.line)?;
        let mut before = (page.from..place.line).map(|line| self.row(line));
        let start = before.try_fold(page.bookmark, |start, row| Some(start.after(row?)))?;
        Some(start.right(place.col))
    }

    /// The starts of the matches on the screen, which the daemon may no longer have as it was.
    pub fn find_on_screen(&self, query: &Query) -> impl DoubleEndedIterator<Item = Place> {
        query.find(self.screen.rows.iter(), self.screen_top()).into_iter().map(|(start, _)| start)
    }
}
