//! Routes what is typed: to a dialog, an action, or the program in the focused pane.

use canopy_protocol::input::{Input, Key, KeyCode, Mouse, MouseAction};
use canopy_protocol::session::SendKeys;
use jiff::SignedDuration;

use super::Step;
use crate::action::Action;
use crate::keymap::Context;
use crate::state::Prefix;
use crate::state::pointer::Grab;
use crate::state::terminal::TerminalView;
use crate::theme::Role;

/// Someone who knows the next key never sees the box that lists them.
const EXPLAIN_AFTER: SignedDuration = SignedDuration::from_millis(400);

impl Step<'_> {
    /// Handles input in order, up to where it has to wait for the focus to move.
    pub(super) fn take_typed(&mut self) {
        let mut inputs = std::mem::take(&mut self.state.typed_ahead).into_iter().peekable();
        while self.state.moves_awaited == 0
            && !self.state.editing
            && let Some(input) = inputs.next()
        {
            match input {
                Input::Key(key) => self.key(key),
                // Each step of a border wraps its sessions anew, so only the latest is taken.
                Input::Mouse(_)
                    if is_drag(&input)
                        && inputs.peek().is_some_and(is_drag)
                        && matches!(self.state.pointer.grab, Some(Grab::Border { .. })) => {}
                Input::Mouse(mouse) => self.mouse(mouse),
                Input::Focus(focused) => {
                    self.state.window_focused = focused;
                    self.report_focus();
                }
                Input::Paste(text) | Input::Text(text) if !self.state.dialogs.is_empty() => {
                    self.dialog_paste(&text);
                }
                pasted if self.is_typing_a_search() => self.edit_search(pasted),
                pasted => self.type_in(pasted),
            }
        }
        self.state.typed_ahead = inputs.collect();
    }

    fn key(&mut self, key: Key) {
        self.state.dirty |= self.state.notice.take().is_some();
        self.stop_lingering();
        let repeats =
            self.state.repeat_until.take().is_some_and(|until| self.state.typed_at < until);
        let keymap = &self.state.options.keymap;
        let is_prefix = keymap.prefix == Some(key);
        if std::mem::replace(&mut self.state.prefix, Prefix::Idle) != Prefix::Idle {
            self.state.dirty = true;
            match keymap
                .action(Context::AfterPrefix, key)
                .or(keymap.action(Context::Everywhere, key))
            {
                _ if is_prefix => self.plain_key(key),
                Some(action) => self.perform(action),
                None if key.code == KeyCode::Esc => {}
                None => self
                    .state
                    .announce(Role::Muted, format!("Nothing is on {key} after the prefix.")),
            }
        } else if !self.state.dialogs.is_empty() {
            self.dialog_key(key);
        } else if self.is_typing_a_search() {
            self.edit_search(Input::Key(key));
        } else if repeats
            && let Some(action) = keymap.action(Context::AfterPrefix, key).filter(is_resize)
        {
            self.perform(action);
        } else if is_prefix {
            let due = self.state.now.checked_add(EXPLAIN_AFTER);
            (self.state.prefix, self.state.dirty) =
                (due.map_or(Prefix::Explained, Prefix::Pressed), true);
        } else {
            self.plain_key(key);
        }
    }

    fn plain_key(&mut self, key: Key) {
        let (keymap, context) = (&self.state.options.keymap, self.state.context());
        let mut contexts = context.into_iter().chain([Context::Everywhere]);
        match (contexts.find_map(|context| keymap.action(context, key)), key.code) {
            (Some(action), _) => self.perform(action),
            _ if context == Some(Context::Copy) => {}
            (None, KeyCode::Char(typed)) if key.modifiers.is_empty() => {
                self.type_in(Input::Text(typed.into()));
            }
            (None, _) => self.type_in(Input::Key(key)),
        }
    }

    fn is_typing_a_search(&self) -> bool {
        self.state.focused_terminal().is_some_and(TerminalView::is_asking_for_text)
    }

    pub(super) fn type_in(&mut self, input: Input) {
        let Some(id) = self.state.typing_into().map(str::to_owned) else { return };
        if let Some(terminal) = self.state.terminals.get_mut(&id) {
            self.state.dirty |= terminal.return_to_live();
        }
        self.report_focus();
        self.forward(id, input);
    }

    pub(super) fn forward(&mut self, id: String, input: Input) {
        if self.outgoing.as_ref().is_some_and(|keys| keys.id != id) {
            self.send_outgoing();
        }
        let inputs = &mut self.outgoing.get_or_insert(SendKeys { id, inputs: Vec::new() }).inputs;
        match (inputs.last_mut(), input) {
            (Some(Input::Text(text)), Input::Text(more)) => text.push_str(&more),
            (_, input) => inputs.push(input),
        }
    }
}

fn is_drag(input: &Input) -> bool {
    matches!(input, Input::Mouse(Mouse { action: MouseAction::Drag(_), .. }))
}

fn is_resize(action: &Action) -> bool {
    use Action::*;
    matches!(action, ResizeLeft | ResizeRight | ResizeUp | ResizeDown)
}
