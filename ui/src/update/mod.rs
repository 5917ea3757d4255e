//! `update` changes the state for an event and says what should be done. It does no I/O.

mod advisories;
mod arrange;
mod aside;
mod background;
mod backlog;
mod browser;
mod composer;
mod copy;
mod daemon;
mod dialog;
mod diff;
mod event;
mod form;
mod graph;
mod graph_editor;
mod hosts;
mod hub;
mod inbox;
mod keys;
mod line;
mod metrics;
mod missions;
mod models;
mod mouse;
mod outage;
mod outer;
mod palette;
mod panel;
mod perform;
mod purpose;
mod rag;
mod remote;
mod report;
mod roster;
mod scrollback;
mod search;
mod select;
mod sessions;
mod settings;
mod shelf;
mod sidebar;
mod subscriptions;
mod thread;
mod trail;
mod upload;
mod views;

use canopy_protocol::frame::Request;
use canopy_protocol::layout::{Edit, EditLayout, PaneId, View};
use canopy_protocol::{Error, Operation};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::state::{Prefix, State};
use crate::theme::Role;
pub use event::{Effect, Event, Exit};
pub use form::{Edited, MAX_TEXT_BYTES};
pub use hosts::route;
pub use purpose::Purpose;

pub type Reply = Result<Map<String, Value>, Error>;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let window_was_focused = state.window_focused;
    let mut step = Step { state, effects: Vec::new(), outgoing: None, submitting: None };
    match event {
        Event::Clock(now) if step.state.pointer.due.is_some_and(|due| due <= now) => {
            set_clock(step.state, now);
            step.pointer_is_due();
            step.outage_goes_on();
        }
        Event::Clock(now) if step.state.next_due().is_some_and(|due| due <= now) => {
            set_clock(step.state, now);
            step.outage_goes_on();
        }
        Event::Clock(now) => {
            step.state.now = now;
            return Vec::new();
        }
        Event::Drawn(measures) => {
            step.state.inbox.sight.drawn(measures.inbox_showing, step.state.now);
            (step.state.measures, step.state.dirty) = (measures, false);
        }
        Event::Resized(size) => {
            (step.state.size, step.state.dirty) = (size, true);
            step.refit_text_boxes();
        }
        Event::Typed(parsed) => step.typed(parsed),
        Event::AppearanceRead(appearance) => step.put_appearance(*appearance),
        Event::TimeZoneRead(zone) => (step.state.zone, step.state.dirty) = (zone, true),
        Event::Edited(edited) => {
            step.edited(edited);
            step.take_typed();
        }
        Event::Connected => step.connected(),
        Event::Disconnected => step.disconnected(),
        Event::Absent(absence) => step.absent(absence),
        Event::Unanswered(purpose) => step.unanswered(purpose),
        Event::Hidden => step.hidden(),
        Event::Shown(arrival) => {
            step.shown(arrival);
            step.take_typed();
        }
        Event::Inspected(files) => {
            step.inspected(files);
            step.take_typed();
        }
        Event::FileRead(number, outcome) => step.file_read(number, outcome),
        Event::Opened(outcome) => step.opened(outcome),
        Event::Reported(report) => step.take_reports(&[report]),
        Event::Developed(outcome) => step.developed(outcome),
        Event::Pushed(event) => step.pushed(event),
        Event::Replied(purpose, result) => {
            step.replied(purpose, result);
            step.take_typed();
        }
    }
    if step.state.dirty && step.state.connected {
        step.follow_view();
    }
    if step.state.connected && (step.state.dirty || step.state.window_focused != window_was_focused)
    {
        step.report_watching();
    }
    if step.state.sidebar_cursor.is_none() {
        step.end_sidebar_filter();
    }
    step.follow_names();
    step.send_outgoing();
    step.time_the_answer();
    step.effects
}

fn set_clock(state: &mut State, now: Timestamp) {
    (state.now, state.dirty) = (now, true);
    state.notice.take_if(|notice| notice.until.is_some_and(|until| until <= now));
    state.missions.toast.take_if(|toast| toast.until <= now);
    if matches!(state.prefix, Prefix::Pressed(at) if at <= now) {
        state.prefix = Prefix::Explained;
    }
}

/// One event being handled.
struct Step<'a> {
    state: &'a mut State,
    effects: Vec<Effect>,
    /// Input gathered for one session, so that a burst of keys is one request.
    outgoing: Option<canopy_protocol::session::SendKeys>,
    /// The submission that the next request belongs to.
    submitting: Option<u64>,
}

impl Step<'_> {
    fn send(&mut self, operation: &impl Operation, effect: impl FnOnce(Request) -> Effect) {
        self.send_outgoing();
        match Request::new(operation) {
            Ok(request) => self.effects.push(effect(request)),
            Err(error) => self.state.notify(Role::Failed, error.message),
        }
    }

    fn send_outgoing(&mut self) {
        if let Some(keys) = self.outgoing.take() {
            self.tell(&keys);
        }
    }

    fn tell(&mut self, operation: &impl Operation) {
        self.send(operation, Effect::Tell);
    }

    fn ask(&mut self, operation: &impl Operation, purpose: Purpose) {
        let purpose = match self.submitting.take() {
            Some(number) => Purpose::Submitted(number, purpose.into()),
            None => purpose,
        };
        self.state.moves_awaited += usize::from(purpose.holds_keys() && self.state.connected);
        self.send(operation, |request| Effect::Ask(request, purpose));
    }

    fn edit_and_follow(&mut self, edit: Edit) {
        if let Edit::Open { view, .. } | Edit::Split { view, .. } | Edit::Show { view, .. } = &edit
            && let View::Backlog(scope) = view
        {
            self.fetch_now(scope);
        }
        self.ask(&EditLayout { edit }, Purpose::Move);
    }

    /// Moves this client's focus, and has the daemon remember it for the next to attach.
    fn focus(&mut self, pane: PaneId) {
        if pane != self.state.focus && self.state.connected {
            self.tell(&EditLayout { edit: Edit::Focus { pane } });
        }
        self.set_focus(pane);
        self.state.sidebar_cursor = None;
    }

    fn set_focus(&mut self, pane: PaneId) {
        self.forget_bells([self.state.focus, pane]);
        let State { visited, layout, focus, dirty, .. } = self.state;
        visited.retain(|known| *known != pane && layout.pane(*known).is_some());
        visited.push(pane);
        (*focus, *dirty) = (pane, true);
    }
}
