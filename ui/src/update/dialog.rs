//! Keys for the dialog on top of the stack.

use canopy_protocol::input::{Key, KeyCode, Modifiers};
use ratatui::layout::Size;
use ratatui_textarea as textarea;

use super::Step;
use super::perform::moved;
use crate::state::AWAY;
use crate::state::dialog::{Confirm, Dialog, Part, Typed};
use crate::state::form::Answers;
use crate::state::hub::{Hub, Typing};
use crate::text::{plain, plain_lines};
use crate::theme::Role;

/// Far more than a path, a command or a task that is typed on one line.
const MAX_FIELD_BYTES: usize = 16 << 10;

impl Step<'_> {
    pub(super) fn dialog_key(&mut self, key: Key) {
        use KeyCode::*;
        self.state.dirty = true;
        let page = i64::from(self.state.size.height / 2).max(1);
        match (self.state.dialogs.last_mut(), key.code) {
            (None, _) => {}
            (Some(Dialog::Hub(_)), _) => self.hub_key(key),
            (Some(Dialog::SidebarFilter(_)), _) => self.sidebar_filter_key(key),
            (Some(Dialog::Form(_)), _) => self.form_key(key),
            (Some(Dialog::Line(_)), _) => self.line_key(key),
            (Some(Dialog::Pairing(_)), _) => self.pairing_key(key),
            (Some(Dialog::Invitation(_)), _) => self.invitation_key(key),
            _ if cancels(key) => drop(self.state.dialogs.pop()),
            (Some(Dialog::Palette(_)), _) => self.palette_key(key),
            (Some(Dialog::Models(_)), _) => self.model_picker_key(key),
            (Some(Dialog::Composer), _) => self.composer_key(key),
            (Some(Dialog::Menu(_)), _) => self.menu_key(key),
            (Some(Dialog::Rename(_)), _) => self.rename_key(key),
            (Some(Dialog::Search(_)), _) => self.search_key(key),
            (Some(Dialog::Confirm(_)), _) if !key.modifiers.is_empty() => {}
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
        self.state.dirty |= lines != 0;
        match self.state.dialogs.last_mut().filter(|_| lines != 0) {
            Some(Dialog::Page { scroll, .. }) => {
                *scroll = moved(*scroll, lines, self.state.measures.dialog_overflow + 1)
            }
            Some(Dialog::Hub(_)) => self.move_in_hub(lines),
            Some(Dialog::Palette(_)) => self.move_in_palette(lines),
            Some(Dialog::Models(_)) => self.move_in_model_picker(lines),
            Some(Dialog::SidebarFilter(_)) => self.move_in_sidebar(lines),
            Some(Dialog::Line(_)) => self.scroll(&self.state.focused_view().clone(), lines),
            _ => {}
        }
    }

    pub(super) fn dialog_click(&mut self, part: Part) {
        match (self.state.dialogs.last_mut(), part) {
            (_, Part::Key(key)) => self.dialog_key(key),
            (Some(Dialog::Hub(_)), Part::Tab(index)) => self.go_to_hub_tab(index),
            (Some(Dialog::Hub(_)), Part::Row(row)) => self.click_in_hub(row),
            (Some(Dialog::Hub(_)), Part::Choice { option, .. }) => self.choose_setting(option),
            (Some(Dialog::Palette(_)), Part::Row(row)) => self.pick(row),
            (Some(Dialog::Models(_)), Part::Row(row)) => self.click_in_model_picker(row),
            (Some(Dialog::Composer), _) => self.click_in_composer(part),
            (Some(Dialog::Form(_)), _) => self.click_in_form(part),
            _ => {}
        }
    }

    pub(super) fn dialog_paste(&mut self, text: &str) {
        self.state.dirty = true;
        let editor = match self.state.dialogs.last_mut() {
            Some(Dialog::Composer) => return self.composer_paste(text),
            Some(Dialog::Palette(palette)) => {
                palette.cursor = 0;
                &mut palette.query
            }
            Some(Dialog::Models(picker)) => {
                picker.cursor = Some(0);
                &mut picker.query
            }
            Some(Dialog::SidebarFilter(editor) | Dialog::Line(editor))
            | Some(Dialog::Hub(Hub { typing: Typing::Value { editor, .. }, .. }))
            | Some(Dialog::Hub(Hub { typing: Typing::Filter, filter: editor, .. })) => editor,
            Some(Dialog::Form(_)) => return self.paste_in_form(text),
            _ => return self.paste_into_line(text),
        };
        if let Err(cause) = paste_line(editor, text) {
            self.state.notify(Role::Failed, cause);
        }
        self.report_line(Typed::Changed);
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

    pub(super) fn confirm_first(&mut self, confirm: Confirm) {
        self.state.dialogs.push(Dialog::Confirm(confirm));
    }

    fn confirm(&mut self) {
        let Some(Dialog::Confirm(confirm)) = self.state.dialogs.pop() else { return };
        let outcome = match self.state.connected {
            true => self.carry_out(confirm.intent, &Answers::default()),
            false => Err(AWAY.into()),
        };
        if let Err(cause) = outcome {
            self.state.notify(Role::Failed, cause);
        }
    }
}

pub(super) fn cancels(key: Key) -> bool {
    key.code == KeyCode::Esc || key == Key::new(KeyCode::Char('c'), Modifiers::CTRL)
}

/// How many rows the key moves in a list that has a text box above it.
pub(super) fn list_step(key: Key, screen: Size) -> Option<i64> {
    let (ctrl, page) = (key.modifiers == Modifiers::CTRL, i64::from(screen.height / 2).max(1));
    match key.code {
        KeyCode::Up => Some(-1),
        KeyCode::Down => Some(1),
        KeyCode::Char('p') if ctrl => Some(-1),
        KeyCode::Char('n') if ctrl => Some(1),
        KeyCode::PageUp => Some(-page),
        KeyCode::PageDown => Some(page),
        _ => None,
    }
}

pub(super) fn paste_line(editor: &mut textarea::TextArea, text: &str) -> Result<(), String> {
    if text.len() > MAX_FIELD_BYTES {
        return Err("That is too long for this field; put it in a file.".into());
    }
    editor.insert_str(plain(&plain_lines(text.trim())));
    Ok(())
}

pub(super) fn edit_text(editor: &mut textarea::TextArea, key: Key) {
    let [ctrl, alt] = [Modifiers::CTRL, Modifiers::ALT].map(|held| key.modifiers.contains(held));
    let key = match key.code {
        // As in a shell: the editor deletes to the start of the line on Ctrl+J instead.
        KeyCode::Char('u') if ctrl => textarea::Key::Char('j'),
        KeyCode::Char('z') if ctrl => textarea::Key::Char('u'),
        KeyCode::Char('m') if ctrl => return,
        // The box knows nothing of Super, and would type the letter.
        KeyCode::Char(_) if key.modifiers.contains(Modifiers::SUPER) => return,
        KeyCode::Char(character) if character.is_control() => return,
        KeyCode::Char(character) => textarea::Key::Char(character),
        KeyCode::Backspace => textarea::Key::Backspace,
        KeyCode::Delete => textarea::Key::Delete,
        KeyCode::Left => textarea::Key::Left,
        KeyCode::Right => textarea::Key::Right,
        KeyCode::Up => textarea::Key::Up,
        KeyCode::Down => textarea::Key::Down,
        KeyCode::PageUp => textarea::Key::PageUp,
        KeyCode::PageDown => textarea::Key::PageDown,
        KeyCode::Home => textarea::Key::Home,
        KeyCode::End => textarea::Key::End,
        _ => return,
    };
    editor.input(textarea::Input { key, ctrl, alt, shift: false });
}
