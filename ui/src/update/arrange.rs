//! Zooming, resizing, swapping and naming.

use canopy_protocol::input::{Key, KeyCode};
use canopy_protocol::layout::{Edit, EditLayout, PaneId, Side};
use canopy_protocol::session::Rename as RenameSession;
use jiff::SignedDuration;

use super::dialog::edit_text;
use super::{Purpose, Step};
use crate::state::AWAY;
use crate::state::dialog::Dialog;
use crate::state::rename::{Named, Rename};

/// For this long after a resize by key, its keys work without the prefix.
const REPEAT_WITHIN: SignedDuration = SignedDuration::from_millis(600);

impl Step<'_> {
    /// Leaves the focus where it is. The next key or move of the mouse waits for the result.
    pub(super) fn reshape(&mut self, edit: Edit) {
        self.ask(&EditLayout { edit }, Purpose::Reshape);
    }

    pub(super) fn toggle_zoom(&mut self) {
        self.reshape(Edit::Zoom { pane: self.state.focus, on: !self.state.is_zoomed() });
    }

    pub(super) fn move_border(&mut self, side: Side, cells: i32) {
        self.state.repeat_until = self.state.typed_at.checked_add(REPEAT_WITHIN).ok();
        if let Some(border) = self.state.border_to_move(side)
            && let Some(share) = border.share_for(border.position() + cells)
        {
            self.reshape(Edit::Resize { before: border.before(), share });
        }
    }

    /// The pane so many places on in the tab, going round at its ends.
    pub(super) fn pane_in_turn(&self, step: isize) -> PaneId {
        let tiles = self.state.tiles();
        let here = tiles.iter().position(|placed| placed.pane.id == self.state.focus);
        here.map_or(self.state.focus, |here| {
            tiles[(here as isize + step).rem_euclid(tiles.len() as isize) as usize].pane.id
        })
    }

    pub(super) fn swap(&mut self, step: isize) {
        self.reshape(Edit::Swap { pane: self.state.focus, with: self.pane_in_turn(step) });
    }

    /// A view is in one pane at most, so it leaves the one that it has.
    pub(super) fn put_beside(&mut self, side: Side) {
        let Some(view) = self.state.view_to_put_beside() else { return };
        if let Some(pane) = self.state.layout.showing(&view) {
            self.tell(&EditLayout { edit: Edit::Close { pane } });
        }
        self.edit_and_follow(Edit::Split { pane: self.state.focus, side, view });
    }

    pub(super) fn ask_tab_name(&mut self) {
        let name = self.state.tab().and_then(|tab| tab.name.as_deref()).unwrap_or_default();
        self.state.dialogs.push(Dialog::Rename(Rename::new(Named::Tab(self.state.focus), name)));
    }

    pub(super) fn ask_session_name(&mut self) {
        let rename = self
            .state
            .session_at_hand()
            .map(|session| Rename::new(Named::Session(session.id.clone()), &session.name));
        self.state.dialogs.extend(rename.map(Dialog::Rename));
    }

    pub(super) fn rename_key(&mut self, key: Key) {
        let Some(Dialog::Rename(rename)) = self.state.dialogs.last_mut() else { return };
        let name = rename.editor.lines().concat();
        match rename.named.clone() {
            _ if key.code != KeyCode::Enter => edit_text(&mut rename.editor, key),
            _ if !self.state.connected => rename.error = Some(AWAY.into()),
            Named::Tab(pane) => {
                self.ask(&EditLayout { edit: Edit::RenameTab { pane, name } }, Purpose::Rename)
            }
            Named::Session(id) => self.ask(&RenameSession { id, name }, Purpose::Rename),
        }
    }
}
