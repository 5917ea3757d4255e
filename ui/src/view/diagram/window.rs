//! The part of a diagram that is on the screen, and the line that says what is not.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::Look;
use crate::area::{centred, row};
use crate::diagram::{Area, Layout, Point};
use crate::state::Target;
use crate::theme::Role;
use crate::view::canvas::Canvas;

pub struct Window<'a, 'b> {
    pub canvas: &'a mut Canvas<'b>,
    room: Rect,
    pub shown: Area,
    has_footer: bool,
}

impl<'a, 'b> Window<'a, 'b> {
    /// With the focused box as near the middle as the diagram's edges allow.
    pub fn new(
        canvas: &'a mut Canvas<'b>,
        room: Rect,
        layout: &Layout,
        focus: Option<usize>,
    ) -> Self {
        let (columns, rows) = (usize::from(room.width), usize::from(room.height));
        let has_footer = (layout.width > columns || layout.height > rows) && rows > 3;
        let width = layout.width.min(columns);
        let height = layout.height.min(rows - usize::from(has_footer));
        let first = || layout.boxes.iter().min_by_key(|frame| (frame.y, frame.x)).copied();
        let frame = focus.map(|node| layout.boxes[node]).or_else(first).unwrap_or_default();
        // Of a box that is too large, the name is what shows.
        let start = |at: usize, size: usize, room: usize, whole: usize| match room.checked_sub(size)
        {
            Some(spare) => at.saturating_sub(spare / 2).min(whole - room),
            None => at + 1,
        };
        let x = start(frame.x, frame.width, width, layout.width);
        let y = start(frame.y, frame.height, height, layout.height);
        Self { canvas, room, shown: Area { x, y, width, height }, has_footer }
    }

    fn on_screen(&self, (x, y): Point) -> (u16, u16) {
        (self.room.x + (x - self.shown.x) as u16, self.room.y + (y - self.shown.y) as u16)
    }

    pub fn write(&mut self, (mut x, y): Point, line: impl Into<Line<'static>>) {
        for grapheme in line.into().styled_graphemes(Style::reset()) {
            let width = grapheme.symbol.width();
            if width > 0 && self.shown.contains((x, y)) && self.shown.contains((x + width - 1, y)) {
                let (column, row) = self.on_screen((x, y));
                self.canvas.frame.buffer.set_string(column, row, grapheme.symbol, grapheme.style);
            }
            x += width;
        }
    }

    /// As much of an area as is in view.
    pub fn clip(&self, area: Area) -> Option<Area> {
        let (x, y) = (area.x.max(self.shown.x), area.y.max(self.shown.y));
        let width = area.right().min(self.shown.right()).checked_sub(x)?;
        let height = area.bottom().min(self.shown.bottom()).checked_sub(y)?;
        (width > 0 && height > 0).then_some(Area { x, y, width, height })
    }

    pub fn target(&mut self, area: Area, target: Target) {
        if let Some(area) = self.clip(area) {
            let (x, y) = self.on_screen((area.x, area.y));
            self.canvas.target(Rect::new(x, y, area.width as u16, area.height as u16), target);
        }
    }

    /// Counts the boxes past each edge. A click on a count goes to the nearest of them. Gives the
    /// rows used.
    pub fn finish(self, layout: &Layout, looks: &[Look]) -> u16 {
        let Self { canvas, room, shown, has_footer } = self;
        if !has_footer {
            return shown.height as u16;
        }
        let more = |arrow: &str, is_cut: bool, beyond: &dyn Fn(Area) -> usize| {
            let hidden = layout.boxes.iter().map(|&frame| beyond(frame)).zip(looks);
            let hidden: Vec<_> = hidden.filter(|(distance, _)| *distance > 0).collect();
            let text = match (hidden.len(), arrow) {
                _ if !is_cut => String::new(),
                (0, _) => arrow.into(),
                (count, "▸") => format!("{count} more {arrow}"),
                (count, _) => format!("{arrow} {count} more"),
            };
            // What goes on out of sight still shows, by its colour.
            let urgent = [Role::Failed, Role::Attention, Role::Working]
                .into_iter()
                .find(|&role| hidden.iter().any(|(_, look)| look.mark.role == role));
            let nearest = hidden.iter().min_by_key(|(distance, _)| *distance);
            let target = nearest.and_then(|(_, look)| look.target.clone());
            (canvas.span(urgent.unwrap_or(Role::Muted), text), target)
        };
        let (right, bottom) = (shown.right(), shown.bottom());
        let west = more("◂", shown.x > 0, &|it| shown.x.saturating_sub(it.x));
        let east = more("▸", right < layout.width, &|it| it.right().saturating_sub(right));
        let north = more("▴", shown.y > 0, &|it| shown.y.saturating_sub(it.y));
        let south = more("▾", bottom < layout.height, &|it| it.bottom().saturating_sub(bottom));

        let footer = row(room, shown.height);
        let middle = centred(footer, north.0.width() + 2 + south.0.width(), 1);
        let places = [
            (canvas.write(middle, north.0), north.1),
            (canvas.write_right(middle, south.0), south.1),
            (canvas.write(footer, west.0), west.1),
            (canvas.write_right(footer, east.0), east.1),
        ];
        for (area, target) in places {
            target.into_iter().for_each(|target| canvas.target(area, target));
        }
        shown.height as u16 + 1
    }
}
