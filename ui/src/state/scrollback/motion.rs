//! Where vi's motions lead.

use canopy_protocol::screen::Row;
use canopy_protocol::session::Place;

use super::{Lines, Scrollback};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Motion {
    Left,
    Right,
    Lines(i64),
    /// Moves the view as well.
    Scroll(i64),
    NextWord,
    PreviousWord,
    WordEnd,
    LineStart,
    FirstText,
    LineEnd,
    Oldest,
    Newest,
    ViewTop,
    ViewMiddle,
    ViewBottom,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    Blank,
    Word,
    Symbol,
}

/// A cell that the cursor can be on.
#[derive(Debug, Clone, Copy)]
pub struct Stop {
    pub place: Place,
    pub width: u16,
    pub character: char,
}

impl Stop {
    pub fn class(&self) -> Class {
        match self.character {
            blank if blank.is_whitespace() => Class::Blank,
            letter if letter.is_alphanumeric() || letter == '_' => Class::Word,
            _ => Class::Symbol,
        }
    }
}

/// A row's cells, then the end of its line if that is in this row.
fn stops(row: &Row, line: u64) -> Vec<Stop> {
    let cells = row.cells().map(|cell| (cell.text.chars().next().unwrap_or(' '), cell.width));
    let mut col = 0;
    let stops = cells.chain((!row.wrapped).then_some(('\n', 1))).map(|(character, width)| {
        col += width;
        Stop { place: Place { line, col: col - width }, width, character }
    });
    stops.collect()
}

impl Lines {
    /// The cell that holds a place, or else the last of its row.
    pub fn stop(&self, place: Place) -> Stop {
        let stops = self.row(place.line).map(|row| stops(row, place.line)).unwrap_or_default();
        let found = stops.into_iter().rfind(|stop| stop.place <= place);
        found.unwrap_or(Stop { place, width: 1, character: '\n' })
    }

    /// The cells after a place, as far as the rows at hand go.
    pub fn after(&self, place: Place) -> impl Iterator<Item = Stop> {
        let rows = (place.line..).map_while(|line| Some(stops(self.row(line)?, line)));
        rows.flatten().skip_while(move |stop| stop.place <= place)
    }

    /// The cells before a place, the nearest first.
    pub fn before(&self, place: Place) -> impl Iterator<Item = Stop> {
        let lines = (self.first()..=place.line).rev();
        let rows = lines.map_while(|line| Some(stops(self.row(line)?, line).into_iter().rev()));
        rows.flatten().skip_while(move |stop| stop.place >= place)
    }

    /// The first and last rows of the line that a row is part of.
    pub fn whole_line(&self, line: u64) -> (u64, u64) {
        let wraps = |line: u64| self.row(line).is_some_and(|row| row.wrapped);
        let first = (self.first()..line).rev().take_while(|&above| wraps(above)).last();
        let last = (line..self.end()).find(|&below| !wraps(below));
        (first.unwrap_or(line), last.unwrap_or(line))
    }
}

/// The far end of the first word among these cells.
fn end_of_word(cells: impl Iterator<Item = Stop>) -> Option<Stop> {
    let mut cells = cells.skip_while(|stop| stop.class() == Class::Blank).peekable();
    let class = cells.peek()?.class();
    cells.take_while(|stop| stop.class() == class).last()
}

impl Scrollback {
    pub fn apply(&mut self, motion: Motion) {
        let (lines, cursor) = (&self.lines, self.cursor);
        let here = lines.stop(cursor);
        let (first, last) = lines.whole_line(cursor.line);
        let start_of = |line| Place { line, col: 0 };
        let is_text = |stop: &Stop| stop.class() != Class::Blank;
        let on = |stop: Option<Stop>| stop.map_or(cursor, |stop| stop.place);
        let within_line = |stop: &Stop| stop.character != '\n';
        let place = match motion {
            Motion::Left => on(lines.before(here.place).next().filter(within_line)),
            Motion::Right if !within_line(&here) => cursor,
            Motion::Right => on(lines.after(here.place).next().filter(within_line)),
            Motion::Lines(by) => Place { line: cursor.line.saturating_add_signed(by), ..cursor },
            Motion::Scroll(by) => {
                self.scroll(by);
                Place { line: cursor.line.saturating_add_signed(by), ..cursor }
            }
            Motion::NextWord => {
                let rest = lines.after(here.place);
                on(rest.skip_while(|stop| stop.class() == here.class()).find(is_text))
            }
            Motion::PreviousWord => on(end_of_word(lines.before(here.place))),
            Motion::WordEnd => on(end_of_word(lines.after(here.place))),
            Motion::LineStart => start_of(first),
            Motion::FirstText => {
                let cells = [lines.stop(start_of(first))].into_iter();
                on(cells.chain(lines.after(start_of(first))).take_while(within_line).find(is_text))
            }
            Motion::LineEnd => {
                let cells = lines.before(Place { line: last, col: u16::MAX });
                let text = cells.take_while(|stop| stop.place.line >= first).find(is_text);
                text.map_or(start_of(first), |stop| stop.place)
            }
            Motion::Oldest => start_of(0),
            Motion::Newest => {
                let has_text =
                    |&line: &u64| lines.row(line).is_some_and(|row| !row.text.is_empty());
                let screen = lines.screen_top();
                let line = (screen..lines.end()).rfind(has_text).unwrap_or(screen);
                self.scroll(i64::MAX);
                start_of(line)
            }
            Motion::ViewTop => start_of(self.top),
            Motion::ViewMiddle => start_of(self.top.midpoint(self.bottom())),
            Motion::ViewBottom => start_of(self.bottom()),
        };
        self.go_to(place);
    }
}
