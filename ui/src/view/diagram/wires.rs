//! Lines that join where they meet.

use std::collections::BTreeMap;

use ratatui::layout::Rect;

use crate::theme::Role;
use crate::view::canvas::Canvas;

const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;
/// By the sides that a line leaves a cell on.
const JOINTS: [&str; 16] =
    [" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"];

#[derive(Default)]
pub struct Wires(BTreeMap<(usize, usize), usize>);

impl Wires {
    pub fn across(&mut self, left: usize, right: usize, y: usize) {
        for x in left..right {
            *self.0.entry((x, y)).or_default() |= RIGHT;
            *self.0.entry((x + 1, y)).or_default() |= LEFT;
        }
    }

    pub fn down(&mut self, x: usize, top: usize, bottom: usize) {
        for y in top..bottom {
            *self.0.entry((x, y)).or_default() |= DOWN;
            *self.0.entry((x, y + 1)).or_default() |= UP;
        }
    }

    pub fn goes_down(&self, x: usize, y: usize) -> bool {
        self.0.get(&(x, y)).is_some_and(|sides| sides & DOWN != 0)
    }

    /// `cell` says where each point lies on the screen.
    pub fn draw(&self, canvas: &mut Canvas, cell: impl Fn(usize, usize) -> Rect) {
        for (&(x, y), &sides) in &self.0 {
            canvas.write(cell(x, y), canvas.span(Role::Border, JOINTS[sides]));
        }
    }
}
