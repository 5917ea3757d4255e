//! When an action applies, and why not.

use canopy_protocol::graph::GraphStatus;
use canopy_protocol::layout::{Side, View};
use canopy_protocol::session::SessionKind;

use super::State;
use super::sidebar::Entry;
use crate::action::Action;
use crate::action::copy::CopyAction;

pub const AWAY: &str = "The daemon is away; try again when it is back.";

pub(super) fn unless(possible: bool, reason: &'static str) -> Option<&'static str> {
    (!possible).then_some(reason)
}

impl State {
    /// Whether the action is worth listing. Some mean nothing with only this machine's daemon.
    pub fn offers(&self, action: Action) -> bool {
        match action {
            Action::NextHost | Action::PreviousHost => self.host.among_others,
            Action::Repaste | Action::CancelUpload => self.host.remote,
            Action::Inbox | Action::Autonomy | Action::AuditLog => self.has_feature("inbox"),
            Action::Browser => self.has_feature("browser"),
            Action::Rag => self.has_feature("rag"),
            Action::Remote => self.has_feature("remote"),
            Action::Missions => self.has_feature("missions"),
            Action::Advisories => !self.advisories().is_empty(),
            _ => true,
        }
    }

    /// Why the action cannot run now.
    pub fn refusal(&self, action: Action) -> Option<&'static str> {
        use Action::*;
        let can_split = |side| {
            unless(self.can_split(side), "This pane is too small to split; open a new tab instead.")
        };
        match action {
            Palette | Hub | Filter => None,
            Detach | Suspend | Help | Back | Up | Down | FocusSidebar | ToggleSidebar => None,
            NextAttention => unless(!self.needing_attention().is_empty(), "Nothing needs you."),
            NextHost | PreviousHost => unless(
                self.host.among_others,
                "There is no other host; `canopy host add` saves one.",
            ),
            Advisories => None,
            Open if self.sidebar_cursor.is_some() || self.standing().can_be_revived() => None,
            InCopyMode(CopyAction::Cancel | CopyAction::Leave)
                if self.focused_terminal().is_some() =>
            {
                None
            }
            _ if !self.connected => Some(AWAY),
            Inbox | Autonomy | AuditLog => unless(
                self.has_feature("inbox"),
                "This daemon is too old to have an inbox; upgrade it.",
            ),
            Remote => unless(
                self.has_feature("remote"),
                "This daemon is too old to have Remote; upgrade it.",
            ),
            Rag => unless(
                self.has_feature("rag"),
                "This daemon is too old to search documents; upgrade it.",
            ),
            Browser => unless(
                self.has_feature("browser"),
                "This daemon is too old to have a browser; upgrade it.",
            ),
            Missions => unless(self.has_feature("missions"), super::missions::TOO_OLD),
            OpenRight | OpenBelow if self.view_to_put_beside().is_none() => {
                Some("Select another session or graph in the sidebar first.")
            }
            SplitRight | OpenRight => can_split(Side::Right),
            SplitBelow | OpenBelow => can_split(Side::Below),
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
            Repaste => {
                unless(self.uploads.last.is_some(), "No file has been dropped on this host.")
            }
            CancelUpload => unless(!self.uploads.queue.is_empty(), "Nothing is being uploaded."),
            Paste if self.last_selection.is_none() => Some("Nothing has been copied yet."),
            Paste if matches!(self.focused_view(), View::Thread(_)) => None,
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
            Threads => unless(!self.threads.list.is_empty(), "There is no earlier thread."),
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
                    session.offer.is_some()
                        || session.kind == SessionKind::Agent && session.exit_code.is_some()
                }),
                "Only an agent that has ended, or a command that is offered, can be resumed.",
            ),
            Review => unless(self.subject_at_hand().is_some(), "Go to a session or a graph first."),
            HandBack => unless(self.taken_over_at_hand().is_some(), "Nothing here is taken over."),
            NextGraph => unless(!self.graphs.is_empty(), "There is no graph yet; run a backlog."),
            Close if self.sidebar_cursor.is_some() => match self.selected_entry() {
                Some(Entry::View(View::Terminal(_))) => None,
                Some(Entry::View(View::Graph(id))) => unless(
                    self.graph(&id).is_some_and(|graph| graph.status != GraphStatus::Running),
                    "The graph is running; pause it before you dismiss it.",
                ),
                _ => Some("Select a session to end it, or a graph to dismiss it."),
            },
            _ if action.home().is_some_and(|home| Some(home) != self.context()) => {
                Some("That key belongs to another view.")
            }
            InGraph(action) => self.graph_refusal(action),
            InReader(action) => self.reader_refusal(action),
            InThread(action) => self.thread_refusal(action),
            InPanel(action) => self.panel_refusal(action),
            InBacklog(action) => self.backlog_refusal(action),
            InBackground(action) => self.background_refusal(action),
            InRoster(action) => self.roster_refusal(action),
            InMetrics(_) => self.metrics_refusal(),
            InMissions(action) => self.mission_refusal(action),
            InShelf(action) => self.shelf_refusal(action),
            InRag(action) => self.rag_refusal(action),
            InBrowser(action) => self.browser_refusal(action),
            InReplay(action) => self.replay_refusal(action),
            InRemote(action) => self.remote_refusal(action),
            InInbox(_) | Choice(_) => self.inbox_refusal(action),
            InReport(action) => self.report_refusal(action),
            InDiff(action) => self.diff_refusal(action),
            InGraphEditor(action) => self.graph_editor_refusal(action),
            _ => None,
        }
    }
}
