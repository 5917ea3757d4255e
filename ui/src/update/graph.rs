//! Keys, clicks and replies in the graph view.

use canopy_protocol::graph::{
    Control, ControlGraph, UnwatchGraph, UnwatchRun, WatchGraph, WatchRun,
};
use canopy_protocol::layout::View;
use canopy_protocol::run::{Land, Landed};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Purpose, Reply, Step};
use crate::action::graph::GraphAction;
use crate::state::dialog::{self, Confirm, Dialog, Page, Typed};
use crate::state::form::Answers;
use crate::state::graph::{GraphView, Intent, Spot};
use crate::text::counted;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Watch(String),
    Land(String),
}

impl Step<'_> {
    fn graph_view(&mut self, id: &str) -> &mut GraphView {
        self.state.graph_views.entry(id.into()).or_default()
    }

    pub(super) fn perform_in_graph(&mut self, id: &str, action: GraphAction) {
        match action {
            GraphAction::Pause => {
                self.control(id, Control::Pause, "Pausing once the running node ends.")
            }
            GraphAction::Continue => self.control(id, Control::Continue, "Going on."),
            GraphAction::Land => self.confirm_landing(),
            GraphAction::EarlierRun => self.pick_run(id, -1),
            GraphAction::LaterRun => self.pick_run(id, 1),
            GraphAction::Details => {
                self.state.dialogs.push(Dialog::Page { page: Page::Details(id.into()), scroll: 0 })
            }
        }
    }

    pub(super) fn scroll_graph(&mut self, id: &str, lines: i64) {
        let overflow = self.state.measures.output_overflow.get(id).copied().unwrap_or_default();
        let view = self.graph_view(id);
        view.scroll = moved(view.scroll, -lines, overflow + 1);
    }

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(super) fn back_in_graph(&mut self, id: &str) -> bool {
        let view = self.graph_view(id);
        view.picked_run.take().is_some() | (std::mem::take(&mut view.scroll) > 0)
    }

    /// Watches the graphs on screen, and no others.
    pub(super) fn follow_graph(&mut self, shown: &[String]) {
        let (mut graphs, mut runs) = (Vec::new(), Vec::new());
        for (id, view) in &mut self.state.graph_views {
            if !shown.contains(id) && std::mem::take(&mut view.watched) {
                graphs.push(UnwatchGraph { id: id.clone() });
                runs.extend(view.watched_run.take().map(|run_id| UnwatchRun { run_id }));
            }
        }
        graphs.iter().for_each(|request| self.tell(request));
        runs.iter().for_each(|request| self.tell(request));
        shown.iter().for_each(|id| self.watch_graph(id));
    }

    fn watch_graph(&mut self, id: &str) {
        let view = self.graph_view(id);
        let was_watched = std::mem::replace(&mut view.watched, true);
        let wanted = view.shown_run().map(|run| run.id.clone());
        if wanted != view.watched_run {
            let old = std::mem::replace(&mut view.watched_run, wanted.clone());
            (view.transcript, view.scroll) = Default::default();
            old.into_iter().for_each(|run_id| self.tell(&UnwatchRun { run_id }));
            wanted.into_iter().for_each(|run_id| self.tell(&WatchRun { run_id }));
        }
        if !was_watched {
            self.ask(&WatchGraph { id: id.into() }, Purpose::Graph(Asked::Watch(id.into())));
        }
    }

    /// The daemon went away, and its watches with it.
    pub(super) fn outdate_graph(&mut self) {
        for view in self.state.graph_views.values_mut() {
            (view.watched, view.watched_run) = (false, None);
        }
    }

    pub(super) fn graph_pushed(&mut self, event: Event) {
        match event {
            Event::GraphState { id, state } => {
                if let Some(graph) =
                    self.state.graph_views.get_mut(&id).and_then(|view| view.graph.as_mut())
                {
                    (graph.state, self.state.dirty) = (state, true);
                }
            }
            Event::GraphEdited { id } => {
                // Watching it again brings its document.
                self.state.graph_views.entry(id).and_modify(|view| view.watched = false);
            }
            Event::RunOutput { run_id, entries } => {
                let mut views = self.state.graph_views.values_mut();
                if let Some(view) = views.find(|view| view.watched_run.as_ref() == Some(&run_id)) {
                    let added = view.transcript.extend(entries);
                    view.scroll += if view.scroll > 0 { added } else { 0 };
                    self.state.dirty = true;
                }
            }
            _ => {}
        }
    }

    pub(super) fn graph_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        match asked {
            Asked::Watch(id) => {
                let view = self.graph_view(&id);
                match reply.and_then(read) {
                    Ok(graph) => (view.graph, view.error) = (Some(graph), None),
                    Err(error) => view.error = Some(error.message),
                }
            }
            Asked::Land(id) => {
                let Landed { branch, into, commits, .. } = read(reply?)?;
                self.graph_view(&id).landed = true;
                let commits = counted(commits as usize, "commit");
                self.state
                    .announce(Role::Done, format!("Landed {commits} from {branch} on {into}."));
            }
        }
        Ok(())
    }

    /// A form was submitted, or a confirmation given.
    pub(super) fn carry_out_in_graph(&mut self, intent: Intent, _: &Answers) -> Result<(), String> {
        match intent {
            Intent::Land { graph } => {
                self.state.notify(Role::Muted, "Landing…");
                self.ask(&Land { graph: graph.clone() }, Purpose::Graph(Asked::Land(graph)));
            }
        }
        Ok(())
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_graph(&mut self, spot: Spot, _clicks: u8) {
        let View::Graph(id) = self.state.focused_view().clone() else { return };
        match spot {
            Spot::Run(run) => self.graph_view(&id).pick(run),
        }
    }

    /// What `read_line` took.
    pub(super) fn line_in_graph(&mut self, _id: &str, _text: &str, _typed: Typed) {}

    fn control(&mut self, id: &str, action: Control, announcement: &str) {
        let request = ControlGraph { id: id.into(), action, ..ControlGraph::default() };
        self.ask(&request, Purpose::Announce(announcement.into()));
    }

    fn pick_run(&mut self, id: &str, step: isize) {
        let view = self.graph_view(id);
        if let Some(run) = view.neighbour_run(step) {
            view.pick(run.id.clone());
        }
    }

    fn confirm_landing(&mut self) {
        let Some(view) = self.state.focused_graph() else { return };
        let Some(graph) = &view.graph else { return };
        let place = self.state.graph(&graph.id).map(|graph| self.state.short_path(&graph.workdir));
        self.state.dialogs.push(Dialog::Confirm(Confirm {
            title: format!("Land {}?", graph.document.name),
            consequence: format!(
                "This merges {} from {} into the branch that is checked out in {}. Nothing is pushed.",
                counted(view.commits(), "commit"),
                graph.state.branch.as_deref().unwrap_or_default(),
                place.as_deref().unwrap_or("its repository"),
            ),
            verb: "land", intent: dialog::Intent::Graph(Intent::Land { graph: graph.id.clone() }),
        }));
    }
}
