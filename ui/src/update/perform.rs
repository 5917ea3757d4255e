//! What each action does.

use canopy_protocol::editing::ListTemplates;
use canopy_protocol::layout::{Edit, EditLayout, Side, View, WHOLE_SHARE};
use canopy_protocol::run::RunDemo;
use canopy_protocol::session::{GetCatalog, Kill, Spawn};

use super::{Effect, Exit, Purpose, Step};
use crate::action::Action;
use crate::keymap::Context;
use crate::state::START_CHOICES;
use crate::state::State;
use crate::state::dialog::{Confirm, Dialog, Intent};
use crate::state::geometry::{divide, inside};
use crate::state::hub::HubTab;
use crate::state::inbox::Page;
use crate::state::launch::Launch;
use crate::state::sidebar::Entry;
use crate::theme::Role;

impl Step<'_> {
    pub(super) fn perform(&mut self, action: Action) {
        self.state.dirty = true;
        if self.follows_cursor(action) {
            return;
        }
        if let Some(reason) = self.state.refusal(action) {
            return self.state.announce(Role::Attention, reason);
        }
        let (tab, tabs) = (self.state.tab_index(), self.state.layout.tabs.len());
        match action {
            Action::NewAgent => self.ask(&GetCatalog {}, Purpose::Catalog(Some(Launch::Session))),
            Action::RunBacklog => self.ask(&ListTemplates {}, Purpose::Templates),
            Action::NewGraph => self.new_graph(),
            Action::NewShell => self.shell(None),
            Action::SplitRight => self.shell(Some(Side::Right)),
            Action::SplitBelow => self.shell(Some(Side::Below)),
            Action::OpenRight => self.put_beside(Side::Right),
            Action::OpenBelow => self.put_beside(Side::Below),
            Action::Demo => {
                self.state.notify(Role::Muted, "Making a scratch repository for the demo…");
                self.ask(&RunDemo {}, Purpose::Run);
            }
            Action::FocusLeft => self.focus_towards(-1, 0),
            Action::FocusRight => self.focus_towards(1, 0),
            Action::FocusUp => self.focus_towards(0, -1),
            Action::FocusDown => self.focus_towards(0, 1),
            Action::NextPane => self.focus(self.pane_in_turn(1)),
            Action::LastPane => self.go_back(true),
            Action::LastTab => self.go_back(false),
            Action::Zoom => self.toggle_zoom(),
            Action::ResizeLeft => self.move_border(Side::Right, -2),
            Action::ResizeRight => self.move_border(Side::Right, 2),
            Action::ResizeUp => self.move_border(Side::Below, -1),
            Action::ResizeDown => self.move_border(Side::Below, 1),
            Action::SwapPrevious => self.swap(-1),
            Action::SwapNext => self.swap(1),
            Action::RenameTab => self.ask_tab_name(),
            Action::RenameSession => self.ask_session_name(),
            Action::CopyMode => self.enter_copy_mode(),
            Action::InCopyMode(action) => self.in_copy_mode(action),
            Action::Paste => self.paste_selection(),
            Action::SearchAll => self.state.dialogs.push(Dialog::Search(Default::default())),
            Action::Close => self.close(),
            Action::Hide => self.close_pane(),
            Action::NextTab => self.go_to_tab((tab + 1) % tabs),
            Action::PreviousTab => self.go_to_tab((tab + tabs - 1) % tabs),
            Action::Tab(number) => self.go_to_tab(usize::from(number) - 1),
            Action::NextAttention => self.open_next(self.state.needing_attention()),
            Action::Inbox => self.open_inbox(Page::Items),
            Action::Autonomy => self.open_inbox(Page::Dial),
            Action::AuditLog => self.open_inbox(Page::Log),
            Action::Choice(_) => self.answer_selected(action),
            Action::NextHost => self.turn_hosts(true),
            Action::PreviousHost => self.turn_hosts(false),
            Action::Repaste => self.repaste(),
            Action::CancelUpload => self.cancel_uploads(),
            Action::Advisories => self.open_advisories(),
            Action::NextGraph => self.open_next(self.state.graph_entries()),
            Action::FocusSidebar if self.state.sidebar_cursor.is_none() => self.enter_sidebar(),
            Action::FocusSidebar => self.state.sidebar_cursor = None,
            Action::ToggleSidebar => self.toggle_sidebar(),
            Action::Detach => self.effects.push(Effect::Exit(Exit::Detached)),
            Action::Suspend => {
                // Nobody looks until `fg`, which is when the effects after this one are carried out.
                self.follow_metrics(false);
                self.effects.push(Effect::Suspend);
            }
            Action::Help => self.open_hub(HubTab::Keys),
            Action::Hub => self.open_hub(HubTab::Settings),
            Action::Palette => self.open_palette(),
            Action::Filter => self.filter_sidebar(),
            Action::AskCanopy => self.ask_canopy(),
            Action::Threads => self.pick_a_thread(),
            Action::Compose => self.open_composer(),
            Action::CancelPrompts => {
                self.confirm_cancelling(self.chosen_id().into_iter().collect())
            }
            Action::ContinueAtReset => self.continue_at_reset(),
            Action::Resume => self.resume_chosen(),
            Action::HandBack => self.ask_how_to_hand_back(),
            Action::Open => self.open_selection(),
            Action::Back => self.back(),
            Action::Up => self.move_by(-1),
            Action::Down => self.move_by(1),
            Action::PageUp => self.move_by(-self.page()),
            Action::PageDown => self.move_by(self.page()),
            Action::Backlog => self.open_backlog(),
            Action::Review => self.open_diff(),
            Action::Sandboxes => self.pick_a_sandbox(),
            Action::Background => self.open(View::Background),
            Action::Roster => self.open(View::Roster),
            Action::Metrics => self.open(View::Metrics),
            Action::Missions => self.open(View::Missions),
            Action::Shelf => self.open_shelf(),
            Action::Rag => self.open(View::Rag),
            Action::Browser => self.open(View::Browser),
            Action::Remote => self.open(View::Remote),
            Action::InGraph(_)
            | Action::InReader(_)
            | Action::InThread(_)
            | Action::InPanel(_)
            | Action::InBacklog(_)
            | Action::InBackground(_)
            | Action::InRoster(_)
            | Action::InMetrics(_)
            | Action::InMissions(_)
            | Action::InShelf(_)
            | Action::InRag(_)
            | Action::InBrowser(_)
            | Action::InReplay(_)
            | Action::InRemote(_)
            | Action::InInbox(_)
            | Action::InReport(_)
            | Action::InDiff(_)
            | Action::InGraphEditor(_) => self.perform_in_view(action),
        }
    }

    fn shell(&mut self, side: Option<Side>) {
        let beside = self.state.focused_session().map(|session| session.id.clone());
        let workdir = self.state.workdir().to_owned();
        self.spawn(Spawn { workdir, beside, ..Spawn::default() }, side);
    }

    /// Starts the program at the size that its pane will have, so that it draws only once.
    pub(super) fn spawn(&mut self, spawn: Spawn, side: Option<Side>) {
        let room = inside(match (self.state.tile(), side) {
            (Some(placed), Some(side)) => divide(placed.frame, side, WHOLE_SHARE / 2).1,
            (Some(placed), None) if placed.pane.view == View::Empty => placed.frame,
            _ => self.state.regions().panes,
        });
        let (cols, rows) = (!room.is_empty()).then_some((room.width, room.height)).unzip();
        self.ask(&Spawn { cols, rows, ..spawn }, Purpose::Spawn(side));
    }

    fn go_back(&mut self, within_tab: bool) {
        let State { visited, layout, focus, .. } = &*self.state;
        let (here, mut earlier) = (layout.tab_of(*focus), visited.iter().rev().copied());
        let fits = |pane| layout.tab_of(pane).is_some_and(|tab| (Some(tab) == here) == within_tab);
        if let Some(pane) = earlier.find(|&pane| pane != *focus && fits(pane)) {
            self.focus(pane);
        }
    }

    fn focus_towards(&mut self, dx: i32, dy: i32) {
        match self.state.pane_towards(dx, dy) {
            _ if self.state.sidebar_cursor.is_some() && dx > 0 => self.state.sidebar_cursor = None,
            Some(pane) => self.focus(pane),
            None if dx < 0 && self.state.regions().docked => self.enter_sidebar(),
            None => {}
        }
    }

    fn go_to_tab(&mut self, tab: usize) {
        if let Some(pane) = self.state.front_pane(tab) {
            self.focus(pane);
        }
    }

    fn open_next(&mut self, mut entries: Vec<Entry>) {
        // A session that was taken over may be listed twice, as itself and as its spec.
        let here = entries.iter().rposition(|entry| self.state.is_at(entry));
        entries.rotate_left(here.map_or(0, |here| here + 1));
        entries.into_iter().take(1).for_each(|next| self.open_entry(next));
    }

    fn close(&mut self) {
        if let Some(View::Graph(id)) = self.state.sidebar_selection() {
            return self.confirm_dismissing(id);
        }
        let view =
            self.state.sidebar_selection().unwrap_or_else(|| self.state.focused_view().clone());
        let session = if let View::Terminal(id) = &view { self.state.session(id) } else { None };
        match session {
            // Closing its pane too would hand the next keys to whatever is beside it.
            None if view == *self.state.focused_view()
                && self.state.ways_back.contains_key(&view) =>
            {
                self.retrace()
            }
            None => self.close_pane(),
            // Enter closes an ended session, and here it may have been meant to run the command.
            Some(session) if session.exit_code.is_some() && session.offer.is_some() => {
                self.state.dialogs.push(Dialog::Confirm(Confirm {
                    title: format!("Close {}?", session.name),
                    consequence: "Its restored text and its offered command are lost.".into(),
                    verb: "close",
                    intent: Intent::Kill { session: session.id.clone() },
                }))
            }
            Some(session) if session.exit_code.is_some() => {
                self.tell(&Kill { id: session.id.clone() })
            }
            Some(session) => self.state.dialogs.push(Dialog::Confirm(Confirm {
                title: format!("End {}?", session.name),
                consequence: format!(
                    "This stops {} and everything that it started. Its screen and scrollback are \
                     lost; its files in {} stay.",
                    session.cli,
                    self.state.short_path(&session.workdir),
                ),
                verb: "end",
                intent: Intent::Kill { session: session.id.clone() },
            })),
        }
    }

    fn close_pane(&mut self) {
        self.tell(&EditLayout { edit: Edit::Close { pane: self.state.focus } });
    }

    fn enter_sidebar(&mut self) {
        let entries = self.state.sidebar_entries();
        let here = entries.iter().rposition(|entry| self.state.is_at(entry));
        let host = || entries.iter().position(|entry| *entry == Entry::Host(self.state.host.id));
        self.state.sidebar_cursor = Some(here.or_else(host).unwrap_or_default());
    }

    /// Where the sidebar has no room of its own, it opens over the panes.
    fn toggle_sidebar(&mut self) {
        let shown = self.state.sidebar_cursor.take().is_some() || self.state.regions().docked;
        self.state.sidebar_hidden =
            self.state.regions().docked || shown && self.state.sidebar_hidden;
        if !shown && !self.state.regions().docked {
            self.enter_sidebar();
        }
    }

    fn open_selection(&mut self) {
        match (self.state.selected_entry(), self.state.context()) {
            (Some(entry), _) => self.open_entry(entry),
            (None, _) if !self.state.connected => self.revive(),
            (None, Some(Context::Start)) => self.perform(START_CHOICES[self.state.start_cursor]),
            (None, _) => self.state.sidebar_cursor = None,
        }
    }

    fn back(&mut self) {
        if self.state.sidebar_cursor.take().is_none() && !self.back_in_view() {
            self.retrace();
        }
    }

    pub(super) fn page(&self) -> i64 {
        let height =
            self.state.placed(self.state.focus).map_or(0, |placed| inside(placed.frame).height);
        let share = match self.state.context() {
            Some(Context::Graph) => 4,
            Some(Context::Reader | Context::Report | Context::Thread) => 2,
            // No line of an item may be skipped.
            Some(Context::Inbox) if self.state.measures.inbox_rows > 0 => {
                return i64::from(self.state.measures.inbox_rows - 1).max(1);
            }
            _ => 1,
        };
        i64::from(height.saturating_sub(1) / share).max(1)
    }

    fn move_by(&mut self, lines: i64) {
        match self.state.context() {
            Some(Context::Sidebar) => self.move_in_sidebar(lines),
            Some(Context::Copy) => self.move_copy_cursor(lines),
            _ => self.scroll(&self.state.focused_view().clone(), lines),
        }
    }

    pub(super) fn move_on_start(&mut self, lines: i64) {
        let cursor = &mut self.state.start_cursor;
        *cursor = moved(*cursor, lines.signum(), START_CHOICES.len());
    }

    pub(super) fn scroll_terminal(&mut self, id: &str, lines: i64) {
        if let Some(terminal) = self.state.terminals.get_mut(id).filter(|_| self.state.connected) {
            terminal.scroll(lines);
            self.supply(id);
        }
    }
}

/// A place among `count`, moved and kept among them.
pub(super) fn moved(place: usize, by: i64, count: usize) -> usize {
    let last = count.saturating_sub(1);
    place.min(last).saturating_add_signed(by as isize).min(last)
}
