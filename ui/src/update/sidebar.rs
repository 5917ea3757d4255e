//! Scrolling and filtering the sidebar.

use canopy_protocol::input::{Key, KeyCode};

use super::Step;
use super::dialog::{cancels, edit_text, list_step};
use super::perform::moved;
use crate::action::Action;
use crate::state::dialog::Dialog;
use crate::state::editor::line_editor;

impl Step<'_> {
    /// Moves the cursor, or with none, the list.
    pub(super) fn move_in_sidebar(&mut self, rows: i64) {
        let state = &mut *self.state;
        state.dirty |= rows != 0;
        match state.sidebar_cursor {
            _ if rows == 0 => {}
            Some(cursor) => {
                state.sidebar_cursor = Some(moved(cursor, rows, state.sidebar_entries().len()))
            }
            None => {
                let rows = rows * i64::from(state.options.scroll_step);
                state.measures.sidebar_top = moved(state.measures.sidebar_top, rows, usize::MAX);
            }
        }
    }

    pub(super) fn filter_sidebar(&mut self) {
        self.state.sidebar_cursor.get_or_insert_default();
        self.state.dialogs.push(Dialog::SidebarFilter(line_editor("")));
    }

    pub(super) fn sidebar_filter_key(&mut self, key: Key) {
        let found = self.state.sidebar_selection().is_some();
        match (list_step(key, self.state.size), self.state.dialogs.last_mut()) {
            (Some(rows), _) => self.move_in_sidebar(rows),
            _ if cancels(key) => self.end_sidebar_filter(),
            _ if key.code == KeyCode::Enter && found => {
                self.end_sidebar_filter();
                self.perform(Action::Open);
            }
            (_, Some(Dialog::SidebarFilter(editor))) => {
                edit_text(editor, key);
                self.state.sidebar_cursor = Some(0);
            }
            _ => {}
        }
    }

    /// The entry that was found stays selected.
    pub(super) fn end_sidebar_filter(&mut self) {
        if self.state.sidebar_filter().is_some() {
            self.state.keeping_selection(|state| drop(state.dialogs.pop()));
        }
    }
}
