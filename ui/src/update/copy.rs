//! Copy mode's keys, and what becomes of copied text.

use canopy_protocol::input::{Input, Key, KeyCode, Modifiers};

use super::{Effect, Step};
use crate::action::copy::CopyAction;
use crate::state::scrollback::{Motion, Scrollback, Sought, Unit, Yank};
use crate::text::{counted, plain};
use crate::theme::Role;

/// As base64 this is 1 MiB, past which tmux and several terminals drop the sequence unannounced.
const SURE_COPY_BYTES: usize = 750 << 10;
const LONGEST_SEARCH: usize = 1000;

impl Step<'_> {
    fn focused_id(&self) -> Option<String> {
        self.state.focused_session().map(|session| session.id.clone())
    }

    pub(super) fn enter_copy_mode(&mut self) {
        let Some(id) = self.focused_id() else { return };
        if let Some(terminal) = self.state.terminals.get_mut(&id) {
            terminal.hold().copy_mode = true;
        }
        self.state.sidebar_cursor = None;
        self.supply(&id);
    }

    /// Outside copy mode, its actions enter it first.
    pub(super) fn in_copy_mode(&mut self, action: CopyAction) {
        use CopyAction::*;
        let (Some(id), page) = (self.focused_id(), self.page()) else { return };
        let Some(terminal) = self.state.terminals.get_mut(&id) else { return };
        let held = terminal.hold();
        held.copy_mode = true;
        match action {
            Left => held.apply(Motion::Left),
            Right => held.apply(Motion::Right),
            NextWord => held.apply(Motion::NextWord),
            PreviousWord => held.apply(Motion::PreviousWord),
            WordEnd => held.apply(Motion::WordEnd),
            LineStart => held.apply(Motion::LineStart),
            FirstText => held.apply(Motion::FirstText),
            LineEnd => held.apply(Motion::LineEnd),
            Oldest => held.apply(Motion::Oldest),
            Newest => held.apply(Motion::Newest),
            ViewTop => held.apply(Motion::ViewTop),
            ViewMiddle => held.apply(Motion::ViewMiddle),
            ViewBottom => held.apply(Motion::ViewBottom),
            HalfUp => held.apply(Motion::Scroll(-(page + 1) / 2)),
            HalfDown => held.apply(Motion::Scroll((page + 1) / 2)),
            Select => toggle_selection(held, Unit::Cell),
            SelectLines => toggle_selection(held, Unit::Line),
            Yank => {
                if held.selection.is_none() {
                    held.select(held.cursor, Unit::Line);
                }
                held.start_yank();
            }
            Find | FindBack => held.prompt = Some(Sought::new(String::new(), action == Find)),
            NextMatch | PreviousMatch => {
                let forward = held.search.as_ref().is_some_and(|search| search.forward);
                self.find(&id, forward == (action == NextMatch), 0);
            }
            Cancel if held.selection.take().is_some() => {}
            Cancel | Leave => terminal.scrollback = None,
        }
        self.supply(&id);
    }

    pub(super) fn move_copy_cursor(&mut self, lines: i64) {
        let Some(id) = self.focused_id() else { return };
        if let Some(held) = self.held(&id) {
            held.apply(if lines.abs() == 1 { Motion::Lines(lines) } else { Motion::Scroll(lines) });
        }
        self.supply(&id);
    }

    pub(super) fn edit_search(&mut self, input: Input) {
        self.state.dirty = true;
        let Some(id) = self.focused_id() else { return };
        let Some(held) = self.held(&id) else { return };
        let Some(Sought { mut text, forward, .. }) = held.prompt.take() else { return };
        let control = |letter| Key::new(KeyCode::Char(letter), Modifiers::CTRL);
        match input {
            Input::Key(key) if key.code == KeyCode::Esc || key == control('c') => return,
            Input::Key(key) if key == control('u') => text.clear(),
            // Some terminals send Backspace as Ctrl+H.
            Input::Key(key)
                if (key.code == KeyCode::Backspace || key == control('h'))
                    && text.pop().is_none() =>
            {
                return;
            }
            Input::Key(Key { code: KeyCode::Enter, .. }) => {
                // An empty search repeats the last one, as in vi.
                let last = held.search.take().filter(|_| text.is_empty());
                held.search = Some(Sought::new(last.map_or(text, |last| last.text), forward));
                self.find(&id, forward, 0);
                return self.supply(&id);
            }
            Input::Key(Key { code: KeyCode::Char(typed), modifiers })
                if (modifiers - Modifiers::SHIFT).is_empty() =>
            {
                text.push(typed)
            }
            Input::Paste(pasted) => {
                text.push_str(&plain(pasted.lines().next().unwrap_or_default()))
            }
            _ => {}
        }
        text.truncate(text.floor_char_boundary(LONGEST_SEARCH));
        held.prompt = Some(Sought::new(text, forward));
    }

    pub(super) fn yanked(&mut self, id: &str, yank: Yank) {
        let by_mouse = self.state.pointer.lingering.as_deref() == Some(id);
        if let Some(terminal) = self.state.terminals.get_mut(id).filter(|_| !by_mouse) {
            terminal.return_to_live();
        }
        if yank.text.trim().is_empty() {
            return self
                .state
                .announce(Role::Muted, "The selection is blank, so nothing was copied.");
        }
        self.copy(yank.text.clone(), "Copied");
        self.state.last_selection = Some(yank.text);
        if yank.incomplete {
            let text = "Copied only a part: the rest has left the scrollback.";
            self.state.notify(Role::Attention, text);
        }
    }

    /// No terminal says whether it took the text, so the known reasons why not are given.
    pub(super) fn copy(&mut self, text: String, deed: &str) {
        let amount = match text.lines().count() {
            ..=1 => counted(text.chars().count(), "character"),
            lines => counted(lines, "line"),
        };
        if text.len() > SURE_COPY_BYTES {
            let size = text.len() >> 10;
            let warning =
                format!("{deed} {size} KiB, which many terminals refuse; check the clipboard.");
            self.state.notify(Role::Attention, warning);
        } else if self.state.inside_tmux {
            let news = format!("{deed} {amount}. tmux passes it on only with `set-clipboard on`.");
            self.state.announce(Role::Done, news);
        } else {
            self.state.announce(Role::Done, format!("{deed} {amount}."));
        }
        self.effects.push(Effect::Copy(text));
    }

    pub(super) fn paste_selection(&mut self) {
        if let Some(text) = &self.state.last_selection {
            self.type_in(Input::Paste(text.replace('\n', "\r")));
        }
    }
}

/// The other unit keeps the anchor; the same one ends the selection.
fn toggle_selection(held: &mut Scrollback, unit: Unit) {
    match &mut held.selection {
        Some(selection) if selection.unit == unit => held.selection = None,
        Some(selection) => selection.unit = unit,
        None => held.select(held.cursor, unit),
    }
}
