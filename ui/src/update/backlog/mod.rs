//! Keys and clicks in the backlog.

mod editing;
mod fetching;

use canopy_protocol::backlog::{GetSpec, Listed, RemoveFromQueue, Scope, Shift, ShiftInQueue};
use canopy_protocol::editing::ListTemplates;
use canopy_protocol::graph::{PauseGraph, SpecStatus};
use canopy_protocol::layout::{Edit, View};
use canopy_protocol::review::Subject;

use super::perform::moved;
use super::{Purpose, Step};
use crate::action::backlog::BacklogAction;
use crate::state::backlog::{BacklogView, Goal, Spot, forms, scope_of, title};
use crate::state::dialog::Typed;
pub use fetching::Asked;

impl Step<'_> {
    fn backlog(&mut self, scope: &Scope) -> &mut BacklogView {
        self.state.backlog_views.entry(scope.clone()).or_default()
    }

    /// From a graph, its queue. Otherwise the pane that has a backlog, if there is one.
    pub(super) fn open_backlog(&mut self) {
        let pane = self.state.layout.panes().find(|pane| matches!(pane.view, View::Backlog(_)));
        let open = pane.map(|pane| pane.view.clone());
        match self.state.focused_view().clone() {
            View::Graph(id) if self.state.sidebar_cursor.is_none() => {
                self.visit(View::Backlog(Scope::Graph(id)))
            }
            _ => self.open(open.unwrap_or(View::Backlog(Scope::All))),
        }
    }

    pub(super) fn open_spec(&mut self, graph: String, spec: String) {
        let scope = Scope::Graph(graph);
        let view = self.backlog(&scope);
        (view.goal, view.filter, view.reading) = (Some(Goal::Spec(spec)), String::new(), false);
        self.open(View::Backlog(scope));
    }

    pub(super) fn perform_in_backlog(&mut self, scope: &Scope, action: BacklogAction) {
        use BacklogAction::*;
        let Some(view) = self.state.backlog_views.get(scope) else { return };
        let (list, row) = (view.list().cloned(), view.selected().cloned());
        let graph = self.state.graph_of_queue(view).map(|graph| graph.id.clone());
        match (action, list, row) {
            (New, ..) => self.open_form(self.state.new_spec_form(view, false)),
            (NewOutside, ..) => self.open_in_editor(self.state.new_spec_form(view, true)),
            (Import, ..) => self.open_form(self.state.import_form(view)),
            (NewQueue, ..) => self.open_form(forms::new_queue()),
            (NextQueue, ..) => self.turn_to_list(scope, true),
            (PreviousQueue, ..) => self.turn_to_list(scope, false),
            (Filter, ..) => self.read_line(&view.filter.clone()),
            (First, ..) => self.select(scope, 0),
            (Last, ..) => self.select(scope, view.total().saturating_sub(1)),
            (Current, ..) => {
                let view = self.backlog(scope);
                (view.goal, view.filter) = (Some(Goal::Current), String::new());
                self.fetch_now(scope);
            }
            (Graph, _, row) => {
                let id = graph.or(row.and_then(|row| row.graph_id));
                id.into_iter().for_each(|id| self.open(View::Graph(id)));
            }
            (Pause, ..) if let Some(graph_id) = graph => self.ask(
                &PauseGraph { graph_id, interrupt: false },
                Purpose::Announce("Pausing once the running nodes end.".into()),
            ),
            (Run, ..) => self.ask(&ListTemplates {}, Purpose::Backlog(Asked::Running)),
            (DeleteQueue, Some(list), _) => self.confirm_first(forms::delete_queue(&list)),
            (Enqueue, _, Some(row)) => self.open_form(forms::enqueue(view, &row)),
            (Group, Some(list), Some(row)) => self.open_form(forms::group(&list.queue.id, &row)),
            (Unqueue, Some(list), Some(Listed { spec, .. })) => {
                let said = format!(
                    "{} is out of {}, and still among all specs.",
                    title(&spec),
                    list.queue.name
                );
                self.change(&RemoveFromQueue { queue_id: list.queue.id, spec_id: spec.id }, said);
            }
            (MoveUp | MoveDown | MoveNext, Some(list), Some(row)) => {
                let shift = match action {
                    MoveUp => Shift::Up,
                    MoveDown => Shift::Down,
                    _ => Shift::Next,
                };
                let (queue_id, spec_id) = (list.queue.id, row.spec.id);
                self.change(&ShiftInQueue { queue_id, spec_id, shift }, "");
            }
            (_, _, Some(row)) => self.perform_on_spec(scope, action, row),
            _ => {}
        }
    }

    fn perform_on_spec(&mut self, scope: &Scope, action: BacklogAction, row: Listed) {
        use BacklogAction::*;
        let (spec_id, status) = (row.spec.id.clone(), row.spec.status);
        match (action, row.graph_id.clone()) {
            (Read, _) => self.backlog(scope).reading ^= true,
            (Edit | EditOutside, _) => {
                let asked = Asked::Editing { outside: action == EditOutside };
                self.ask(&GetSpec { spec_id: Some(spec_id) }, Purpose::Backlog(asked));
            }
            (Delete, _) => self.confirm_first(forms::delete(&row)),
            (After, _) => self.open_form(forms::after(&row)),
            (Skip, Some(graph))
                if matches!(status, SpecStatus::Running | SpecStatus::Interrupted) =>
            {
                self.confirm_first(forms::abandon(&graph, &row))
            }
            (Skip, _) => self.set_status(spec_id, SpecStatus::Skipped),
            (Reopen, _) if status == SpecStatus::Completed => {
                self.confirm_first(forms::reopen(&row))
            }
            (Reopen, _) => self.set_status(spec_id, SpecStatus::Pending),
            (Retry, Some(graph)) => self.open_form(forms::retry(&graph, &row)),
            (Diff, Some(graph_id)) => self.visit(View::Diff(Subject::Spec { graph_id, spec_id })),
            (TakeOver, Some(graph_id)) => self.take_over(&graph_id, spec_id, None),
            _ => {}
        }
    }

    fn turn_to_list(&mut self, scope: &Scope, forward: bool) {
        let view = &*self.backlog(scope);
        let here = view
            .list()
            .and_then(|here| view.lists().iter().position(|list| list.queue.id == here.queue.id));
        let count = view.lists().len() + 1;
        let next = (here.map_or(0, |at| at + 1) + if forward { 1 } else { count - 1 }) % count;
        let next = next.checked_sub(1).map_or(Scope::All, |at| scope_of(&view.lists()[at]));
        self.show_list(next);
    }

    /// Escape still leads to where the pane came from.
    fn show_list(&mut self, scope: Scope) {
        let (view, here) = (View::Backlog(scope.clone()), self.state.focused_view().clone());
        if let Some(way) = self.state.ways_back.remove(&here) {
            self.state.ways_back.insert(view.clone(), way);
        }
        self.edit_and_follow(Edit::Show { pane: self.state.focus, view });
    }

    fn select(&mut self, scope: &Scope, place: usize) {
        let view = self.backlog(scope);
        view.cursor = place;
        if view.selected().is_none() && view.total() > 0 && self.state.connected {
            self.fetch_now(scope);
        }
    }

    pub(super) fn scroll_backlog(&mut self, scope: &Scope, lines: i64) {
        let overflow = self.state.extent(&View::Backlog(scope.clone())).overflow;
        let view = self.backlog(scope);
        if view.reading {
            view.page.scroll = moved(view.page.scroll, lines, overflow + 1);
        } else {
            let place = moved(view.cursor, lines, view.total());
            self.select(scope, place);
        }
    }

    pub(super) fn back_in_backlog(&mut self, scope: &Scope) -> bool {
        let view = self.backlog(scope);
        if std::mem::take(&mut view.reading) {
            return true;
        }
        let was_filtered = !view.filter.is_empty();
        self.line_in_backlog(scope, "", Typed::Cancelled);
        was_filtered
    }

    pub(super) fn click_in_backlog(&mut self, spot: Spot, clicks: u8) {
        let View::Backlog(scope) = self.state.focused_view().clone() else { return };
        match spot {
            Spot::Row(place) => {
                self.select(&scope, place);
                self.backlog(&scope).reading = clicks == 2;
            }
            Spot::Page => self.backlog(&scope).reading = true,
            Spot::List(other) if self.state.connected => self.show_list(other),
            Spot::List(_) => {}
        }
    }

    /// A filter starts at its first match, and clearing it keeps the spec that was found.
    pub(super) fn line_in_backlog(&mut self, scope: &Scope, text: &str, typed: Typed) {
        let (connected, view) = (self.state.connected, self.backlog(scope));
        let text = if typed == Typed::Cancelled { "" } else { text.trim() };
        if view.filter != text {
            view.goal = (!text.is_empty()).then_some(Goal::Current);
            (view.filter, view.reading) = (text.into(), false);
            view.refresh.hurry();
        }
        if typed != Typed::Changed && view.goal.is_some() && connected {
            self.fetch_now(scope);
        }
    }
}
