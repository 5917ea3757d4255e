//! When an action applies, and why not.

use canopy_protocol::graph::GraphStatus;
use canopy_protocol::layout::{Side, View};
use canopy_protocol::session::SessionKind;

use super::{State, geometry};
use crate::action::Action;

impl State {
    /// Why the action cannot run now.
    pub fn refusal(&self, action: Action) -> Option<&'static str> {
        use Action::*;
        let unless = |possible: bool, reason| (!possible).then_some(reason);
        let can_split = |side| {
            let pane = self.tile();
            let room = pane.is_some_and(|pane| geometry::can_split(pane.frame, side));
            unless(room, "This pane is too small to split; open a new tab instead.")
        };
        match action {
            Palette | Hub | Filter => None,
            Detach | Suspend | Help | Back | Up | Down | FocusSidebar | ToggleSidebar => None,
            _ if !self.connected => Some("The daemon is away; wait for it to come back."),
            SplitRight => can_split(Side::Right),
            SplitBelow => can_split(Side::Below),
            NextPane | LastPane | Zoom | SwapPrevious | SwapNext => {
                unless(self.tiles().len() > 1, "This is the tab's only pane; split it first.")
            }
            ResizeLeft | ResizeRight => {
                unless(self.border_to_move(Side::Right).is_some(), "No pane is beside this one.")
            }
            ResizeUp | ResizeDown => unless(
                self.border_to_move(Side::Below).is_some(),
                "No pane is above or below this one.",
            ),
            RenameSession => unless(self.session_at_hand().is_some(), "Go to a session first."),
            CopyMode | InCopyMode(_) => {
                unless(self.focused_terminal().is_some(), "Go to a session first.")
            }
            Paste if self.last_selection.is_none() => Some("Nothing has been copied yet."),
            Paste => unless(
                self.focused_session().is_some_and(|it| it.exit_code.is_none()),
                "Go to a running session first.",
            ),
            NextTab | PreviousTab | LastTab => {
                unless(self.layout.tabs.len() > 1, "There is no other tab.")
            }
            Tab(number) => {
                unless(usize::from(number) <= self.layout.tabs.len(), "There is no such tab.")
            }
            NextAttention => unless(!self.needing_attention().is_empty(), "Nothing needs you."),
            Compose => unless(
                !self.live_agents().is_empty() || !self.composer.text.is_empty(),
                "No agent is running; start one first.",
            ),
            CancelPrompts => unless(
                self.session_at_hand().is_some_and(|session| session.waiting_prompts > 0),
                "No prompt waits for this session.",
            ),
            ContinueAtReset => unless(
                self.session_at_hand().is_some_and(|session| session.limit.is_some()),
                "This session shows no usage limit.",
            ),
            Resume => unless(
                self.session_at_hand().is_some_and(|session| {
                    session.kind == SessionKind::Agent && session.exit_code.is_some()
                }),
                "Only an agent that has ended can be resumed.",
            ),
            NextGraph => unless(!self.graphs.is_empty(), "There is no graph yet; run a backlog."),
            Close if self.sidebar_cursor.is_some() => unless(
                matches!(self.sidebar_selection(), Some(View::Terminal(_))),
                "Select a session to end it.",
            ),
            Pause | Continue | Land | EarlierRun | LaterRun | Details => self.graph_refusal(action),
            _ => None,
        }
    }

    fn graph_refusal(&self, action: Action) -> Option<&'static str> {
        let Some((view, graph)) =
            self.focused_graph().and_then(|view| Some((view, view.graph.as_ref()?)))
        else {
            return Some("Open a graph first.");
        };
        let state = &graph.state;
        let running = state.status == GraphStatus::Running;
        match action {
            Action::Pause if !running => Some("The graph is not running."),
            Action::Continue if running => Some("The graph is running already."),
            Action::Continue if state.status == GraphStatus::Completed => {
                Some("The graph has finished.")
            }
            Action::Land if running => {
                Some("The graph is still running; pause it or let it finish.")
            }
            Action::Land if view.commits() == 0 || state.branch.is_none() => {
                Some("There is no commit to land.")
            }
            Action::Land if view.landed => Some("This run has been landed."),
            Action::EarlierRun if view.neighbour_run(-1).is_none() => {
                Some("This is the spec's first run.")
            }
            Action::LaterRun if view.neighbour_run(1).is_none() => Some("This is the latest run."),
            _ => None,
        }
    }
}
