//! What has the focus, and so where keys go.

use canopy_protocol::layout::{PaneId, Tab, View};
use canopy_protocol::session::Session;

use super::State;
use super::graph::GraphView;
use super::terminal::TerminalView;
use crate::keymap::Context;

impl State {
    pub fn tab_index(&self) -> usize {
        self.layout.tab_of(self.focus).unwrap_or_default()
    }

    /// The pane that a tab opens on: the one that this client was in last.
    pub fn front_pane(&self, tab: usize) -> Option<PaneId> {
        let Tab { root, zoomed, .. } = self.layout.tabs.get(tab)?;
        let mut recent =
            [&self.focus].into_iter().chain(zoomed).chain(self.visited.iter().rev()).copied();
        recent.find(|&pane| root.holds(pane)).or_else(|| root.panes().next().map(|pane| pane.id))
    }

    pub fn focused_view(&self) -> &View {
        self.layout.pane(self.focus).map_or(&View::Empty, |pane| &pane.view)
    }

    pub fn focused_session(&self) -> Option<&Session> {
        let View::Terminal(id) = self.focused_view() else { return None };
        self.session(id)
    }

    /// The session that had the focus last.
    pub fn last_visited_session(&self) -> Option<&Session> {
        let mut panes = self.visited.iter().rev().filter_map(|pane| self.layout.pane(*pane));
        panes.find_map(|pane| match &pane.view {
            View::Terminal(id) => self.session(id),
            _ => None,
        })
    }

    /// The session that is selected in the sidebar, or else the focused one.
    pub fn session_at_hand(&self) -> Option<&Session> {
        match self.sidebar_selection() {
            Some(View::Terminal(id)) => self.session(&id),
            Some(_) => None,
            None => self.focused_session(),
        }
    }

    pub fn focused_terminal(&self) -> Option<&TerminalView> {
        let View::Terminal(id) = self.focused_view() else { return None };
        self.terminals.get(id)
    }

    pub fn focused_graph(&self) -> Option<&GraphView> {
        let View::Graph(id) = self.focused_view() else { return None };
        self.graph_views.get(id)
    }

    /// Whose keys apply. In a live terminal, nobody's.
    pub fn context(&self) -> Option<Context> {
        match self.focused_view() {
            _ if self.sidebar_cursor.is_some() => Some(Context::Sidebar),
            View::Empty => Some(Context::Start),
            _ if self.focused_graph().is_some_and(|it| it.reader.is_some()) => {
                Some(Context::Reader)
            }
            View::Graph(_) => Some(Context::Graph),
            View::Thread(_) => Some(Context::Thread),
            View::Panel(_) => Some(Context::Panel),
            View::Backlog(_) => Some(Context::Backlog),
            View::Background => Some(Context::Background),
            View::Roster => Some(Context::Roster),
            View::Metrics => Some(Context::Metrics),
            View::Missions => Some(Context::Missions),
            View::Shelf => Some(Context::Shelf),
            View::Rag => Some(Context::Rag),
            View::Browser => Some(self.browser.context()),
            View::Remote => Some(Context::Remote),
            View::Inbox => Some(Context::Inbox),
            View::Report(_) => Some(Context::Report),
            View::Diff(_) => Some(Context::Diff),
            View::GraphEditor(_) => Some(Context::GraphEditor),
            _ if self.focused_terminal().is_some_and(TerminalView::in_copy_mode) => {
                Some(Context::Copy)
            }
            View::Terminal(id)
                if self.terminals.get(id).is_some_and(TerminalView::is_scrolled_back) =>
            {
                Some(Context::Scrollback)
            }
            View::Terminal(id) => self.session(id)?.exit_code.map(|_| Context::Ended),
        }
    }

    /// The running session that typing reaches.
    pub fn typing_into(&self) -> Option<&str> {
        self.typing_for().filter(|_| self.connected)
    }

    /// The same, even while the daemon is away.
    pub fn typing_for(&self) -> Option<&str> {
        let covered = self.sidebar_cursor.is_some() || !self.dialogs.is_empty();
        let session = self.focused_session().filter(|_| !covered && !self.host.hidden)?;
        (session.exit_code.is_none() && !self.runs_inside(&session.id)).then_some(&session.id)
    }

    /// The folder that new work starts in.
    pub fn workdir(&self) -> &str {
        self.focused_session().map_or(&self.options.workdir, |session| &session.workdir)
    }
}
