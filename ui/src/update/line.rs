//! A line that is typed for the focused view, such as a filter, in place of the hints.

use canopy_protocol::input::{Key, KeyCode};

use super::Step;
use super::dialog::{cancels, edit_text, list_step};
use crate::state::dialog::{Dialog, Typed};
use crate::state::editor::line_editor;

impl Step<'_> {
    pub(super) fn read_line(&mut self, text: &str) {
        self.state.dialogs.push(Dialog::Line(line_editor(text)));
    }

    pub(super) fn line_key(&mut self, key: Key) {
        match (list_step(key, self.state.size), self.state.dialogs.last_mut()) {
            (Some(rows), _) => self.scroll(&self.state.focused_view().clone(), rows),
            _ if cancels(key) => self.report_line(Typed::Cancelled),
            _ if key.code == KeyCode::Enter => self.report_line(Typed::Accepted),
            (_, Some(Dialog::Line(editor))) => {
                edit_text(editor, key);
                self.report_line(Typed::Changed);
            }
            _ => {}
        }
    }

    pub(super) fn report_line(&mut self, typed: Typed) {
        let Some(Dialog::Line(editor)) = self.state.dialogs.last() else { return };
        let text = editor.lines().concat();
        if typed != Typed::Changed {
            self.state.dialogs.pop();
        }
        self.line_typed(&text, typed);
    }
}
