//! What lists share: scrolling, its bar, and a rule.

use ratatui::layout::{Offset, Rect};

use super::canvas::Canvas;
use crate::area::row;
use crate::theme::Role;

/// The first row in view, moved from `first` no further than it takes to show `cursor`.
pub fn first_in_view(first: usize, cursor: Option<usize>, count: usize, height: u16) -> usize {
    let height = usize::from(height);
    let first = cursor.map_or(first, |at| first.min(at).max((at + 1).saturating_sub(height)));
    first.min(count.saturating_sub(height))
}

/// The first of several things in a row, or in a column, with which the one at `shown` still fits.
pub fn first_that_fits(sizes: impl Iterator<Item = usize>, shown: usize, room: usize) -> usize {
    let (sizes, mut used) = (Vec::from_iter(sizes.take(shown + 1)), 0);
    let hidden = sizes.iter().rposition(|size| {
        used += size;
        used > room
    });
    hidden.map_or(0, |at| (at + 1).min(shown))
}

impl Canvas<'_> {
    /// Scrolls the top dialog's list, and gives its first row in view.
    pub fn scroll_to(&mut self, area: Rect, cursor: usize, count: usize) -> usize {
        let first = first_in_view(self.state.measures.dialog_top, Some(cursor), count, area.height);
        self.frame.measures.dialog_top = first;
        self.dialog_scrollbar(area, first, count);
        first
    }

    /// A dialog's margin is a column wider than a pane's.
    pub fn dialog_scrollbar(&mut self, area: Rect, first: usize, count: usize) {
        self.scrollbar(area.offset(Offset::new(1, 0)), first, count);
    }

    /// In the margin to the right of a list that does not fit.
    pub fn scrollbar(&mut self, area: Rect, first: usize, count: usize) {
        let height = usize::from(area.height);
        if count <= height || area.is_empty() {
            return;
        }
        let length = (height * height / count).max(1);
        let top = first * (height - length) / (count - height);
        let track = Rect { width: 1, ..area }.offset(Offset::new(area.width.into(), 0));
        for index in top..top + length {
            self.write(row(track, index), self.span(Role::Border, "▐"));
        }
    }

    pub fn rule(&mut self, area: Rect) {
        self.write(area, self.span(Role::Border, "─".repeat(area.width.into())));
    }
}
