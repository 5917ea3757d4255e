//! All that the interface knows. Nothing here does I/O.

pub mod aside;
pub mod attention;
mod availability;
pub mod background;
pub mod backlog;
pub mod browser;
pub mod composer;
pub mod dialog;
pub mod diff;
pub mod editor;
pub mod form;
pub mod geometry;
pub mod graph;
pub mod graph_editor;
pub mod host;
pub mod hub;
pub mod inbox;
pub mod laid;
pub mod launch;
pub mod menu;
pub mod metrics;
pub mod missions;
pub mod models;
pub mod palette;
pub mod panel;
pub mod pointer;
pub mod rag;
pub mod refresh;
pub mod remote;
pub mod rename;
pub mod report;
pub mod roster;
pub mod scrollback;
pub mod search;
pub mod settings;
pub mod shelf;
pub mod sidebar;
pub mod terminal;
pub mod thread;
pub mod transcript;
pub mod upload;
pub mod visit;

use std::collections::BTreeMap;

use canopy_protocol::backlog::Scope;
use canopy_protocol::editing::Template;
use canopy_protocol::graph::GraphSummary;
use canopy_protocol::input::Input;
use canopy_protocol::layout::{Layout, PaneId, Tab, View};
use canopy_protocol::review::Subject;
use canopy_protocol::session::{Catalog, Session};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::{Rect, Size};

use crate::action::Action;
use crate::appearance::Names;
use crate::keymap::{Context, Keymap};
use crate::notification::Notifier;
use crate::picture::{Preference, Support};
use crate::theme::{Role, Theme};
use dialog::Dialog;
use graph::GraphView;
use pointer::Pointer;
use terminal::TerminalView;

pub const NEWS_LASTS: SignedDuration = SignedDuration::from_secs(5);

/// The ways on that an empty pane offers.
pub const START_CHOICES: [Action; 6] = [
    Action::NewAgent,
    Action::NewShell,
    Action::RunBacklog,
    Action::NewGraph,
    Action::AskCanopy,
    Action::Demo,
];

/// What the interface opens on.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Start {
    #[default]
    AsLeft,
    /// By its whole id.
    Session(String),
    /// By its whole id, with what the person should know of a run that has just started.
    Graph { id: String, notes: Vec<String> },
}

#[derive(Debug, Clone)]
pub struct Options {
    pub start: Start,
    pub theme: Theme,
    pub keymap: Keymap,
    /// As the settings give them.
    pub names: Names,
    pub notifications: bool,
    pub notifier: Notifier,
    pub mouse: bool,
    /// Lines for each notch of the wheel.
    pub scroll_step: u16,
    pub mission_toasts: bool,
    pub graphics: Preference,
    /// Where new work starts when no session suggests a folder.
    pub workdir: String,
    /// The user's home folder, which paths show as `~`.
    pub home: Option<String>,
    /// The process that leads this terminal, which is a session's when Canopy runs inside one.
    pub terminal_leader: Option<u32>,
    /// Shown until the first key.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prefix {
    Idle,
    /// The box of keys opens at this time.
    Pressed(Timestamp),
    Explained,
}

/// A message in place of the hints, until the next key.
#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub role: Role,
    pub text: String,
    /// Mere news goes away by itself.
    pub until: Option<Timestamp>,
    /// Keys leave it until then, so that someone who is typing gets to read it.
    pub firm_until: Option<Timestamp>,
}

impl Notice {
    fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), until: None, firm_until: None }
    }
}

/// What a click can hit, besides a pane.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Pane(PaneId),
    Title(PaneId),
    /// A place among the hits of a search.
    Hit(usize),
    Action(Action),
    Entry(sidebar::Entry),
    InGraph(graph::Spot),
    InThread(thread::Spot),
    InPanel(panel::Spot),
    InBacklog(backlog::Spot),
    InBackground(background::Spot),
    InRoster(roster::Spot),
    InMetrics(metrics::Spot),
    InMissions(missions::Spot),
    InShelf(shelf::Spot),
    InRag(rag::Spot),
    InBrowser(browser::Spot),
    InRemote(remote::Spot),
    InInbox(inbox::Spot),
    InReport(report::Spot),
    InDiff(diff::Spot),
    InGraphEditor(graph_editor::Spot),
    Dialog(dialog::Part),
}

/// Where a view's list or text stood when it was drawn.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Extent {
    /// The first row in view.
    pub top: usize,
    /// How many rows did not fit.
    pub overflow: usize,
}

