//! Several hosts in one window: which state gets an event, and changing the one on screen.

use std::mem::{swap, take};

use super::{Effect, Event, Exit, Step, update};
use crate::action::Action;
use crate::host::{Absence, Reach};
use crate::state::host::HostId;
use crate::state::sidebar::Entry;
use crate::state::{Measures, Notice, State};

/// What is done on a host as it comes on screen.
#[derive(Debug, Clone, PartialEq)]
pub enum Arrival {
    AsLeft,
    Open(Entry),
    /// On the entry under the sidebar's cursor.
    Perform(Action),
}

/// Each with the host that it is for.
pub type Effects = Vec<(HostId, Effect)>;

/// `update` for the host that the event is about. The window's own are about the one on screen.
pub fn route(state: &mut State, host: HostId, event: Event) -> Effects {
    let mut effects = Effects::new();
    if let Event::Clock(now) = event {
        for at in 0..state.others.len() {
            match state.others[at].next_due().is_some_and(|due| due <= now) {
                true => update_hidden(state, at, Event::Clock(now), &mut effects),
                false => state.others[at].now = now,
            }
        }
    }
    match state.others.iter().position(|other| other.host.id == host) {
        Some(at) => update_hidden(state, at, event, &mut effects),
        None => update_shown(state, event, &mut effects),
    }
    let is_stopped = |it: &State| it.host.outage.absence == Some(Absence::Stopped);
    effects.retain(|(_, effect)| {
        *effect != Effect::Exit(Exit::DaemonStopped) || state.hosts().all(is_stopped)
    });
    effects
}

fn update_shown(state: &mut State, event: Event, effects: &mut Effects) {
    let mut next = Some(event);
    while let Some(event) = next.take() {
        let mut departure = None;
        for effect in update(state, event) {
            match effect {
                Effect::Show(host, arrival) => departure = Some((host, arrival)),
                effect => effects.push((state.host.id, effect)),
            }
        }
        if let Some((host, arrival)) = departure {
            show(state, host, effects);
            next = Some(Event::Shown(arrival));
        }
    }
}

fn update_hidden(state: &mut State, at: usize, event: Event, effects: &mut Effects) {
    let selection = state.selection();
    let mut others = take(&mut state.others);
    let hidden = &mut others[at];
    swap_window(state, hidden);
    effects.extend(update(hidden, event).into_iter().map(|effect| (hidden.host.id, effect)));
    swap_window(state, hidden);
    if let Some(notice) = hidden.notice.take() {
        let text = format!("{}: {}", hidden.host.name, notice.text);
        state.notice = Some(Notice { text, ..notice });
    }
    state.dirty |= take(&mut hidden.dirty);
    state.others = others;
    state.select_again(selection);
}

fn show(state: &mut State, host: HostId, effects: &mut Effects) {
    let mut others = take(&mut state.others);
    if let Some(left) = others.iter_mut().find(|other| other.host.id == host) {
        let (typed, cursor) = (take(&mut state.typed_ahead), state.sidebar_cursor.take());
        let sidebar_top = take(&mut state.measures).sidebar_top;
        state.pointer = Default::default();
        state.dismiss_notice();
        left.notice = state.notice.take();
        effects.extend(update(state, Event::Hidden).into_iter().map(|it| (state.host.id, it)));
        swap_window(state, left);
        swap(state, left);
        (state.typed_ahead, state.typed_at, left.dirty) = (typed, left.typed_at, false);
        state.sidebar_cursor = cursor;
        state.measures = Measures { sidebar_top, ..Measures::default() };
    }
    others.sort_by_key(|other| other.host.id);
    state.others = others;
}

/// What belongs to the window and to no host is with whichever state is being updated.
fn swap_window(one: &mut State, other: &mut State) {
    macro_rules! swap_fields {
        ($($($field:ident).+),+) => { $(swap(&mut one.$($field).+, &mut other.$($field).+);)+ };
    }
    swap_fields!(options.theme, options.keymap, options.names, options.mission_toasts);
    swap_fields!(options.notifications, options.mouse, options.scroll_step, options.graphics);
    swap_fields!(settings.loaded, settings.themes, settings.keymaps);
    swap_fields!(size, window_focused, sidebar_hidden, last_selection);
    swap_fields!(host_background, host_foreground, inside_tmux, graphics);
}

impl Step<'_> {
    /// What is typed after this goes with it.
    pub(super) fn go_to_host(&mut self, host: HostId, arrival: Arrival) {
        if host == self.state.host.id {
            self.state.sidebar_cursor = None;
            return self.revive();
        }
        self.send_outgoing();
        self.effects.push(Effect::Show(host, arrival));
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Show(..)))
    }

    pub(super) fn turn_hosts(&mut self, forward: bool) {
        let count = self.state.others.len() + 1;
        let step = if forward { 1 } else { count - 1 };
        self.go_to_host((self.state.host.id + step) % count, Arrival::AsLeft);
    }

    /// Tells whether the action is about an entry of another host, and has gone there.
    pub(super) fn follows_cursor(&mut self, action: Action) -> bool {
        use Action::*;
        let is_about_entry = matches!(action, Close | Resume | Review | Compose | RenameSession)
            || matches!(action, ContinueAtReset | CancelPrompts | HandBack)
            || matches!(action, NewAgent | NewShell | NewGraph | RunBacklog);
        match self.state.selected_entry().filter(|_| is_about_entry) {
            Some(Entry::Host(host) | Entry::Elsewhere(host, _)) if host != self.state.host.id => {
                self.go_to_host(host, Arrival::Perform(action));
                true
            }
            _ => false,
        }
    }

    pub(super) fn hidden(&mut self) {
        (self.state.host.hidden, self.state.dirty) = (true, true);
    }

    pub(super) fn shown(&mut self, arrival: Arrival) {
        (self.state.host.hidden, self.state.dirty) = (false, true);
        self.end_grace();
        match self.state.connected {
            true => self.tell_host_colors(),
            false => self.effects.push(Effect::Connect(Reach::IfRunning)),
        }
        self.state.sidebar_cursor.take_if(|_| !matches!(arrival, Arrival::Perform(_)));
        match arrival {
            Arrival::AsLeft => {}
            Arrival::Perform(action) => self.perform(action),
            Arrival::Open(entry) => {
                // A view that has a pane is shown without waiting for the host.
                let view = self.state.view_of(&entry);
                let pane = self.state.layout.panes().find(|pane| pane.view == view);
                pane.map(|pane| pane.id).into_iter().for_each(|pane| self.set_focus(pane));
                if self.state.connected {
                    self.open_entry(entry);
                }
            }
        }
    }
}
