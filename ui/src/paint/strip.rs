//! Writes one row into its place, and never beyond it.

use std::fmt::Write;

use canopy_protocol::screen::ansi::{Pen, move_to};
use canopy_protocol::screen::{Cell, Row};
use ratatui::layout::Rect;

/// How wide a terminal that does not join an emoji sequence may draw it.
const WIDEST_GUESS: u16 = 8;

#[derive(Debug)]
pub struct Strip {
    pub area: Rect,
    pub source: Source,
    /// What the terminal shows there, if that is known.
    pub shown: Option<Row>,
}

#[derive(Debug)]
pub enum Source {
    Drawn(Row),
    Session {
        hole: usize,
        row: usize,
    },
    /// Blank cells under graphics.
    Inlay,
}

/// The cells that fit, each with its column.
fn clipped(row: &Row, width: u16) -> impl Iterator<Item = (u16, Cell<'_>)> {
    row.cells().scan(0, move |next: &mut u16, cell| {
        let end = next.checked_add(cell.width).filter(|&end| end <= width)?;
        Some((std::mem::replace(next, end), cell))
    })
}

/// Writes from the first cell that differs. Tells whether what lies to the right may have been
/// overwritten, by a terminal that thinks a character wider than the daemon does.
pub fn repaint(out: &mut String, area: Rect, old: Option<&Row>, new: &Row) -> bool {
    let mut cells = clipped(new, area.width).peekable();
    let (mut column, mut stale_until) = (0, area.width);
    if let Some(old) = old {
        let mut old_cells = clipped(old, area.width).peekable();
        while let Some((at, cell)) =
            cells.next_if(|cell| old_cells.peek() == Some(cell) && !is_doubtful(cell.1))
        {
            column = at + cell.width;
            old_cells.next();
        }
        let end = |(at, cell): (u16, Cell)| at + cell.width;
        stale_until = old_cells.last().map_or(0, end);
    }
    if cells.peek().is_none() && stale_until <= column {
        return false;
    }
    move_to(out, area.x + column, area.y);
    let (mut pen, mut spilled) = (Pen::default(), false);
    for (at, cell) in cells {
        pen.set(out, cell.style, cell.link);
        column = at + cell.width;
        if is_doubtful(cell) {
            // Drawn narrower, it would leave half of what was there; wider, it would shift the rest.
            let _ = write!(
                out,
                "\x1b[{}X{}\x1b[{}G",
                cell.width,
                cell.text,
                u32::from(area.x + column) + 1
            );
            let reach = at.saturating_add(WIDEST_GUESS);
            stale_until = stale_until.max(reach.min(area.width));
            spilled |= reach > area.width;
        } else {
            out.push_str(cell.text);
        }
    }
    pen.reset(out);
    if stale_until > column {
        let _ = write!(out, "\x1b[{}X", stale_until - column);
    }
    spilled
}

/// Whether terminals disagree on the cell's width. They agree on letters, line drawing and the
/// common scripts of East Asia; they differ on emoji, symbols and anything joined.
fn is_doubtful(cell: Cell) -> bool {
    let mut characters = cell.text.chars();
    let agreed = matches!(
        characters.next().map(u32::from),
        Some(..0x0530 | 0x2010..0x2028 | 0x2190..0x2300 | 0x2500..0x25fd | 0x2713 | 0x2717)
            | Some(0x3000..0x302a | 0x3041..0x3097 | 0x30a0..0x3100 | 0x4e00..0xa000)
            | Some(0xac00..0xd7a4 | 0xff01..0xff61)
    );
    !agreed || characters.next().is_some()
}