/// What only drawing can tell.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Measures {
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
    /// Something lies over the panes, so sessions' rows are drawn with the rest.
    pub covered: bool,
    /// How far the top dialog can scroll.
    pub dialog_overflow: usize,
    /// The first row in view of the top dialog's list, and of the sidebar's.
    pub dialog_top: usize,
    pub sidebar_top: usize,
    /// What had the focus when the sidebar was last drawn.
    pub sidebar_follows: Option<View>,
    pub extents: BTreeMap<View, Extent>,
    /// How many columns each diff has for code.
    pub code_widths: BTreeMap<Subject, usize>,
    /// The first item in view of the inbox's list.
    pub inbox_top: usize,
    /// How many lines of its selected item are in view.
    pub inbox_rows: u16,
    pub inbox_showing: Option<inbox::sight::Showing>,
    /// When a time on screen will be out of date.
    pub stale_at: Option<Timestamp>,
}

#[derive(Debug)]
pub struct State {
    pub options: Options,
    pub size: Size,
    pub now: Timestamp,
    /// Read only once there is a time to show.
    pub zone: TimeZone,
    /// Something outside the terminal panes must be drawn again.
    pub dirty: bool,
    pub measures: Measures,

    pub host: host::HostState,
    /// The other hosts' states in their order, while this one is on screen.
    pub others: Vec<State>,
    pub uploads: upload::Uploads,
    pub connected: bool,
    /// Whether the daemon has said what there is to show.
    pub loaded: bool,
    pub layout: Layout,
    pub sessions: Vec<Session>,
    pub graphs: Vec<GraphSummary>,
    /// By graph.
    pub asides: BTreeMap<String, aside::Asides>,
    /// How many specs are not done.
    pub backlog_size: u32,
    pub backlog_refresh: refresh::Refresh,
    pub settings: settings::Settings,
    pub composer: composer::Composer,
    /// The sessions that the daemon was told are being looked at.
    pub watching: Option<Vec<String>>,
    pub catalog: Option<Catalog>,
    pub catalog_asked: bool,
    pub templates: Vec<Template>,
    pub terminals: BTreeMap<String, TerminalView>,
    pub graph_views: BTreeMap<String, GraphView>,
    pub threads: thread::Threads,
    pub panels: panel::Panels,
    pub backlog_views: BTreeMap<Scope, backlog::BacklogView>,
    pub background: background::BackgroundView,
    pub roster_view: roster::RosterView,
    pub metrics: metrics::MetricsView,
    pub missions: missions::MissionsView,
    pub shelf: shelf::ShelfView,
    pub rag: rag::RagView,
    pub browser: browser::BrowserView,
    pub remote_view: remote::RemoteView,
    pub inbox: inbox::Inbox,
    pub report_views: BTreeMap<String, report::ReportView>,
    pub diff_views: BTreeMap<Subject, diff::DiffView>,
    pub graph_editor_views: BTreeMap<String, graph_editor::GraphEditorView>,
    pub diagrams: crate::diagram::Cache,
    pub ways_back: BTreeMap<View, View>,

    pub focus: PaneId,
    /// Panes that had the focus, the latest last.
    pub visited: Vec<PaneId>,
    /// The session that was last told that it has the focus.
    pub told_focus: Option<String>,
    pub window_focused: bool,
    pub pointer: Pointer,
    /// Until then, the keys that resize a pane need no prefix.
    pub repeat_until: Option<Timestamp>,
    pub sidebar_hidden: bool,
    /// The selected entry, while the sidebar has the focus.
    pub sidebar_cursor: Option<usize>,
    pub start_cursor: usize,
    pub dialogs: Vec<Dialog>,
    /// How many times a form was submitted, which numbers the submissions.
    pub submissions: u64,
    /// `$EDITOR` has the terminal.
    pub editing: bool,
    pub prefix: Prefix,
    pub notice: Option<Notice>,
    /// The text that was copied last.
    pub last_selection: Option<String>,
    /// As red, green and blue, once the terminal has said.
    pub host_background: Option<[u8; 3]>,
    pub host_foreground: Option<[u8; 3]>,
    pub inside_tmux: bool,
    pub graphics: Support,

    /// How many replies that will move the focus are on their way.
    pub moves_awaited: usize,
    /// Typed meanwhile, and meant for wherever the focus ends up.
    pub typed_ahead: Vec<Input>,
    /// When input last came. A wait for the daemon must not part a double click or a repeat.
    pub typed_at: Timestamp,
    pub typing: host::Typing,
}

