//! Which cells are selected, and their text.

use std::ops::Range;

use canopy_protocol::screen::{Bookmark, Row};
use canopy_protocol::session::{HistoryRows, Place};

use super::motion::{Class, Stop};
use super::{Lines, Scrollback};

const ROWS_PER_REQUEST: u64 = 2000;
/// A double click takes a path, an address or an option whole.
const JOINS_WORDS: &str = "-./~:@%+=?&#";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Cell,
    Word,
    Line,
}

/// It reaches from its anchor to the cursor.
#[derive(Debug, Clone, Copy)]
pub struct Selection {
    pub unit: Unit,
    pub anchor: Place,
    pub bookmark: Option<Bookmark>,
    /// The unit around the anchor, kept for when its rows are no longer at hand.
    around_anchor: (Place, Place),
}

impl Selection {
    pub fn moved_to(self, anchor: Place) -> Self {
        Self {
            anchor,
            around_anchor: (anchor, Place { col: anchor.col.saturating_add(1), ..anchor }),
            ..self
        }
    }
}

impl Lines {
    /// The start and end of the unit around a place.
    fn around(&self, place: Place, unit: Unit) -> (Place, Place) {
        let here = self.stop(place);
        let past = |stop: Stop| Place { col: stop.place.col + stop.width, ..stop.place };
        let in_word =
            |stop: &Stop| stop.class() == Class::Word || JOINS_WORDS.contains(stop.character);
        match unit {
            Unit::Word if in_word(&here) => (
                self.before(here.place).take_while(in_word).last().unwrap_or(here).place,
                past(self.after(here.place).take_while(in_word).last().unwrap_or(here)),
            ),
            Unit::Cell | Unit::Word => (here.place, past(here)),
            Unit::Line => {
                let (first, last) = self.whole_line(place.line);
                (Place { line: first, col: 0 }, Place { line: last, col: u16::MAX })
            }
        }
    }
}

impl Scrollback {
    pub fn select(&mut self, anchor: Place, unit: Unit) {
        let (bookmark, around_anchor) =
            (self.lines.bookmark(anchor), self.lines.around(anchor, unit));
        self.selection = Some(Selection { unit, anchor, bookmark, around_anchor });
    }

    pub fn selected(&self) -> Option<Range<Place>> {
        let Selection { unit, anchor, around_anchor, .. } = self.selection?;
        let fixed = match self.lines.row(anchor.line) {
            Some(_) => self.lines.around(anchor, unit),
            None => around_anchor,
        };
        let moving = self.lines.around(self.cursor, unit);
        Some(fixed.0.min(moving.0)..fixed.1.max(moving.1))
    }
}

/// A copy under way: a selection may be longer than the rows at hand.
#[derive(Debug)]
pub struct Yank {
    rest: Range<Place>,
    pub text: String,
    /// Some of its lines had left the scrollback.
    pub incomplete: bool,
}

impl Yank {
    pub fn new(rest: Range<Place>, lines: &Lines) -> Self {
        let mut yank = Self { rest, text: String::new(), incomplete: false };
        yank.gather(|line| lines.row(line));
        yank
    }

    pub fn is_done(&self) -> bool {
        self.rest.start.line > self.rest.end.line
    }

    pub fn wanted(&self) -> (u64, u32) {
        let Range { start, end } = self.rest;
        (start.line, (end.line + 1).saturating_sub(start.line).min(ROWS_PER_REQUEST) as u32)
    }

    pub fn take_page(&mut self, page: &HistoryRows, lines: &Lines) {
        let row = |line: u64| {
            lines.row(line).or_else(|| page.rows.get(line.checked_sub(page.from)? as usize))
        };
        self.gather(row);
        while !self.is_done() && (self.rest.start.line < page.from || page.rows.is_empty()) {
            self.incomplete = true;
            self.rest.start = Place { line: self.rest.start.line + 1, col: 0 };
            self.gather(row);
        }
    }

    fn gather<'a>(&mut self, row: impl Fn(u64) -> Option<&'a Row>) {
        while !self.is_done()
            && let line = self.rest.start.line
            && let Some(row) = row(line)
        {
            let mut col = 0;
            for cell in row.cells() {
                if self.rest.contains(&Place { line, col }) {
                    self.text.push_str(cell.text);
                }
                col += cell.width;
            }
            self.rest.start = Place { line: line + 1, col: 0 };
            if !row.wrapped {
                self.text.truncate(self.text.trim_end_matches(' ').len());
                self.text.extend((!self.is_done()).then_some('\n'));
            }
        }
    }
}
