//! Keys for the dialog on top of the stack.

use canopy_protocol::input::{Key, KeyCode, Modifiers};
use canopy_protocol::run::Land;
use canopy_protocol::session::Kill;
use ratatui_textarea as textarea;

use super::perform::moved;
use super::{Purpose, Step};
use crate::state::dialog::{Dialog, RiskyStep};
use crate::state::form::{Form, FormKind, Value};
use crate::text::plain;
use crate::theme::Role;

/// Far more than a path, a command or a task that is typed on one line.
const MAX_FIELD_BYTES: usize = 16 << 10;

impl Step<'_> {
    pub(super) fn dialog_key(&mut self, key: Key) {
        use KeyCode::*;
        self.state.dirty = true;
        let page = i64::from(self.state.size.height / 2).max(1);
        let cancels = key.code == Esc || key == Key::new(Char('c'), Modifiers::CTRL);
        match (self.state.dialogs.last_mut(), key.code) {
            (None, _) => {}
            _ if cancels => drop(self.state.dialogs.pop()),
            (Some(Dialog::Menu(_)), _) => self.menu_key(key),
            (Some(Dialog::Rename(_)), _) => self.rename_key(key),
            (Some(Dialog::Search(_)), _) => self.search_key(key),
            (Some(Dialog::Form(form)), _) if form.busy => {}
            (Some(Dialog::Form(_)), Enter) => self.submit(),
            (Some(Dialog::Form(form)), _) => edit(form, key),
            (Some(Dialog::Confirm(_)), Char('y' | 'Y')) => self.confirm(),
            (Some(Dialog::Confirm(_)), Char('n' | 'N'))
            | (Some(Dialog::Page { .. }), Enter | F(1) | Char('q' | '?' | 'i')) => {
                self.state.dialogs.pop();
            }
            (_, Up | Char('k')) => self.scroll_dialog(-1),
            (_, Down | Char('j')) => self.scroll_dialog(1),
            (_, PageUp) => self.scroll_dialog(-page),
            (_, PageDown | Char(' ')) => self.scroll_dialog(page),
            _ => {}
        }
    }

    pub(super) fn scroll_dialog(&mut self, lines: i64) {
        if let Some(Dialog::Page { scroll, .. }) =
            self.state.dialogs.last_mut().filter(|_| lines != 0)
        {
            *scroll = moved(*scroll, lines, self.state.measures.dialog_overflow + 1);
            self.state.dirty = true;
        }
    }

    pub(super) fn dialog_paste(&mut self, text: &str) {
        self.state.dirty = true;
        self.paste_into_line(text);
        if let Some(Dialog::Form(form)) = self.state.dialogs.last_mut()
            && let Value::Text { editor, .. } = &mut form.fields[form.cursor].value
        {
            if text.len() > MAX_FIELD_BYTES {
                form.error = Some("That is too long for this field; put it in a file.".into());
            } else {
                editor.insert_str(plain(&text.trim().replace("\r\n", "\n").replace('\r', "\n")));
            }
        }
    }

    fn paste_into_line(&mut self, text: &str) {
        let editor = match self.state.dialogs.last_mut() {
            Some(Dialog::Rename(rename)) => &mut rename.editor,
            Some(Dialog::Search(search)) => &mut search.editor,
            _ => return,
        };
        let line = text.trim().split(['\r', '\n']).next().unwrap_or_default();
        editor.insert_str(plain(&line[..line.floor_char_boundary(MAX_FIELD_BYTES)]));
        self.search_again();
    }

    fn submit(&mut self) {
        let state = &mut *self.state;
        let Some(Dialog::Form(form)) = state.dialogs.last_mut() else { return };
        if !state.connected {
            form.error = Some("The daemon is away; try again when it is back.".into());
            return;
        }
        let (workdir, home) = (&state.options.workdir, state.options.home.as_deref());
        (form.busy, form.error) = (true, None);
        match form.kind {
            FormKind::NewSession => {
                let spawn = form.spawn(workdir, home);
                self.spawn(spawn, None);
            }
            FormKind::RunBacklog => match form.run(workdir, home) {
                Ok(run) => self.ask(&run, Purpose::Run),
                Err(missing) => (form.busy, form.error) = (false, Some(missing.into())),
            },
        }
    }

    fn confirm(&mut self) {
        let Some(Dialog::Confirm(confirm)) = self.state.dialogs.pop() else { return };
        match confirm.step {
            _ if !self.state.connected => {
                self.state.notify(Role::Failed, "The daemon is away, so nothing was done.");
            }
            RiskyStep::Kill { session } => self.tell(&Kill { id: session }),
            RiskyStep::Land { graph } => {
                self.state.notify(Role::Muted, "Landing…");
                self.ask(&Land { graph: graph.clone() }, Purpose::Land(graph));
            }
        }
    }
}

fn edit(form: &mut Form, key: Key) {
    use KeyCode::*;
    match (&mut form.fields[form.cursor].value, key.code) {
        (_, Tab) => form.move_cursor(!key.modifiers.contains(Modifiers::SHIFT)),
        (_, Down) => form.move_cursor(true),
        (_, Up) => form.move_cursor(false),
        (Value::Choice { options, chosen }, Right | Char(' ' | 'l')) => {
            *chosen = (*chosen + 1) % options.len()
        }
        (Value::Choice { options, chosen }, Left | Char('h')) => {
            *chosen = (*chosen + options.len() - 1) % options.len();
        }
        (Value::Choice { .. }, _) => {}
        (Value::Text { editor, .. }, _) => edit_text(editor, key),
    }
}

pub(super) fn edit_text(editor: &mut textarea::TextArea, key: Key) {
    let [ctrl, alt] = [Modifiers::CTRL, Modifiers::ALT].map(|held| key.modifiers.contains(held));
    let key = match key.code {
        // As in a shell: the editor deletes to the start of the line on Ctrl+J instead.
        KeyCode::Char('u') if ctrl => textarea::Key::Char('j'),
        KeyCode::Char('m') if ctrl => return,
        KeyCode::Char(character) => textarea::Key::Char(character),
        KeyCode::Backspace => textarea::Key::Backspace,
        KeyCode::Delete => textarea::Key::Delete,
        KeyCode::Left => textarea::Key::Left,
        KeyCode::Right => textarea::Key::Right,
        KeyCode::Home => textarea::Key::Home,
        KeyCode::End => textarea::Key::End,
        _ => return,
    };
    editor.input(textarea::Input { key, ctrl, alt, shift: false });
}
