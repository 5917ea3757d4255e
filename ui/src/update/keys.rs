//! Routes what is typed: to a dialog, an action, or the program in the focused pane.

use canopy_protocol::input::{Input, Key, KeyCode, Mouse, MouseAction};
use canopy_protocol::notify::Typing;
use canopy_protocol::session::SendKeys;
use jiff::SignedDuration;

use super::{Effect, Step};
use crate::action::Action;
use crate::host::Reach;
use crate::input::{MAX_PASTE_BYTES, Parsed};
use crate::keymap::Context;
use crate::state::Prefix;
use crate::state::dialog::Dialog;
use crate::state::pointer::Grab;
use crate::state::terminal::TerminalView;
use crate::theme::Role;

/// Someone who knows the next key never sees the box that lists them.
const EXPLAIN_AFTER: SignedDuration = SignedDuration::from_millis(400);

impl Step<'_> {
    pub(super) fn typed(&mut self, parsed: Parsed) {
        self.take_reports(&parsed.reports);
        let last = std::mem::replace(&mut self.state.typed_at, self.state.now);
        let is_news = last.as_second() != self.state.now.as_second()
            && parsed.inputs.iter().any(|input| !matches!(input, Input::Focus(_)));
        if !self.state.connected && !parsed.inputs.is_empty() {
            self.effects.push(Effect::Connect(Reach::IfRunning));
        }
        self.state.dirty |= self.state.typing.is_late;
        self.state.typed_ahead.extend(parsed.inputs);
        self.take_typed();
        // Keys that go to a session say so themselves. An older daemon would refuse this.
        if is_news
            && self.state.connected
            && self.state.has_feature("inbox")
            && self.outgoing.is_none()
        {
            self.tell(&Typing {});
        }
        if parsed.refused_paste {
            let limit = MAX_PASTE_BYTES >> 20;
            let text = format!("That paste is over {limit} MiB and was not sent; use a file.");
            self.state.notify(Role::Failed, text);
        }
    }

    /// Handles input in order, up to where it has to wait for the focus to move.
    pub(super) fn take_typed(&mut self) {
        self.find_way_out();
        let mut inputs = std::mem::take(&mut self.state.typed_ahead).into_iter().peekable();
        while !self.state.holds_keys()
            && !self.state.editing
            && self.state.uploads.inspecting.is_none()
            && !self.is_leaving()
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
                Input::Paste(text) if self.drop_on_shelf(&text) || self.inspect_paste(&text) => {}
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
        let is_about_a_drop = self.is_about_a_drop(key);
        self.state.dismiss_notice();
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
        } else if !self.state.dialogs.is_empty() && !is_about_a_drop {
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

    /// The composer takes every key, but for those that a drop on it has just offered.
    fn is_about_a_drop(&self, key: Key) -> bool {
        let (state, keymap) = (&*self.state, &self.state.options.keymap);
        let action = || keymap.action(Context::Everywhere, key);
        matches!(state.dialogs.last(), Some(Dialog::Composer))
            && state.uploads.last.is_some()
            && (state.notice.is_some() || !state.uploads.queue.is_empty())
            && (keymap.prefix == Some(key)
                || matches!(action(), Some(Action::Repaste | Action::CancelUpload)))
    }

    fn plain_key(&mut self, key: Key) {
        if key.code == KeyCode::Enter
            && self.state.sidebar_cursor.is_none()
            && self.state.standing().can_be_revived()
        {
            return self.revive();
        }
        if self.state.context() == Some(Context::Browser) && self.is_typing_on_lost_page() {
            return;
        }
        let (keymap, context) = (&self.state.options.keymap, self.state.context());
        let mut contexts = context.into_iter().chain([Context::Everywhere]);
        match (contexts.find_map(|context| keymap.action(context, key)), key.code) {
            (Some(action), _) => self.perform(action),
            _ if context == Some(Context::Copy) => {}
            _ if context == Some(Context::Inbox) => self.stray_key_in_inbox(),
            (None, KeyCode::Char(typed)) if key.modifiers.is_empty() => {
                self.type_in(Input::Text(typed.into()));
            }
            (None, _) => self.type_in(Input::Key(key)),
        }
    }

    pub(super) fn is_typing_a_search(&self) -> bool {
        self.state.focused_terminal().is_some_and(TerminalView::is_asking_for_text)
    }

    pub(super) fn type_in(&mut self, input: Input) {
        if let Some(id) = self.state.drafting_for().map(str::to_owned) {
            return self.type_in_draft(&id, input);
        }
        if self.state.is_querying() {
            return self.type_in_query(input);
        }
        if self.state.context() == Some(Context::Page) {
            return self.type_on_page(input);
        }
        let Some(id) = self.state.typing_for().map(str::to_owned) else { return };
        let is_broken = self.state.typing.broken_until.is_some_and(|until| self.state.now < until);
        if is_broken || !self.state.connected {
            return self.drop_key(&input);
        }
        self.await_echo();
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
