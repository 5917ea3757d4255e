//! Losing the daemon and finding it again, and what becomes of the keys typed meanwhile.
//!
//! Keys wait out a short outage and are then sent. After a longer one the person no longer knows
//! what they would do, so they are dropped, and that is said.

use std::path::Path;

use canopy_protocol::advisory::ListAdvisories;
use canopy_protocol::daemon::{GetStatus, Hello};
use canopy_protocol::graph::ListGraphs;
use canopy_protocol::input::{Input, KeyCode, MouseAction};
use canopy_protocol::layout::{GetLayout, View};
use canopy_protocol::session::ListSessions;
use canopy_protocol::settings::ListSettings;
use jiff::{SignedDuration, Timestamp};

use super::dialog::cancels;
use super::{Effect, Exit, Purpose, Step};
use crate::action::Action;
use crate::host::{Absence, Reach};
use crate::keymap::Context;
use crate::state::dialog::Dialog;
use crate::state::host::{Outage, Probe, Standing};
use crate::state::sidebar::Entry;
use crate::state::{Prefix, Start, Target};
use crate::theme::Role;

const QUIET: SignedDuration = SignedDuration::from_millis(750);
const KEYS_KEEP: SignedDuration = SignedDuration::from_secs(2);
/// An answer that takes longer is said to be awaited, and no longer keeps the person here.
const LATE: SignedDuration = SignedDuration::from_secs(1);
/// A pause in typing that is this long starts a new thought.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);
/// SSH may take this long to find that a link is dead.
const DOUBT: SignedDuration = SignedDuration::from_secs(60);
/// Time for a service manager, or a script, to start a daemon that is gone.
const PATIENCE: SignedDuration = SignedDuration::from_secs(10);

const NOT_SENT: &str = "What you typed while the daemon was away was not sent.";

