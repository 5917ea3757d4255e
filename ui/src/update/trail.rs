//! One view opens another, and Escape leads back.

use canopy_protocol::layout::{Edit, Side, View};

use super::Step;
use crate::state::Way;

/// A pane is split for another view only if both halves can be read.
const SPLIT_FROM_WIDTH: u16 = 120;

impl Step<'_> {
    /// Shows the view in place of the focused one.
    pub(super) fn visit(&mut self, view: View) {
        self.remember(&view, Way::Show(self.state.focused_view().clone()));
        self.edit_and_follow(Edit::Show { pane: self.state.focus, view });
    }

    /// Shows the view to the right of the focused one, or below it if that is narrow.
    pub(super) fn visit_beside(&mut self, view: View) {
        let Some(frame) = self.state.tile().map(|placed| placed.frame) else { return };
        let side = if frame.width >= SPLIT_FROM_WIDTH { Side::Right } else { Side::Below };
        let is_open = self.state.layout.panes().any(|pane| pane.view == view);
        if is_open || !crate::state::geometry::can_split(frame, side) {
            return self.visit(view);
        }
        self.remember(&view, Way::Close);
        self.edit_and_follow(Edit::Split { pane: self.state.focus, side, view });
    }

    fn remember(&mut self, view: &View, way: Way) {
        if view != self.state.focused_view() {
            self.state.ways_back.insert(view.clone(), way);
        }
    }

    pub(super) fn retrace(&mut self) {
        let (view, pane) = (self.state.focused_view().clone(), self.state.focus);
        if !self.state.connected {
            return;
        }
        match self.state.ways_back.remove(&view) {
            Some(Way::Show(view)) => self.edit_and_follow(Edit::Show { pane, view }),
            Some(Way::Close) => self.edit_and_follow(Edit::Close { pane }),
            None => {}
        }
    }
}
