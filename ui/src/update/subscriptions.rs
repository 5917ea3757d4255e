//! Keeps what the daemon pushes in step with what is on screen.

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
        self.follow_views(&shown.iter().map(|(view, _)| view.clone()).collect::<Vec<_>>());
        for (view, size) in shown {
            match view {
                View::Terminal(id) => self.attach(id, size),
                View::Empty => self.need_catalog(),
                _ => {}
            }
        }
        self.report_focus();
    }

    pub(super) fn need_catalog(&mut self) {
        if !std::mem::replace(&mut self.state.catalog_asked, true) {
            self.ask(&GetCatalog {}, Purpose::Catalog(None));
        }
    }

    fn leave_hidden(&mut self, is_shown: impl Fn(&View) -> bool) {
        let mut sessions = Vec::new();
        for (id, terminal) in &mut self.state.terminals {
            if !is_shown(&View::Terminal(id.clone())) && terminal.attached.take().is_some() {
                sessions.push(Detach { id: id.clone() });
            }
        }
        sessions.iter().for_each(|request| self.tell(request));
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
