//! One view opens another, and Escape leads back.

use canopy_protocol::layout::{Edit, View};

use super::Step;

impl Step<'_> {
    /// Shows the view in place of the focused one.
    pub(super) fn visit(&mut self, view: View) {
        let left = self.state.focused_view().clone();
        if view != left {
            self.state.ways_back.insert(view.clone(), left);
        }
        self.edit_and_follow(Edit::Show { pane: self.state.focus, view });
    }

    pub(super) fn retrace(&mut self) {
        let (view, pane) = (self.state.focused_view().clone(), self.state.focus);
        if self.state.connected
            && let Some(view) = self.state.ways_back.remove(&view)
        {
            self.edit_and_follow(Edit::Show { pane, view });
        }
    }
}