impl Step<'_> {
    fn after(&self, wait: SignedDuration) -> Option<Timestamp> {
        self.state.now.checked_add(wait).ok()
    }

    pub(super) fn greeted(&mut self, hello: Hello) {
        if self.state.host.remote {
            let options = &mut self.state.options;
            let (home, folder) =
                (hello.home.as_deref().unwrap_or("/"), Path::new(&options.workdir));
            let folder = Path::new(home).join(folder.strip_prefix("~").unwrap_or(folder));
            options.workdir = folder.components().as_path().display().to_string();
            options.home = hello.home.clone();
        }
        self.state.host.hello = hello;
    }

    /// Asks for everything at once, so that starting costs one round trip.
    pub(super) fn connected(&mut self) {
        let state = &mut *self.state;
        let was_missed = state.loaded && state.standing() != Standing::Present;
        if was_missed && !state.host.hidden && state.notice.is_none() {
            state.announce(Role::Done, "Connected again.");
        }
        let hold_until = std::mem::take(&mut state.host.outage).hold_until;
        (state.connected, state.dirty, state.host.outage.hold_until) = (true, true, hold_until);
        // A daemon that has started again may count from an older revision.
        state.layout.revision = 0;
        self.tell_host_colors();
        self.ask(&ListSessions {}, Purpose::Sessions);
        match std::mem::take(&mut self.state.options.start) {
            _ if self.state.loaded => self.ask(&GetLayout {}, Purpose::Layout),
            Start::AsLeft => self.ask(&GetLayout {}, Purpose::Move),
            Start::Session(id) => self.open(View::Terminal(id)),
            Start::Graph { id, notes } => self.open_run(id, notes),
        }
        self.ask(&ListGraphs::default(), Purpose::Graphs);
        self.ask(&ListSettings {}, Purpose::Settings);
        self.ask(&ListAdvisories {}, Purpose::Advisories);
        self.fill_palette();
        self.search_again();
    }

    pub(super) fn disconnected(&mut self) {
        let was_stopped = self.state.host.outage.absence == Some(Absence::Stopped);
        self.state.keeping_selection(|state| {
            (state.connected, state.catalog_asked) = (false, false);
            (state.moves_awaited, state.told_focus, state.watching) = (0, None, None);
            state.terminals.values_mut().for_each(|terminal| terminal.lose_daemon());
            for dialog in &mut state.dialogs {
                if let Dialog::Search(search) = dialog {
                    (search.asking, search.opens_on_answer) = (false, false);
                    search.answered.clear();
                }
            }
            if was_stopped {
                (state.loaded, state.layout, state.backlog_size) = Default::default();
                (state.sessions, state.graphs, state.asides) = Default::default();
                (state.terminals, state.host.advisories, state.inbox) = Default::default();
            } else if state.loaded {
                state.host.outage.quiet_until = state.now.checked_add(QUIET).ok();
            }
        });
        if self.state.typing.is_late {
            self.drop_held_keys();
        } else if self.state.loaded {
            self.state.host.outage.hold_until =
                self.state.host.outage.hold_until.or(self.after(KEYS_KEEP));
        }
        self.state.typing.probe = Probe::Needless;
        self.doubt_last_keys();
        self.abandon_prompts();
        self.abandon_uploads();
        self.state.shelf.fetched = None;
        self.outdate_graph();
        self.outdate_views();
        self.abandon_forms();
    }

    pub(super) fn await_echo(&mut self) {
        self.state.typing.unechoed_at = Some(self.state.now);
        if self.state.host.remote && self.state.typing.probe == Probe::Needless {
            self.state.typing.probe = self.after(LATE).map_or(Probe::Needless, Probe::Due);
        }
    }

    pub(super) fn echoed(&mut self) {
        self.state.typing.unechoed_at = None;
        if let Probe::Due(_) = self.state.typing.probe {
            self.state.typing.probe = Probe::Needless;
        }
    }

    fn probe_if_due(&mut self) {
        match self.state.typing.probe {
            Probe::Due(at) if at <= self.state.now => {
                self.state.typing.probe = self.after(LATE).map_or(Probe::Late, Probe::Sent);
                self.ask(&GetStatus {}, Purpose::Probe);
            }
            Probe::Sent(at) if at <= self.state.now => self.state.typing.probe = Probe::Late,
            _ => {}
        }
    }

    /// What follows keys that may be lost must not be sent as if they had arrived.
    fn doubt_last_keys(&mut self) {
        let Some(sent) = self.state.typing.unechoed_at.take() else { return };
        let age = self.state.now.duration_since(sent);
        if age < DOUBT && self.state.loaded {
            self.state
                .insist(Role::Attention, "The last keys that you typed may not have arrived.");
        }
        if age < PAUSE {
            self.state.host.outage.hold_until = None;
            self.state.typing.broken_until = self.after(PAUSE);
        }
    }

    pub(super) fn unanswered(&mut self, purpose: Purpose) {
        if let Purpose::Models(asked) = purpose {
            let away = canopy_protocol::Error::bad_request("the daemon went away");
            return self.models_replied(asked, Err(away));
        }
        // A form, a receipt and an upload each say so in their own place.
        let is_told =
            matches!(purpose, Purpose::Submitted(..) | Purpose::Prompt(_) | Purpose::Upload(_));
        if purpose.is_routine() || !self.state.loaded {
            return;
        }
        if purpose.holds_keys() {
            self.drop_held_keys();
        }
        if let Purpose::Thread(asked) = purpose {
            self.hand_message_back(asked, None);
        }
        if !is_told {
            let text = "The daemon went away before it answered; see whether that was done.";
            self.state.insist(Role::Attention, text);
        }
    }

    pub(super) fn stopping(&mut self) {
        self.state.host.outage.absence = Some(Absence::Stopped);
        self.effects.push(Effect::Exit(Exit::DaemonStopped));
    }

    pub(super) fn absent(&mut self, absence: Absence) {
        let patience = self.after(PATIENCE).filter(|_| self.state.host_name().is_none());
        let outage = &mut self.state.host.outage;
        outage.give_up_at = outage.give_up_at.or(patience).filter(|_| absence == Absence::Stopped);
        let before = (outage.absence.replace(absence), std::mem::take(&mut outage.starting));
        self.state.dirty |= before != (outage.absence.clone(), false);
    }

    pub(super) fn revive(&mut self) {
        let standing = self.state.standing();
        if standing.can_be_revived() {
            let starting = !matches!(standing, Standing::Unreachable(_));
            self.state.host.outage = Outage { starting, ..Outage::default() };
            (self.state.typing.broken_until, self.state.dirty) = (None, true);
            self.effects.push(Effect::Connect(Reach::OrStart));
        }
    }

    /// Some timer has run out.
    pub(super) fn outage_goes_on(&mut self) {
        let now = self.state.now;
        let is_over = |timer: &mut Option<Timestamp>| timer.take_if(|at| *at <= now).is_some();
        self.state.typing.is_late |= is_over(&mut self.state.typing.late_at);
        self.state.keeping_selection(|state| _ = is_over(&mut state.host.outage.quiet_until));
        if is_over(&mut self.state.host.outage.give_up_at) {
            self.effects.push(Effect::GiveUp);
        }
        if is_over(&mut self.state.host.outage.hold_until) && self.state.connected {
            self.drop_held_keys();
        }
        self.probe_if_due();
        self.take_typed();
    }

    pub(super) fn time_the_answer(&mut self) {
        if self.state.moves_awaited == 0 {
            (self.state.typing.late_at, self.state.typing.is_late) = (None, false);
        } else if !self.state.typing.is_late {
            self.state.typing.late_at = self.state.typing.late_at.or(self.after(LATE));
        }
    }

    pub(super) fn end_grace(&mut self) {
        let outage = &mut self.state.host.outage;
        (outage.quiet_until, outage.hold_until) = (None, None);
    }

    pub(super) fn drop_held_keys(&mut self) {
        self.state.host.outage.hold_until = None;
        let held = std::mem::take(&mut self.state.typed_ahead);
        for input in &held {
            match input {
                Input::Focus(focused) => self.state.window_focused = *focused,
                Input::Mouse(_) => {}
                typed => self.drop_key(typed),
            }
        }
    }

    pub(super) fn drop_key(&mut self, input: &Input) {
        let ends_line = matches!(input, Input::Key(key) if key.code == KeyCode::Enter);
        self.state.typing.broken_until = self.after(PAUSE).filter(|_| !ends_line);
        self.state.insist(Role::Attention, NOT_SENT);
    }

    /// Lets a key that leads away overtake those that wait for a daemon that does not answer.
    pub(super) fn find_way_out(&mut self) {
        use Action::*;
        let state = &*self.state;
        if !state.holds_keys() || state.connected && !state.typing.is_late {
            return;
        }
        let (keymap, mut prefixed) = (&state.options.keymap, state.prefix != Prefix::Idle);
        let leads_away = |action: &Action| {
            matches!(action, Detach | Suspend | NextHost | PreviousHost | NextAttention)
                || matches!(action, FocusSidebar | Palette)
        };
        let found = state.typed_ahead.iter().enumerate().find_map(|(at, input)| match input {
            Input::Key(key) if !state.dialogs.is_empty() && cancels(*key) => Some((at, None)),
            Input::Key(key) => {
                let section = if prefixed { Context::AfterPrefix } else { Context::Everywhere };
                let start = at.saturating_sub(prefixed.into());
                prefixed = !prefixed && keymap.prefix == Some(*key);
                let action = keymap.action(section, *key).filter(leads_away)?;
                let is_free = state.dialogs.is_empty();
                (is_free || action == Detach).then_some((start, (!is_free).then_some(action)))
            }
            Input::Mouse(mouse) if matches!(mouse.action, MouseAction::Press(_)) => {
                let mut targets = state.measures.targets.iter();
                match &targets.rfind(|(area, _)| area.contains((mouse.col, mouse.row).into()))?.1 {
                    Target::Entry(Entry::Host(_) | Entry::Elsewhere(..)) => Some((at, None)),
                    Target::Action(action) => leads_away(action).then_some((at, None)),
                    _ => None,
                }
            }
            _ => None,
        });
        let Some((start, past_dialog)) = found else { return };
        let rest = self.state.typed_ahead.split_off(start);
        self.drop_held_keys();
        self.end_grace();
        (self.state.typed_ahead, self.state.moves_awaited) = (rest, 0);
        past_dialog.into_iter().for_each(|action| self.perform(action));
    }
}
