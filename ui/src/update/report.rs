//! Keys, clicks and replies in a graph's report.

use canopy_protocol::graph::{GraphReport, ReportOnGraph};
use canopy_protocol::layout::{Edit, View};
use canopy_protocol::review::Subject;
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::report::ReportAction;
use crate::state::graph::forms;
use crate::state::report::{ReportView, Row, Spot, title_of};

/// The report of the graph with this id.
#[derive(Debug, Clone, PartialEq)]
pub struct Asked(String);

impl Step<'_> {
    fn report_view(&mut self, id: &str) -> &mut ReportView {
        self.state.report_views.entry(id.into()).or_default()
    }

    pub(super) fn perform_in_report(&mut self, id: &str, action: ReportAction) {
        let view = self.report_view(id);
        let spec = view.selected().and_then(Row::spec).map(|it| (it.id.clone(), title_of(it)));
        match (action, spec) {
            (ReportAction::First, _) => view.cursor = 0,
            (ReportAction::Last, _) => view.cursor = view.rows().len().saturating_sub(1),
            (ReportAction::DiffAll, _) => self.visit(View::Diff(Subject::Sandbox(id.into()))),
            (ReportAction::Land, _) => self.ask_before_landing(id),
            (_, None) => {}
            (ReportAction::Runs, Some((spec, _))) => {
                self.select_spec(id, spec);
                self.show_graph(id);
            }
            (ReportAction::Diff, Some((spec_id, _))) => {
                self.visit(View::Diff(Subject::Spec { graph_id: id.into(), spec_id }))
            }
            (ReportAction::Screenshots, Some(_)) => {
                let taken =
                    view.selected().and_then(Row::spec).map_or(&[][..], |it| &it.screenshots);
                let selected = taken.last().map(|it| it.file_id.clone());
                (self.state.shelf.selected, self.state.shelf.filter) = (selected, String::new());
                self.visit(View::Shelf);
            }
            (ReportAction::Retry, Some((spec, title))) => {
                self.open_form(forms::retry(id, &spec, &title, None))
            }
            (ReportAction::TakeOver, Some((spec, _))) => self.take_over(id, spec, None),
        }
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_report(&mut self, id: &str, lines: i64) {
        let view = self.report_view(id);
        view.cursor = moved(view.cursor, lines, view.rows().len());
    }

    /// A report leads back to its graph, even in a client that did not come from there.
    pub(super) fn back_in_report(&mut self, id: &str) -> bool {
        if self.state.connected {
            self.show_graph(id);
        }
        true
    }

    /// Asks for the reports on screen, those that a finished graph shows included.
    pub(super) fn follow_report(&mut self, shown: &[String]) {
        let graphs = self
            .state
            .graph_views
            .iter()
            .filter(|(_, it)| it.watched && (it.is_summed_up() || it.rests_on_a_branch()));
        let wanted: Vec<_> = graphs.map(|(id, _)| id).chain(shown).cloned().collect();
        self.state.report_views.values_mut().for_each(|view| view.refresh.due = None);
        let now = self.state.now;
        for id in wanted {
            let view = self.report_view(&id);
            if view.refresh.begin(now) {
                let is_first = view.report.is_none();
                self.effects.extend(is_first.then_some(Effect::ReadTimeZone));
                self.ask(&ReportOnGraph { graph_id: id.clone() }, Purpose::Report(Asked(id)));
            }
        }
    }

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(super) fn outdate_report(&mut self) {
        for view in self.state.report_views.values_mut() {
            view.refresh = Default::default();
        }
    }

    pub(super) fn report_pushed(&mut self, event: &Event) {
        for (id, view) in &mut self.state.report_views {
            let is_changed = matches!(event, Event::GraphChanged { item } if item.id == *id);
            let is_shelved = matches!(event, Event::ShelfAdded { item } if item.run_id.is_some());
            if is_changed
                || is_shelved
                || matches!(
                    event,
                    Event::BacklogChanged | Event::SandboxesChanged | Event::ShelfRemoved { .. }
                )
            {
                view.refresh.outdate();
                self.state.dirty = true;
            }
        }
    }

    pub(super) fn report_replied(&mut self, Asked(id): Asked, reply: Reply) -> Result<(), Error> {
        let now = self.state.now;
        let view = self.report_view(&id);
        view.refresh.answered(now);
        match reply.and_then(read) {
            Ok(GraphReport { report, .. }) => view.put(report),
            Err(error) => (view.report, view.error) = (None, Some(error.message)),
        }
        let fate = view.report.as_ref().and_then(|report| report.fate.clone());
        self.graph_view(&id).fate = fate;
        Ok(())
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_report(&mut self, Spot(row): Spot, clicks: u8) {
        let View::Report(id) = self.state.focused_view().clone() else { return };
        self.report_view(&id).cursor = row;
        if clicks == 2 {
            self.perform(Action::InReport(ReportAction::Runs));
        }
    }

    fn show_graph(&mut self, id: &str) {
        self.edit_and_follow(Edit::Show { pane: self.state.focus, view: View::Graph(id.into()) });
    }
}
