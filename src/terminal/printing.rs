//! Putting characters on the screen: ASCII by the run, wrapping, and clusters such as emoji.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Handler, StandardCharset};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::display::Display;

/// Enough for the longest emoji. Without a limit one cell could grow for ever.
const MOST_MARKS: usize = 12;
const LONGEST_PENDING: usize = 4096;
const JOINER: char = '\u{200d}';
const HALVES: Flags = Flags::WIDE_CHAR.union(Flags::WIDE_CHAR_SPACER);

impl Display {
    #[inline]
    pub fn print(&mut self, character: char) {
        if matches!(character, ' '..='~') && self.pending.len() < LONGEST_PENDING {
            self.pending.push(character as u8);
        } else {
            self.print_pending();
            self.print_now(character);
        }
    }

    #[inline]
    pub fn print_pending(&mut self) {
        if !self.pending.is_empty() {
            let mut pending = std::mem::take(&mut self.pending);
            self.print_ascii(&pending);
            pending.clear();
            self.pending = pending;
        }
    }

    fn print_ascii(&mut self, mut text: &[u8]) {
        self.joining = false;
        if !self.prints_plainly() {
            return text.iter().for_each(|&byte| self.print_now(byte.into()));
        }
        while !text.is_empty() {
            self.wrap_if_due();
            let room = self.term.columns() - self.term.grid().cursor.point.column.0;
            let run;
            (run, text) = text.split_at(room.min(text.len()));
            self.overwrite(run.len(), |index| (run[index].into(), Flags::empty()));
        }
    }

    /// Whether a character simply replaces the cell under the cursor.
    fn prints_plainly(&self) -> bool {
        *self.term.mode() & (TermMode::LINE_WRAP | TermMode::INSERT) == TermMode::LINE_WRAP
            && self.term.grid().cursor.charsets[self.charset] == StandardCharset::Ascii
    }

    /// Fills cells from the cursor, which must all be in its row, and moves past them.
    #[inline]
    fn overwrite(&mut self, count: usize, content: impl Fn(usize) -> (char, Flags)) {
        self.touch_cursor_line();
        let grid = self.term.grid_mut();
        let (template, point) = (grid.cursor.template.clone(), grid.cursor.point);
        let (columns, end) = (grid.columns(), point.column + count);
        let row = &mut grid[point.line];
        let wrap = row[Column(columns - 1)].flags & Flags::WRAPLINE;
        let cuts_a_pair = row[point.column].flags.contains(Flags::WIDE_CHAR_SPACER);
        if cuts_a_pair && point.column > 0 && row[point.column - 1].flags.intersects(HALVES) {
            row[point.column - 1].clear_wide();
        }
        for (index, cell) in row[point.column..end].iter_mut().enumerate() {
            let (c, flags) = content(index);
            *cell = Cell { c, flags: template.flags | flags, ..template.clone() };
        }
        if end == columns {
            row[end - 1].flags |= wrap;
        }
        grid.cursor.input_needs_wrap = end == columns;
        grid.cursor.point.column = end.min(Column(columns - 1));
    }

    #[inline(never)]
    fn print_now(&mut self, character: char) {
        let Some(width) = character.width() else { return };
        let joining = std::mem::replace(&mut self.joining, character == JOINER);
        if (width == 0 || joining || may_join(character)) && (self.join(character) || width == 0) {
            return;
        }
        self.make_room(width);
        match width {
            _ if !self.prints_plainly() => {
                // It may also mend the end of the row above.
                self.touch_all();
                self.term.input(character);
            }
            1 => self.overwrite(1, |_| (character, Flags::empty())),
            _ => self.overwrite_wide(character),
        }
    }

    #[inline]
    fn overwrite_wide(&mut self, character: char) {
        let pair = [(character, Flags::WIDE_CHAR), (' ', Flags::WIDE_CHAR_SPACER)];
        self.overwrite(2, |index| pair[index]);
    }

    /// `Term` must never wrap by itself, or a row would scroll off unremembered.
    #[inline]
    fn make_room(&mut self, width: usize) {
        self.wrap_if_due();
        let at_edge = self.term.grid().cursor.point.column == self.term.last_column();
        if width > 1 && at_edge && self.has(TermMode::LINE_WRAP) {
            self.overwrite(1, |_| (' ', Flags::LEADING_WIDE_CHAR_SPACER));
            self.wrap_if_due();
        }
    }

    #[inline]
    fn wrap_if_due(&mut self) {
        if self.term.grid().cursor.input_needs_wrap && self.has(TermMode::LINE_WRAP) {
            self.touch_cursor_line();
            self.term.grid_mut().cursor_cell().flags |= Flags::WRAPLINE;
            self.index();
            self.term.carriage_return();
        }
    }

    /// Moves down a row, scrolling at the region's end.
    pub fn index(&mut self) {
        if self.cursor_line() + 1 == self.region.end {
            self.scroll(1);
        } else {
            self.term.linefeed();
        }
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    pub fn scroll(&mut self, lines: usize) {
        if self.region.start == 0 {
            self.remember(lines.min(self.region.len()) as i32);
        }
        self.term.scroll_up(lines);
        self.touch_all();
    }

    /// Adds a character to the cell before the cursor, if they make one cluster.
    fn join(&mut self, character: char) -> bool {
        let Some((line, column)) = self.last_printed() else { return false };
        let cell = &mut self.term.grid_mut()[line][column];
        let marks = cell.zerowidth().unwrap_or_default();
        let cluster: String = [cell.c].iter().chain(marks).chain([&character]).collect();
        let is_mark = character.width() == Some(0);
        let is_flag = marks.is_empty() && is_flag_letter(cell.c) && is_flag_letter(character);
        let apart = cluster[..cluster.len() - character.len_utf8()].width()
            + character.width().unwrap_or(0);
        if marks.len() >= MOST_MARKS || !(is_mark || is_flag || cluster.width() < apart) {
            return false;
        }
        if cluster.width() > 1 && !cell.flags.contains(Flags::WIDE_CHAR) {
            self.widen(column, &cluster);
        } else {
            cell.push_zerowidth(character);
            self.touch_cursor_line();
        }
        true
    }

    /// Prints the narrow cell before the cursor again, as a wide cluster.
    fn widen(&mut self, column: Column, cluster: &str) {
        if column == self.term.last_column() && !self.has(TermMode::LINE_WRAP) {
            return;
        }
        let cursor = &mut self.term.grid_mut().cursor;
        (cursor.point.column, cursor.input_needs_wrap) = (column, false);
        self.make_room(2);
        let (point, mut characters) = (self.term.grid().cursor.point, cluster.chars());
        self.overwrite_wide(characters.next().unwrap_or(' '));
        characters.for_each(|mark| self.term.grid_mut()[point].push_zerowidth(mark));
    }

    fn last_printed(&self) -> Option<(Line, Column)> {
        let cursor = &self.term.grid().cursor;
        let column = cursor.point.column.0.checked_sub(usize::from(!cursor.input_needs_wrap))?;
        let cell = &self.term.grid()[cursor.point.line][Column(column)];
        let column = column.checked_sub(cell.flags.contains(Flags::WIDE_CHAR_SPACER).into())?;
        Some((cursor.point.line, Column(column)))
    }
}

/// Skin tones and the letters of flags have a width of their own until they follow their base.
fn may_join(character: char) -> bool {
    matches!(character, '\u{1f3fb}'..='\u{1f3ff}') || is_flag_letter(character)
}

fn is_flag_letter(character: char) -> bool {
    matches!(character, '\u{1f1e6}'..='\u{1f1ff}')
}
