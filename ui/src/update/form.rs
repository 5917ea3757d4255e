//! Filling in a form, here or in `$EDITOR`, and following its submission.

use canopy_protocol::Error;
use canopy_protocol::input::{Key, KeyCode, Modifiers};

use super::dialog::{cancels, edit_text, paste_line};
use super::{Effect, Step};
use crate::state::AWAY;
use crate::state::dialog::{Dialog, Part};
use crate::state::editor::{lines_editor, scroll_to_top};
use crate::state::form::{Field, Form, Value};
use crate::text::plain_lines;
use crate::theme::Role;

/// The most that a field of several lines takes.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// What `$EDITOR` left in its file, and what went wrong. There may be both.
#[derive(Debug, Default)]
pub struct Edited {
    pub text: Option<String>,
    pub failure: Option<String>,
}

impl Step<'_> {
    pub(super) fn open_form(&mut self, form: Form) {
        self.state.dialogs.push(Dialog::Form(form));
        self.state.dirty = true;
    }

    /// Opens `$EDITOR` on the form's first field of several lines, and submits what is saved. The
    /// form is seen only if the editor fails or the text is refused.
    pub(super) fn open_in_editor(&mut self, form: Form) {
        let cursor = form.fields.iter().position(Field::is_lines).unwrap_or_default();
        self.open_form(Form { cursor, passing: true, ..form });
        self.call_editor();
    }

    fn form(&mut self) -> Option<&mut Form> {
        let Dialog::Form(form) = self.state.dialogs.last_mut()? else { return None };
        Some(form)
    }

    fn idle_form(&mut self) -> Option<&mut Form> {
        self.form().filter(|form| form.awaited.is_none())
    }

    pub(super) fn form_key(&mut self, key: Key) {
        if cancels(key) {
            return self.leave_form();
        }
        let Some(form) = self.idle_form() else { return };
        form.leaving = false;
        let ctrl = key.modifiers == Modifiers::CTRL;
        match key.code {
            KeyCode::Enter if !ctrl && form.is_before_empty_lines() => form.move_cursor(true),
            KeyCode::Enter if ctrl || !form.is_on_lines() => self.submit(),
            KeyCode::Char('t') if ctrl && form.tabs.is_some() => form.switch_tab(),
            KeyCode::Char('s') if ctrl => self.submit(),
            KeyCode::Char('g') if ctrl => self.call_editor(),
            KeyCode::Char('o') if ctrl => self.open_model_picker(),
            _ => edit(form, key),
        }
    }

    fn leave_form(&mut self) {
        let Some(form) = self.form() else { return };
        if !form.has_typing() || std::mem::replace(&mut form.leaving, true) {
            self.state.dialogs.pop();
        }
    }

    pub(super) fn click_in_form(&mut self, part: Part) {
        let Some(form) = self.idle_form() else { return };
        if form.tabs.as_ref().is_some_and(|tabs| part == Part::Tab(1 - tabs.shown)) {
            return form.switch_tab();
        }
        let (Part::Row(row) | Part::Choice { row, .. }) = part else { return };
        form.cursor = row;
        match (form.active(), part) {
            (Some(Value::Choice { chosen, .. }), Part::Choice { option, .. }) => *chosen = option,
            (_, Part::Choice { .. }) => self.open_model_picker(),
            _ => {}
        }
    }

    pub(super) fn paste_in_form(&mut self, text: &str) {
        let Some(form) = self.idle_form() else { return };
        form.leave_choice_for_text();
        match form.active() {
            Some(Value::Text(editor)) => {
                if let Err(cause) = paste_line(editor, text) {
                    self.state.notify(Role::Failed, cause);
                }
            }
            Some(value @ Value::Lines { .. })
                if value.text().len() + text.len() > MAX_TEXT_BYTES =>
            {
                let limit = MAX_TEXT_BYTES >> 20;
                form.error =
                    Some(format!("This field holds {limit} MiB; name a file in it instead."));
            }
            Some(Value::Lines { editor, .. }) => drop(editor.insert_str(plain_lines(text))),
            _ => {}
        }
    }

    pub(super) fn refit_text_boxes(&mut self) {
        scroll_to_top(&mut self.state.composer.text);
        for field in self.form().into_iter().flat_map(|form| &mut form.fields) {
            if let Value::Lines { editor, .. } = &mut field.value {
                scroll_to_top(editor);
            }
        }
    }

    fn call_editor(&mut self) {
        if let Some(Value::Lines { editor, suffix }) = self.form().and_then(Form::active) {
            let effect = Effect::Edit { text: editor.lines().join("\n"), suffix };
            self.send_outgoing();
            self.effects.push(effect);
            self.state.editing = true;
        }
    }

    pub(super) fn edited(&mut self, Edited { text, failure }: Edited) {
        (self.state.editing, self.state.dirty) = (false, true);
        let Some(form) = self.form() else { return };
        if let (Some(Value::Lines { editor, .. }), Some(text)) = (form.active(), text) {
            *editor = lines_editor(text.trim_start_matches('\u{feff}').trim_end());
        }
        form.error = failure;
        if !std::mem::take(&mut form.passing) || form.error.is_some() {
            return;
        }
        if form.fields.iter().any(Field::changed) {
            self.submit();
        } else {
            self.state.dialogs.pop();
            self.state.announce(Role::Muted, "The text is as it was, so nothing was done.");
        }
    }

    /// The form waits for the first request that its intent makes, and closes if there is none.
    fn submit(&mut self) {
        self.state.submissions += 1;
        let (number, connected) = (self.state.submissions, self.state.connected);
        let Some(form) = self.form() else { return };
        let answers = match form.answers() {
            Ok(_) if !connected => Err(AWAY.into()),
            answers => answers,
        };
        let intent = form.intent.clone();
        (form.awaited, form.error) = (Some(number), None);
        self.submitting = Some(number);
        let outcome = answers.and_then(|answers| self.carry_out(intent, &answers));
        if self.submitting.take().is_some() || outcome.is_err() {
            self.settle_form(number, outcome.err());
        }
    }

    /// Tells whether the form has dealt with the reply, which is so when it shows a refusal.
    pub(super) fn form_answered(&mut self, number: u64, refusal: Option<&Error>) -> bool {
        self.settle_form(number, refusal.map(|error| error.message.clone())) && refusal.is_some()
    }

    fn settle_form(&mut self, number: u64, error: Option<String>) -> bool {
        let dialogs = &mut self.state.dialogs;
        let waits = |open: &Dialog| matches!(open, Dialog::Form(it) if it.awaited == Some(number));
        let Some(at) = dialogs.iter().position(waits) else { return false };
        match &mut dialogs[at] {
            Dialog::Form(form) if error.is_some() => {
                let error = error.map(|text| form.in_own_terms(text));
                (form.awaited, form.error) = (None, error)
            }
            _ => drop(dialogs.remove(at)),
        }
        true
    }

    pub(super) fn abandon_forms(&mut self) {
        for dialog in &mut self.state.dialogs {
            if let Dialog::Form(form) = dialog
                && form.awaited.take().is_some()
            {
                let text = "The daemon went away; see whether this was done before trying again.";
                form.error = Some(text.into());
            }
        }
    }
}

fn edit(form: &mut Form, key: Key) {
    use KeyCode::*;
    let is_plain = key.modifiers == Modifiers::default() || key.modifiers == Modifiers::SHIFT;
    if is_plain && matches!(key.code, Char(letter) if letter != ' ') {
        form.leave_choice_for_text();
    }
    let Some(value) = form.active() else { return };
    match (value, key.code) {
        (_, Tab) => form.move_cursor(!key.modifiers.contains(Modifiers::SHIFT)),
        (Value::Lines { editor, .. }, Enter) => editor.insert_newline(),
        (Value::Lines { editor, .. }, _) => edit_text(editor, key),
        (_, Down) => form.move_cursor(true),
        (_, Up) => form.move_cursor(false),
        (Value::Choice { options, .. }, _) if options.is_empty() => {}
        (Value::Choice { options, chosen }, Right | Char(' ')) => {
            *chosen = (*chosen + 1) % options.len()
        }
        (Value::Choice { options, chosen }, Left) => {
            *chosen = (*chosen + options.len() - 1) % options.len();
        }
        (Value::Choice { .. }, _) => {}
        (Value::Text(editor), _) => edit_text(editor, key),
    }
}
