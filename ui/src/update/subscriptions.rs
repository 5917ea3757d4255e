//! Keeps what the daemon pushes in step with what is on screen.

use canopy_protocol::graph::{UnwatchGraph, UnwatchRun, WatchGraph, WatchRun};
use canopy_protocol::input::Input;
use canopy_protocol::layout::View;
use canopy_protocol::session::{Attach, Detach, GetCatalog, StreamFormat, Viewport};
use ratatui::layout::Size;

use super::{Purpose, Step};
use crate::state::geometry::inside;

impl Step<'_> {
    pub(super) fn follow_view(&mut self) {
        let placements = self.state.placements();
        let rooms = placements.iter().map(|placed| (&placed.pane.view, inside(placed.frame)));
        let shown: Vec<_> = rooms
            .filter(|(view, room)| !(room.is_empty() && matches!(view, View::Terminal(_))))
            .map(|(view, room)| (view.clone(), room.as_size()))
            .collect();
        self.leave_hidden(|view| shown.iter().any(|(known, _)| known == view));
        for (view, size) in shown {
            match view {
                View::Terminal(id) => self.attach(id, size),
                View::Graph(id) => self.watch_graph(id),
                View::Empty if !self.state.catalog_asked => {
                    self.state.catalog_asked = true;
                    self.ask(&GetCatalog {}, Purpose::Catalog(None));
                }
                View::Empty => {}
            }
        }
        self.report_focus();
    }

    fn leave_hidden(&mut self, is_shown: impl Fn(&View) -> bool) {
        let mut sessions = Vec::new();
        for (id, terminal) in &mut self.state.terminals {
            if !is_shown(&View::Terminal(id.clone())) && terminal.attached.take().is_some() {
                sessions.push(Detach { id: id.clone() });
            }
        }
        let (mut graphs, mut runs) = (Vec::new(), Vec::new());
        for (id, view) in &mut self.state.graph_views {
            if !is_shown(&View::Graph(id.clone())) && std::mem::take(&mut view.watched) {
                graphs.push(UnwatchGraph { id: id.clone() });
                runs.extend(view.watched_run.take().map(|run_id| UnwatchRun { run_id }));
            }
        }
        sessions.iter().for_each(|request| self.tell(request));
        graphs.iter().for_each(|request| self.tell(request));
        runs.iter().for_each(|request| self.tell(request));
    }

    fn attach(&mut self, id: String, size: Size) {
        // Its pane outlives a removed session by one event.
        if self.state.session(&id).is_none() || self.state.runs_inside(&id) {
            return;
        }
        let terminal = self.state.terminals.entry(id.clone()).or_default();
        let before = terminal.attached.replace(size);
        terminal.current &= before.is_some();
        if before != Some(size) {
            self.tell(&Viewport { id: id.clone(), cols: size.width, rows: size.height });
        }
        if before.is_none() {
            self.tell(&Attach { id: id.clone(), format: StreamFormat::Rows });
        }
        self.supply(&id);
    }

    fn watch_graph(&mut self, id: String) {
        let view = self.state.graph_views.entry(id.clone()).or_default();
        let was_watched = std::mem::replace(&mut view.watched, true);
        let wanted = view.shown_run().map(|run| run.id.clone());
        if wanted != view.watched_run {
            let old = std::mem::replace(&mut view.watched_run, wanted.clone());
            (view.transcript, view.scroll) = Default::default();
            old.into_iter().for_each(|run_id| self.tell(&UnwatchRun { run_id }));
            wanted.into_iter().for_each(|run_id| self.tell(&WatchRun { run_id }));
        }
        if !was_watched {
            self.ask(&WatchGraph { id: id.clone() }, Purpose::Graph(id));
        }
    }

    /// Programs that ask are told when they gain and lose the keys.
    pub(super) fn report_focus(&mut self) {
        let now = self.state.typing_into().filter(|_| self.state.window_focused).map(str::to_owned);
        let before = std::mem::replace(&mut self.state.told_focus, now.clone());
        if before == now {
            return;
        }
        for (id, focused) in [(before, false), (now, true)] {
            let session = id.and_then(|id| self.state.session(&id));
            if let Some(session) = session.filter(|session| session.exit_code.is_none()) {
                self.forward(session.id.clone(), Input::Focus(focused));
            }
        }
    }
}
