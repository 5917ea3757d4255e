//! Brings the terminal up to date with as few bytes as it can.
//!
//! The screen is cut into strips one row high, each showing either what the views drew or a
//! row of a session. New rows from a session cost only a comparison of strips, and no drawing.

mod graphics;
mod strip;

use canopy_protocol::screen::{Cell, Cursor, CursorShape, MouseMode, Row, RowBuilder, ansi};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use unicode_width::UnicodeWidthStr;

use crate::cell_style::from_ratatui;
use crate::keymap::Context;
use crate::state::{Measures, State};
use crate::view::{self, Hole};

use graphics::Layer;
use strip::{Source, Strip};

/// More than a key's echo, as is anything over a row: worth hiding the cursor and asking for a synchronized update.
const QUIET_BYTES: usize = 256;

const COPY_CURSOR: Cursor =
    Cursor { col: 0, row: 0, visible: true, shape: CursorShape::Block, blinking: false };

#[derive(Debug, Default)]
pub struct Painter {
    /// In reading order. They cover the screen.
    strips: Vec<Strip>,
    holes: Vec<Hole>,
    pub graphics: Layer,
    /// Where the cursor is shown, if it is.
    cursor_at: Option<Position>,
    cursor_shape: Cursor,
    reports_motion: bool,
    title: String,
}

impl Painter {
    /// For when something else may have drawn, as a terminal does when it is resized.
    pub fn forget_contents(&mut self) {
        self.strips.clear();
    }

    /// Appends the escape sequences, and gives the measures if the views were drawn.
    pub fn paint(&mut self, state: &State, out: &mut String) -> Option<Measures> {
        if state.host.outage.quiet_until.is_some() && !self.strips.is_empty() {
            self.graphics.paint(out);
            return None;
        }
        let measures = (state.dirty || self.strips.is_empty()).then(|| {
            let frame = view::draw(state);
            self.holes = frame.holes;
            let has_moved = self.graphics.replace(frame.inlay, out);
            self.set_title(state, out);
            self.cut(&frame.buffer, has_moved);
            frame.measures
        });
        let start = out.len();
        let spans_rows = self.paint_strips(state, measures.is_some(), out);
        // An echo goes out alone, and is not kept back for the band that would follow it.
        if measures.is_some() || out.len() == start {
            self.graphics.paint(out);
        }
        let large = spans_rows || out.len() - start > QUIET_BYTES;
        if large {
            out.insert_str(start, "\x1b[?2026h\x1b[?25l");
            self.cursor_at = None;
        }
        self.place_cursor(state, out.len() > start, out);
        if large {
            out.push_str("\x1b[?2026l");
        }
        self.follow_mouse_mode(state, out);
        measures
    }

    fn set_title(&mut self, state: &State, out: &mut String) {
        let title = view::window_title(state);
        if title != self.title {
            out.extend(["\x1b]2;", &title, "\x1b\\"]);
            self.title = title;
        }
    }

    /// Strips that keep their place keep what they are known to show.
    fn cut(&mut self, buffer: &Buffer, has_moved: bool) {
        let mut old = std::mem::take(&mut self.strips).into_iter().peekable();
        let mut builder = RowBuilder::default();
        for y in 0..buffer.area.height {
            let mut x = 0;
            while x < buffer.area.width {
                let holes = self.holes.iter().enumerate().map(|(at, hole)| (Some(at), hole.area));
                let ahead = (holes.chain(self.graphics.area().map(|area| (None, area))))
                    .filter(|(_, area)| area.x >= x && (area.y..area.bottom()).contains(&y));
                let (area, source) = match ahead.min_by_key(|(_, area)| area.x) {
                    Some((hole, area)) if area.x == x => {
                        let row = (y - area.y).into();
                        let source =
                            hole.map_or(Source::Inlay, |hole| Source::Session { hole, row });
                        (Rect::new(x, y, area.width, 1), source)
                    }
                    next => {
                        let end = next.map_or(buffer.area.width, |(_, area)| area.x);
                        let area = Rect::new(x, y, end - x, 1);
                        (area, Source::Drawn(drawn_row(buffer, area, &mut builder)))
                    }
                };
                while old.next_if(|strip| (strip.area.y, strip.area.x) < (y, x)).is_some() {}
                // Sixels go only when their cells are written.
                let stays = |strip: &Strip| !(has_moved && matches!(strip.source, Source::Inlay));
                let shown = old.next_if(|strip| strip.area == area).filter(stays);
                let shown = shown.and_then(|strip| strip.shown);
                self.strips.push(Strip { area, source, shown });
                x = area.right();
            }
        }
    }

