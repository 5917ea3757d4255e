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
pub mod drafts;
pub mod editor;
mod focus;
pub mod form;
pub mod geometry;
pub mod graph;
pub mod graph_editor;
mod hints;
pub mod host;
pub mod hub;
pub mod inbox;
pub mod laid;
pub mod launch;
mod measures;
pub mod menu;
pub mod metrics;
pub mod missions;
pub mod models;
mod notice;
mod options;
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
use canopy_protocol::layout::{Layout, PaneId, View};
use canopy_protocol::review::Subject;
use canopy_protocol::session::{Catalog, Session};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;

use crate::action::Action;
use crate::picture::Support;
use crate::theme::Role;
pub use availability::AWAY;
use dialog::Dialog;
use graph::GraphView;
pub use measures::{Extent, Measures, Target};
pub use notice::{NEWS_LASTS, Notice};
pub use options::{Options, Start};
use pointer::Pointer;
use terminal::TerminalView;

/// The ways on that an empty pane offers.
pub const START_CHOICES: [Action; 6] = [
    Action::NewAgent,
    Action::NewShell,
    Action::RunBacklog,
    Action::NewGraph,
    Action::AskCanopy,
    Action::Demo,
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prefix {
    Idle,
    /// The box of keys opens at this time.
    Pressed(Timestamp),
    Explained,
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

    /// An older daemon lacks some.
    pub fn has_feature(&self, name: &str) -> bool {
        self.host.hello.features.iter().any(|feature| feature == name)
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
}
