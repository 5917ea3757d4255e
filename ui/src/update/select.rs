//! Selecting a session's text with the mouse.

use canopy_protocol::layout::{PaneId, View};
use jiff::SignedDuration;
use ratatui::layout::{Position, Rect};

use super::Step;
use crate::state::geometry::inside;
use crate::state::pointer::Grab;
use crate::state::scrollback::Unit;

const SCROLL_EVERY: SignedDuration = SignedDuration::from_millis(50);
/// How long a live screen is held after a copy, to show what was taken.
const LINGER: SignedDuration = SignedDuration::from_millis(600);

impl Step<'_> {
    fn text_in(&self, pane: PaneId) -> Option<(String, Rect)> {
        let placed = self.state.placed(pane)?;
        let View::Terminal(id) = &placed.pane.view else { return None };
        let is_shown = self.state.terminals.get(id)?.current && self.state.connected;
        is_shown.then(|| (id.clone(), inside(placed.frame)))
    }

    pub(super) fn press_text(&mut self, pane: PaneId, at: Position, clicks: u8) {
        let Some((id, room)) = self.text_in(pane) else { return };
        let Some(terminal) = self.state.terminals.get_mut(&id) else { return };
        let place = terminal.place_at(at.x - room.x, at.y - room.y);
        if let Some(held) = &mut terminal.scrollback {
            held.selection = None;
            held.go_to(place);
        }
        if clicks > 1 {
            let held = terminal.hold();
            held.go_to(place);
            held.select(held.cursor, if clicks == 2 { Unit::Word } else { Unit::Line });
        }
        let origin = (clicks == 1).then_some(place);
        self.state.pointer.grab = Some(Grab::Text { pane, origin, at });
        self.supply(&id);
    }

    /// Past the top or the bottom it scrolls, the faster the further, until the pointer is back.
    pub(super) fn drag_text(&mut self, to: Position) {
        let Some(Grab::Text { pane, origin, .. }) = self.state.pointer.grab else { return };
        let Some((id, room)) = self.text_in(pane) else { return };
        let Some(terminal) = self.state.terminals.get_mut(&id) else { return };
        let held = terminal.hold();
        if let Some(origin) = origin {
            held.go_to(origin);
            held.select(held.cursor, Unit::Cell);
        }
        let row = to.y.min(room.bottom().saturating_sub(1)).max(room.y);
        let (beyond, before) = (i64::from(to.y) - i64::from(row), held.position());
        held.scroll(beyond * beyond.abs());
        held.go_to(held.place_at(to.x.saturating_sub(room.x), row - room.y));
        let scrolled = held.position() != before;
        self.state.pointer.due = self.state.now.checked_add(SCROLL_EVERY).ok().filter(|_| scrolled);
        self.state.pointer.grab = Some(Grab::Text { pane, origin: None, at: to });
        self.state.dirty = true;
        self.supply(&id);
    }

    pub(super) fn release_text(&mut self, pane: PaneId) {
        let Some((id, _)) = self.text_in(pane) else { return };
        let Some(held) = self.held(&id).filter(|held| held.selection.is_some()) else { return };
        held.start_yank();
        self.state.pointer.lingering = Some(id.clone());
        self.state.pointer.due = self.state.now.checked_add(LINGER).ok();
        self.supply(&id);
    }

    /// Lets go of a screen that was held only for a selection.
    pub(super) fn stop_lingering(&mut self) {
        self.state.pointer.due = None;
        let Some(id) = self.state.pointer.lingering.take() else { return };
        if let Some(terminal) = self.state.terminals.get_mut(&id) {
            terminal
                .scrollback
                .take_if(|held| held.is_at_end() && !held.copy_mode && held.yank.is_none());
            self.state.dirty = true;
        }
    }

    pub(super) fn pointer_is_due(&mut self) {
        self.stop_lingering();
        if let Some(Grab::Text { at, .. }) = self.state.pointer.grab {
            self.drag_text(at);
        }
    }
}
