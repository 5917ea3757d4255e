//! Stepping into a node's conversation, and out again.

use canopy_protocol::graph::Controlled;
use canopy_protocol::layout::{Edit, Side, View};
use canopy_protocol::takeover::{HandBack, TakeOver, TakenOver};

use super::{Errand, about};
use crate::state::form::Answers;
use crate::state::graph::forms;
use crate::theme::Role;
use crate::update::Step;

/// An agent's own interface needs about half of this.
const BESIDE_FROM_WIDTH: u16 = 150;

impl Step<'_> {
    pub(super) fn take_over_shown(&mut self, id: &str) {
        let Some(view) = self.state.graph_views.get(id) else { return };
        let Some(flight) = view.flight() else { return };
        let session = flight.session().and_then(|it| self.state.session(it));
        if let Some(session) = session.filter(|session| session.exit_code.is_none()) {
            return self.show_taken_over(session.id.clone());
        }
        let run = view.shown_run().filter(|run| run.platform.is_some()).map(|run| run.id.clone());
        if let Some(spec) = flight.spec {
            self.take_over(id, spec.id.clone(), run);
        }
    }

    pub(in crate::update) fn take_over(&mut self, id: &str, spec: String, run_id: Option<String>) {
        self.state.notify(Role::Muted, "Opening the agent's conversation…");
        let request = TakeOver { graph_id: id.into(), spec_id: Some(spec), run_id, fresh: false };
        self.ask(&request, about(id, Errand::TakeOver));
    }

    pub(super) fn taken_over(&mut self, id: &str, taken: TakenOver) {
        let view = self.graph_view(id);
        (view.reader, view.picked, view.handed_back) = Default::default();
        view.pick_spec(&taken.spec_id);
        self.state.notice = None;
        if !taken.notes.is_empty() {
            self.state.notify(Role::Attention, taken.notes.join(" "));
        }
        self.show_taken_over(taken.session_id);
    }

    fn show_taken_over(&mut self, session: String) {
        let view = View::Terminal(session);
        match self.state.tile().is_some_and(|placed| placed.frame.width >= BESIDE_FROM_WIDTH) {
            true => self.edit_and_follow(Edit::Split {
                pane: self.state.focus,
                side: Side::Right,
                view,
            }),
            false => self.open(view),
        }
    }

    pub(in crate::update) fn ask_how_to_hand_back(&mut self) {
        let taken = self.state.taken_over_at_hand();
        if let Some(form) = taken.and_then(|(graph, flight)| forms::hand_back(graph, flight)) {
            self.open_form(form);
        }
    }

    /// Asks how the graph is to go on once the agent that the person is with has ended.
    pub(super) fn follow_takeover(&mut self, id: &str) {
        let state = &*self.state;
        let Some(view) = state.graph_views.get(id).filter(|_| state.dialogs.is_empty()) else {
            return;
        };
        let is_open = |session: &&String| view.handed_back.as_ref() != Some(*session);
        let is_alive = |id: &str| state.session(id).is_some_and(|it| it.exit_code.is_none());
        let ended = view.attended.as_ref().filter(is_open).filter(|session| !is_alive(session));
        let form = ended.and_then(|session| forms::hand_back(id, view.taken_over_in(session)?));
        let focused = state.focused_session().map(|session| &session.id);
        let attended = focused.filter(|it| is_alive(it) && view.taken_over_in(it).is_some());
        self.graph_view(id).attended = attended.cloned();
        if let Some(form) = form {
            self.open_form(form);
        }
    }

    pub(super) fn hand_back(
        &mut self,
        id: &str,
        spec: String,
        session: Option<String>,
        answers: &Answers,
    ) -> Result<(), String> {
        let answer = answers.parsed(forms::ANSWER, "pass, fail or retry")?.unwrap_or_default();
        let note = answers.given(forms::NOTE);
        let request = HandBack { graph_id: id.into(), spec_id: Some(spec), answer, note };
        self.ask(&request, about(id, Errand::HandBack(session)));
        Ok(())
    }

    pub(super) fn handed_back(&mut self, id: &str, session: Option<String>, reply: Controlled) {
        let view = self.graph_view(id);
        (view.handed_back, view.picked, view.reader) = (session, Default::default(), None);
        self.announce_steered("Handed back.".into(), reply);
        self.open(View::Graph(id.into()));
    }
}
