//! Following the daemon's sessions, saying which are seen, and telling of those that are not.

use canopy_protocol::agent::{ContinueAfterLimit, Continuing, Resume, Watching};
use canopy_protocol::layout::View;
use canopy_protocol::session::Session;

use super::{Effect, Purpose, Step};
use crate::state::attention::Need;
use crate::state::dialog::{Confirm, Dialog, Intent};
use crate::state::sidebar::Entry;
use crate::state::{State, Target};
use crate::text::sentence;
use crate::theme::Role;
use crate::when;

impl Step<'_> {
    pub(super) fn put_sessions(&mut self, items: Vec<Session>) {
        self.effects
            .extend(items.iter().any(|it| it.limit.is_some()).then_some(Effect::ReadTimeZone));
        let program = |state: &State| state.focused_session().map(|session| session.pid);
        let before = program(self.state);
        self.state.keeping_selection(|state| state.sessions = items);
        let State { terminals, sessions, .. } = &mut *self.state;
        terminals.retain(|id, _| sessions.iter().any(|session| session.id == *id));
        // Keys that waited out an outage are for the program that they were typed to.
        if self.state.host.outage.hold_until.take().is_some() && program(self.state) != before {
            self.drop_held_keys();
        }
    }

    pub(super) fn put_session(&mut self, item: Session) {
        let was_limited = self.state.session(&item.id).is_some_and(|old| old.limit.is_some());
        self.effects.extend((item.limit.is_some() && !was_limited).then_some(Effect::ReadTimeZone));
        let state = &mut *self.state;
        let Some(at) = state.sessions.iter().position(|session| session.id == item.id) else {
            return state.keeping_selection(|state| state.sessions.push(item));
        };
        if state.sessions[at].exit_code.is_some() && item.exit_code.is_none() {
            // Resumed, so there is a new screen to attach to.
            state.terminals.remove(&item.id);
        }
        match state.dirty || shows(state, &state.sessions[at], &item) {
            true => state.keeping_selection(|state| state.sessions[at] = item),
            false => state.sessions[at] = item,
        }
    }

    pub(super) fn remove_session(&mut self, id: &str) {
        self.state.keeping_selection(|state| state.sessions.retain(|session| session.id != id));
        self.state.terminals.remove(id);
    }

    /// Even an empty list is sent at first, since only clients that send one get `attention`.
    pub(super) fn report_watching(&mut self) {
        // On the way to an entry of this host, the tab that it was left on is only passed through.
        if self.state.moves_awaited > 0 && self.state.watching.as_ref().is_some_and(Vec::is_empty) {
            return;
        }
        let placements = self.state.placements();
        let ids = placements.iter().filter_map(|placed| match &placed.pane.view {
            View::Terminal(id) if self.state.window_focused => self.state.session(id),
            _ => None,
        });
        let ids: Vec<_> = ids.map(|session| session.id.clone()).collect();
        if self.state.watching.as_ref() != Some(&ids) {
            self.state.watching = Some(ids.clone());
            self.tell(&Watching { ids });
        }
    }

    pub(super) fn raise_notification(&mut self, item: &Session) {
        let what = match Need::of_session(item) {
            _ if item.limit.is_some() => "has hit a usage limit",
            Some(Need::Blocked) => "needs you",
            Some(Need::Failed) => "failed",
            _ => "has finished",
        };
        let detail = item.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        if self.state.options.notifications {
            let host = self.state.host_name().map(|name| format!(" on {name}")).unwrap_or_default();
            self.effects.push(Effect::Notify(format!("{}{host} {what}{detail}", item.name)));
        }
    }

    pub(super) fn chosen_id(&self) -> Option<String> {
        Some(self.state.session_at_hand()?.id.clone())
    }

    pub(super) fn continue_at_reset(&mut self) {
        let Some(id) = self.chosen_id() else { return };
        self.ask(&ContinueAfterLimit { id, text: None, at: None }, Purpose::Continuing);
    }

    pub(super) fn continuing(&mut self, Continuing { at, by_itself }: Continuing) {
        let State { now, zone, .. } = &*self.state;
        let time = at.map_or_else(|| "at the reset".into(), |at| when::describe(at, *now, zone));
        let how = if by_itself { "goes on by itself" } else { "will be told to go on" };
        self.state.announce(Role::Done, format!("It {how} {time}."));
    }

    /// An offered command is shown whole first: a stray key must not deploy anything.
    pub(super) fn resume_chosen(&mut self) {
        let Some(session) = self.state.session_at_hand() else { return };
        let Some(command) = &session.offer else { return self.resume(session.id.clone()) };
        let folder = self.state.short_path(&session.workdir);
        let why = session.detail.as_deref().map(|why| format!("\n\n{}", sentence(why)));
        self.state.dialogs.push(Dialog::Confirm(Confirm {
            title: "Run it again?".into(),
            consequence: format!(
                "{command}\n\nThis was running in {folder} when Canopy stopped.{}",
                why.unwrap_or_default()
            ),
            verb: "run",
            intent: Intent::RunOffer { session: session.id.clone() },
        }));
    }

    pub(super) fn resume(&mut self, id: String) {
        match self.state.session(&id).and_then(|session| session.holds.clone()) {
            Some(held) => self.take_over(&held.graph_id, held.spec_id, None),
            None => self.ask(&Resume { id }, Purpose::Spawn(None)),
        }
    }
}

/// Whether the change alters the screen. Output, and a spinner in the title of a session that is
/// in no pane on screen, must not cost a draw.
fn shows(state: &State, old: &Session, new: &Session) -> bool {
    let same_but_for_output = Session { last_output_at: old.last_output_at, ..new.clone() };
    if same_but_for_output == *old {
        return false;
    }
    let view = View::Terminal(new.id.clone());
    if state.placements().iter().any(|placed| placed.pane.view == view) {
        return true;
    }
    let (title, cols, rows) = (old.title.clone(), old.cols, old.rows);
    let moves = Need::of_session(old) != Need::of_session(new)
        || (&old.name, &old.project, &old.branch) != (&new.name, &new.project, &new.branch)
        || (old.kind, old.exit_code) != (new.kind, new.exit_code);
    let listed = state.host.hidden || !state.dialogs.is_empty() || {
        let row = Target::Entry(Entry::View(view));
        state.measures.targets.iter().any(|(_, target)| *target == row)
    };
    moves || listed && (Session { title, cols, rows, ..same_but_for_output }) != *old
}
