//! Panels: what an agent shows beside its own pane. The daemon keeps them, but a call counts only
//! once a client that can show it has acknowledged it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::layout::View;
use crate::{Done, Error, ErrorCode};

pub const MAX_TABS: usize = 8;
pub const MAX_TAB_BYTES: usize = 256 << 10;
pub const MAX_COLUMNS: usize = 32;
pub const LONGEST_TITLE: usize = 80;

/// Whose panel it is, by the whole id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Session(String),
    Thread(String),
}

impl Default for Author {
    fn default() -> Self {
        Self::Session(String::new())
    }
}

impl Author {
    /// What the author's own pane shows.
    pub fn view(&self) -> View {
        match self {
            Self::Session(id) => View::Terminal(id.clone()),
            Self::Thread(id) => View::Thread(id.clone()),
        }
    }
}

words! {
    VistaTool {
        Open = "vista_open",
        Update = "vista_update",
        Close = "vista_close",
        List = "vista_list",
    }
}

words! {
    /// Why the panel refused the call.
    VistaError {
        NoPanel = "no-panel",
        InvalidArgs = "invalid-args",
        UnknownTool = "unknown-tool",
        UnknownTab = "unknown-tab",
        TabRefused = "tab-refused",
    }
}

impl VistaError {
    /// As the agent gets it: the type, a colon, and the detail.
    pub fn with(self, detail: impl std::fmt::Display) -> Error {
        let code = match self {
            Self::NoPanel => ErrorCode::DeliveryFailed,
            Self::InvalidArgs | Self::UnknownTool => ErrorCode::BadRequest,
            Self::UnknownTab => ErrorCode::NotFound,
            Self::TabRefused => ErrorCode::Forbidden,
        };
        Error::new(code, format!("{self}: {detail}"))
    }
}

/// The detail of `unknown-tab`.
pub fn no_such_tab(id: &str) -> String {
    format!("you have no tab `{id:.60}`; the user may have closed it, so open another")
}

/// The detail of `tab-refused`, when a panel is full.
pub fn too_many_tabs() -> String {
    format!("you have {MAX_TABS} tabs open; update or close one")
}

operation! {
    /// Shows the user one of markdown, diff or table, in a tab beside your pane.
    "vista_open", Low, [Agent],
    OpenVista {
        title: Option<String>,
        markdown: Option<String>,
        /// Unified.
        diff: Option<String>,
        /// Rows, the header first.
        table: Option<Vec<Vec<Cell>>>,
    }
    -> Map<String, Value>, "vista_done"
}

operation! {
    /// Replaces your tab's title or content.
    "vista_update", Low, [Agent],
    UpdateVista {
        #[serde(rename = "tabId")]
        tab_id: String,
        title: Option<String>,
        markdown: Option<String>,
        diff: Option<String>,
        table: Option<Vec<Vec<Cell>>>,
    }
    -> Map<String, Value>, "vista_done"
}

operation! {
    /// Lists your tabs.
    "vista_list", Read, [Agent],
    ListVistas {}
    -> Map<String, Value>, "vista_done"
}

operation! {
    /// Closes your tab.
    "vista_close", Low, [Agent],
    CloseVista {
        #[serde(rename = "tabId")]
        tab_id: String,
    }
    -> Map<String, Value>, "vista_done"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Cell(pub String);

impl<'de> Deserialize<'de> for Cell {
    /// Agents send numbers as numbers, whatever the schema says.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(match Value::deserialize(from)? {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        }))
    }
}

/// An agent's call, as it is relayed to the clients that watch the panels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VistaCall {
    pub author: Author,
    /// A session has no turns, and gives its own id.
    pub turn_id: String,
    pub tool_call_id: String,
    pub tool_name: String,
    /// The tab that it names, or an unused id for the one that it opens.
    pub tab_id: Option<String>,
}

operation! {
    /// Answers a relayed `vista_*` call. The first answer counts, and a later one is `not_found`.
    "vista_ack", Low, [Owner],
    AckVista {
        /// The turn that the call belongs to.
        #[serde(rename = "turnId")]
        turn_id: String,
        #[serde(rename = "toolCallId")]
        tool_call_id: String,
        /// Any text is read, so that a client can echo a name that it does not know.
        #[serde(rename = "toolName")]
        #[schemars(with = "VistaTool")]
        tool_name: String,
        /// Whether the panel performed the call.
        ok: bool,
        /// With `ok`: `{tabId}`, `{updated: true}`, `{closed: true}` or `{tabs}`.
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<Map<String, Value>>,
        /// Without `ok`: why not.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<VistaError>,
        /// The refusal, in words.
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
        /// If given, the call must be this thread's. REST takes it from the path.
        #[serde(rename = "threadId", skip_serializing_if = "Option::is_none")]
        #[schemars(skip)]
        thread_id: Option<String>,
    }
    -> Done, "ok"
}

words! {
    TabKind {
        Markdown = "markdown",
        Diff = "diff",
        Table = "table",
    }
}

/// As the agent sent it, so pass it through `review::visible` for a terminal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TabContent {
    Markdown(String),
    Diff(String),
    Table(Vec<Vec<Cell>>),
}

impl TabContent {
    pub fn kind(&self) -> TabKind {
        match self {
            Self::Markdown(_) => TabKind::Markdown,
            Self::Diff(_) => TabKind::Diff,
            Self::Table(_) => TabKind::Table,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PanelTab {
    pub tab_id: String,
    pub title: String,
    pub kind: TabKind,
    /// A client whose content is of another time must get it again.
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub author: Author,
    /// The oldest first. With none, the panel is gone.
    pub tabs: Vec<PanelTab>,
}

operation! {
    /// Lists the panels, and makes this client one that gets `vista_called` and acknowledges it.
    "panels_watch", Read, [Owner],
    WatchPanels {}
    -> Panels, "panels"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Panels {
    pub items: Vec<Panel>,
}

operation! {
    /// Gives what a tab of a panel holds.
    "panel_tab_get", Read, [Owner],
    GetPanelTab { author: Author, tab_id: String }
    -> FilledTab, "panel_tab"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FilledTab {
    pub tab: PanelTab,
    pub content: TabContent,
}

operation! {
    /// Closes a tab of a panel, for every client.
    "panel_tab_close", Low, [Owner],
    ClosePanelTab { author: Author, tab_id: String }
    -> Done, "ok"
}