impl State {
    pub fn new(options: Options, size: Size, now: Timestamp) -> Self {
        let warning = Some(options.warnings.join("\n")).filter(|text| !text.is_empty());
        Self {
            options,
            size,
            now,
            zone: TimeZone::UTC,
            dirty: true,
            measures: Measures::default(),
            host: Default::default(),
            others: Vec::new(),
            uploads: Default::default(),
            connected: false,
            loaded: false,
            layout: Layout::default(),
            sessions: Vec::new(),
            graphs: Vec::new(),
            asides: BTreeMap::new(),
            backlog_size: 0,
            backlog_refresh: Default::default(),
            settings: Default::default(),
            composer: Default::default(),
            watching: None,
            catalog: None,
            catalog_asked: false,
            templates: Vec::new(),
            terminals: BTreeMap::new(),
            graph_views: BTreeMap::new(),
            threads: Default::default(),
            panels: Default::default(),
            backlog_views: BTreeMap::new(),
            background: Default::default(),
            roster_view: Default::default(),
            metrics: Default::default(),
            missions: Default::default(),
            shelf: Default::default(),
            rag: Default::default(),
            browser: Default::default(),
            remote_view: Default::default(),
            inbox: Default::default(),
            report_views: BTreeMap::new(),
            diff_views: BTreeMap::new(),
            graph_editor_views: BTreeMap::new(),
            diagrams: Default::default(),
            ways_back: BTreeMap::new(),
            focus: PaneId::default(),
            visited: Vec::new(),
            told_focus: None,
            window_focused: true,
            pointer: Pointer::default(),
            repeat_until: None,
            sidebar_hidden: false,
            sidebar_cursor: None,
            start_cursor: 0,
            dialogs: Vec::new(),
            submissions: 0,
            editing: false,
            prefix: Prefix::Idle,
            notice: warning.map(|text| Notice::new(Role::Attention, text)),
            last_selection: None,
            host_background: None,
            host_foreground: None,
            inside_tmux: false,
            graphics: Support::default(),
            moves_awaited: 0,
            typed_ahead: Vec::new(),
            typed_at: now,
            typing: Default::default(),
        }
    }

    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    /// Keys sent to the session that this very TUI runs in would come back to it for ever.
    pub fn runs_inside(&self, id: &str) -> bool {
        let leader = self.options.terminal_leader;
        leader.is_some() && self.session(id).is_some_and(|session| session.pid == leader)
    }

    pub fn graph(&self, id: &str) -> Option<&GraphSummary> {
        self.graphs.iter().find(|graph| graph.id == id)
    }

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

    pub fn extent(&self, view: &View) -> Extent {
        self.measures.extents.get(view).copied().unwrap_or_default()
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

    pub fn short_path(&self, path: &str) -> String {
        let rest = self.options.home.as_deref().and_then(|home| path.strip_prefix(home));
        match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!("~{rest}"),
            None => path.to_owned(),
        }
    }

    /// When the screen will change although nothing happens.
    pub fn next_due(&self) -> Option<Timestamp> {
        let explain = if let Prefix::Pressed(at) = self.prefix { Some(at) } else { None };
        let notice = self.notice.as_ref().and_then(|notice| notice.until);
        let backlogs = self.backlog_views.values();
        let refreshes = (backlogs.flat_map(|view| [&view.refresh, &view.page.refresh]))
            .chain(self.asides.values().map(|held| &held.refresh))
            .chain([&self.background.refresh])
            .chain(self.diff_views.values().map(|view| &view.refresh))
            .chain(self.report_views.values().map(|view| &view.refresh))
            .chain([&self.rag.refresh, &self.rag.report_refresh])
            .chain([&self.inbox.items_refresh, &self.inbox.dial_refresh, &self.inbox.log_refresh])
            .chain([&self.backlog_refresh, &self.roster_view.refresh]);
        let fetches = refreshes.map(|refresh| refresh.due);
        let replay = self.browser.replay.as_ref().and_then(|replay| replay.next_at);
        let toast = self.missions.toast.as_ref().map(|toast| toast.until);
        let own = [explain, notice, toast, replay, self.pointer.due, self.measures.stale_at];
        let outage = &self.host.outage;
        let link = [outage.quiet_until, outage.hold_until, outage.give_up_at, self.typing.late_at];
        own.into_iter().chain(link).chain([self.typing.probe.due()]).chain(fetches).flatten().min()
    }

    pub fn has_held_keys(&self) -> bool {
        self.typed_ahead.iter().any(|input| !matches!(input, Input::Focus(_)))
    }

    pub fn notify(&mut self, role: Role, text: impl Into<String>) {
        self.notice = Some(Notice::new(role, text));
        self.dirty = true;
    }

    pub fn announce(&mut self, role: Role, text: impl Into<String>) {
        let until = self.now.checked_add(NEWS_LASTS).ok();
        self.notice = Some(Notice { until, ..Notice::new(role, text) });
        self.dirty = true;
    }

    /// For what the person has lost, and may not be looking for.
    pub fn insist(&mut self, role: Role, text: impl Into<String>) {
        let firm_until = self.now.checked_add(NEWS_LASTS).ok();
        self.notice = Some(Notice { firm_until, ..Notice::new(role, text) });
        self.dirty = true;
    }

    pub fn dismiss_notice(&mut self) {
        let is_firm = |notice: &Notice| notice.firm_until.is_some_and(|until| self.now < until);
        self.dirty |= self.notice.take_if(|notice| !is_firm(notice)).is_some();
    }
}
