//! A change of size: scrollback and screen are wrapped anew as one text.

use alacritty_terminal::index::{Column, Line, Point};
use canopy_protocol::screen::{Row, RowBuilder};

use super::display::Display;
use super::{Size, cells};

/// A row, and a column that may be one past its last.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Place {
    row: usize,
    column: usize,
}

impl Display {
    pub fn resize(&mut self, size: Size) {
        if size == self.size() {
            return;
        }
        if self.is_alternate() {
            // `Term` shows only the active grid, and clears the alternate one on entering it.
            let mut alternate = self.term.grid().clone();
            alternate.resize(false, size.rows.into(), size.cols.into());
            self.term.swap_alt();
            self.resize_primary(size);
            self.follow_size();
            self.hide_primary();
            self.term.swap_alt();
            *self.term.grid_mut() = alternate;
        } else {
            self.resize_primary(size);
        }
        self.follow_size();
    }

    fn resize_primary(&mut self, size: Size) {
        let (columns, lines) = (usize::from(size.cols), usize::from(size.rows));
        let cursor = &self.term.grid().cursor;
        let column = cursor.point.column.0 + usize::from(cursor.input_needs_wrap);
        let mut cursor = Place { row: self.cursor_line() as usize, column };
        let (before, used) = (self.size(), self.used_lines().max(self.cursor_line() + 1));
        let mut screen: Vec<Row> = (0..used).map(|line| self.row(line)).collect();
        self.history.rewrite(|mut rows| {
            let mut top = Place { row: rows.len(), column: 0 };
            cursor.row += top.row;
            rows.append(&mut screen);
            if size.cols != before.cols {
                rows = rewrap(rows, columns, [&mut top, &mut cursor]);
            }
            // A full screen stays full; one that was cleared does not get its past back.
            let was_full = used == i32::from(before.rows);
            let first = rows.len().saturating_sub(lines).max(if was_full { 0 } else { top.row });
            screen = rows.split_off(first.min(cursor.row));
            cursor.row -= rows.len();
            rows
        });

        // Emptied first, so that `Term` has nothing of its own to wrap.
        let grid = self.term.grid_mut();
        grid.reset_region(..);
        (grid.cursor.point, grid.cursor.input_needs_wrap) = (Point::default(), false);
        self.term.resize(size);
        let grid = self.term.grid_mut();
        screen.resize_with(lines, Row::default);
        for (line, row) in (0..).zip(&screen) {
            cells::from_row(row, &mut grid[Line(line)][..]);
        }
        grid.cursor.point =
            Point::new(Line(cursor.row as i32), Column(cursor.column.min(columns - 1)));
        grid.cursor.input_needs_wrap = cursor.column >= columns;
    }
}

/// Wraps rows to a width, and moves each of `places` with the text that it is on.
fn rewrap<const N: usize>(rows: Vec<Row>, columns: usize, places: [&mut Place; N]) -> Vec<Row> {
    let mut places = places.map(|place| (*place, place));
    let mut wrapped = Vec::with_capacity(rows.len());
    let mut builder = RowBuilder::default();
    let (mut filled, count) = (0, rows.len());
    for (index, row) in rows.into_iter().enumerate() {
        let has_place = places.iter().any(|(old, _)| old.row == index);
        if filled == 0 && !row.wrapped && !has_place && row.columns() <= columns {
            wrapped.push(row);
            continue;
        }
        let mut column = 0;
        for cell in row.cells() {
            let width = usize::from(cell.width);
            if filled + width > columns {
                wrapped.push(builder.finish(true));
                filled = 0;
            }
            for (old, new) in &mut places {
                if old.row == index && (column..column + width).contains(&old.column) {
                    **new = Place { row: wrapped.len(), column: filled };
                }
            }
            builder.push_cell(cell);
            (filled, column) = (filled + width, column + width);
        }
        for (old, new) in &mut places {
            if let Some(beyond) = old.column.checked_sub(column).filter(|_| old.row == index) {
                **new = Place { row: wrapped.len(), column: (filled + beyond).min(columns) };
            }
        }
        if !row.wrapped || index + 1 == count {
            wrapped.push(builder.finish(false));
            filled = 0;
        }
    }
    wrapped
}