    /// Tells whether more than one row was written.
    fn paint_strips(&mut self, state: &State, redrawn: bool, out: &mut String) -> bool {
        let sessions: Vec<_> = self.holes.iter().map(|hole| hole.rows(state)).collect();
        let (mut first_written, mut spans_rows) = (None, false);
        let blank = Row::default();
        let mut spilled_on = None;
        for Strip { area, source, shown } in &mut self.strips {
            let wanted = match source {
                // Comparing these would be most of what an echo reads, and it reads from cold memory.
                Source::Drawn(_) if !redrawn && spilled_on != Some(area.y) => continue,
                Source::Drawn(row) => &*row,
                Source::Inlay => &blank,
                Source::Session { hole, row } => sessions[*hole].get(*row).unwrap_or(&blank),
            };
            if spilled_on == Some(area.y) {
                *shown = None;
            }
            if shown.as_ref() != Some(wanted) {
                let before = out.len();
                if strip::repaint(out, *area, shown.as_ref(), wanted) {
                    spilled_on = Some(area.y);
                }
                spans_rows |= out.len() > before && *first_written.get_or_insert(area.y) != area.y;
                *shown = Some(wanted.clone());
                if let Source::Inlay = source {
                    self.graphics.lose_row(area.y);
                }
            }
        }
        spans_rows
    }

    fn place_cursor(&mut self, state: &State, moved: bool, out: &mut String) {
        let copying = state.focused_session().filter(|_| state.context() == Some(Context::Copy));
        let owner = copying.map(|session| &*session.id).or(state.typing_into());
        let hole = self.holes.iter().find(|hole| owner == Some(&hole.session));
        let wanted = hole.and_then(|Hole { session, area, .. }| {
            let terminal = state.terminals.get(session)?;
            let at = terminal.cursor_within(area.as_size())?;
            let cursor = if copying.is_some() { COPY_CURSOR } else { terminal.screen.state.cursor };
            Some((Position::new(area.x + at.x, area.y + at.y), cursor))
        });
        let shown = wanted.filter(|(_, cursor)| cursor.visible).map(|(at, _)| at);
        // A hidden cursor is placed too, since input methods open where it is.
        if let Some((at, cursor)) = wanted.filter(|_| moved || shown != self.cursor_at) {
            ansi::move_to(out, at.x, at.y);
            self.shape_cursor(cursor, out);
        } else if let Some((_, cursor)) = wanted {
            self.shape_cursor(cursor, out);
        }
        if shown.is_some() != self.cursor_at.is_some() {
            out.push_str(if shown.is_some() { "\x1b[?25h" } else { "\x1b[?25l" });
        }
        self.cursor_at = shown;
    }

    fn shape_cursor(&mut self, cursor: Cursor, out: &mut String) {
        let old = std::mem::replace(&mut self.cursor_shape, cursor);
        if (old.shape, old.blinking) != (cursor.shape, cursor.blinking) {
            ansi::set_cursor_shape(out, cursor);
        }
    }

    /// Mere motion would wake an idle Canopy, so it is reported only for a program that asks.
    fn follow_mouse_mode(&mut self, state: &State, out: &mut String) {
        let asked = state
            .focused_terminal()
            .is_some_and(|view| view.screen.state.modes.mouse == MouseMode::Motion);
        let wanted = asked && state.options.mouse;
        if std::mem::replace(&mut self.reports_motion, wanted) != wanted {
            out.push_str(if wanted { "\x1b[?1003h" } else { "\x1b[?1003l" });
            out.push_str(if !wanted && state.options.mouse { "\x1b[?1002h" } else { "" });
        }
    }
}

fn drawn_row(buffer: &Buffer, area: Rect, builder: &mut RowBuilder) -> Row {
    let mut x = area.x;
    while x < area.right() {
        let cell = &buffer[(x, area.y)];
        let text = cell.symbol();
        let width = if text.len() > 1 && text.width() > 1 { 2 } else { 1 };
        let text = if text.is_empty() || text.contains(char::is_control) { " " } else { text };
        builder.push_cell(Cell { text, width, style: from_ratatui(cell), link: None });
        x += width;
    }
    builder.finish(false)
}
