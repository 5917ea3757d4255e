//! Programs in terminals. Wherever a request has an `id`, a name or a unique id prefix does too.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::input::Input;
use crate::screen::{Bookmark, Row};
use crate::takeover::HeldSpec;

words! {
    #[derive(Default)]
    SessionKind {
        Agent = "agent",
        #[default]
        Terminal = "terminal",
    }
}

words! {
    #[derive(Default)]
    SessionStatus {
        Working = "working",
        Idle = "idle",
        Blocked = "blocked",
        Done = "done",
        Failed = "failed",
        #[default]
        Unknown = "unknown",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub name: String,
    pub kind: SessionKind,
    /// The harness of an agent, or the program of a terminal.
    pub cli: String,
    pub model: Option<String>,
    pub workdir: String,
    /// The repository that holds `workdir`, or else `workdir` itself.
    pub project: String,
    pub branch: Option<String>,
    pub title: Option<String>,
    pub started_at: Timestamp,
    pub pid: Option<u32>,
    pub cols: u16,
    pub rows: u16,
    pub last_output_at: Timestamp,
    pub status: SessionStatus,
    /// Set once the program has ended. The session stays until killed, so that it can be read,
    /// unless it ended well while someone was looking.
    pub exit_code: Option<i32>,
    /// What a blocked agent asks for, or why one failed, in its own words.
    pub detail: Option<String>,
    /// It blocked or finished a turn, and nobody has looked since.
    #[serde(default)]
    pub unseen: bool,
    /// Commands that the agent has left running. They say nothing of its status.
    #[serde(default)]
    pub background_jobs: u32,
    /// Prompts that wait for the agent, or for their time.
    #[serde(default)]
    pub waiting_prompts: u32,
    /// The usage limit that the agent has hit, until it takes another turn.
    pub limit: Option<Limit>,
    /// When the agent will be told to go on after its limit.
    pub continues_at: Option<Timestamp>,
    /// For a session in a worktree of its own, how that differs from where it began.
    pub changes: Option<Changes>,
    /// The spec that a person has taken over in it. Handing that back ends the session.
    pub holds: Option<HeldSpec>,
    /// The command that it ran when Canopy last stopped, which `session_resume` runs again. With
    /// an `exit_code`, nothing runs in it, and `detail` may say why. Without, a new shell does.
    pub offer: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// In the agent's own words.
    pub message: String,
    pub resets_at: Option<Timestamp>,
    /// The agent has said that it will go on unasked.
    pub resumes_itself: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

operation! {
    /// Lists the sessions, oldest first.
    "list", Read, [Owner, Agent, Device, Guest],
    ListSessions {}
    -> Sessions, "sessions"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sessions {
    pub items: Vec<Session>,
}

operation! {
    /// Starts an agent, a shell or a command in a new terminal.
    "spawn", High, [Owner, Device],
    Spawn {
        kind: SessionKind,
        /// An absolute path, or one that starts with `~/`.
        workdir: String,
        /// A terminal whose folder at this moment, where that can be told, replaces `workdir`.
        beside: Option<String>,
        /// The harness of an agent.
        cli: Option<String>,
        model: Option<String>,
        name: Option<String>,
        /// The agent's first prompt.
        prompt: Option<String>,
        /// Turns the harness's approval prompts off.
        yolo: Option<bool>,
        /// Gives it a worktree and a branch of its own.
        #[serde(default)]
        worktree: bool,
        /// What a terminal runs instead of the shell, or more arguments for an agent.
        #[serde(default)]
        command: Vec<String>,
        cols: Option<u16>,
        rows: Option<u16>,
    }
    -> Spawned, "spawned"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spawned {
    pub id: String,
}

operation! {
    /// Ends a session's program with all that it started, and removes the session.
    "kill", High, [Owner, Device],
    Kill { id: String }
    -> Done, "ok"
}

operation! {
    /// Gives one session.
    "session_get", Read, [Owner, Agent, Device, Guest],
    GetSession { id: String }
    -> Session, "session"
}

operation! {
    /// Gives a session's screen as text.
    "session_read", Read, [Owner, Agent, Device, Guest],
    ReadSession {
        id: String,
        /// Puts the scrollback before the screen.
        #[serde(default)]
        history: bool,
        /// Keeps colours, as escape sequences.
        #[serde(default)]
        ansi: bool,
    }
    -> SessionText, "session_text"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SessionText {
    pub text: String,
}

words! {
    #[derive(Default)]
    StreamFormat {
        /// `snapshot`, then `out`.
        #[default]
        Escapes = "escapes",
        /// `rows`, each answered by `ack`.
        Rows = "rows",
    }
}

operation! {
    /// Starts a stream of the session's screen. Attaching again restarts it.
    "attach", Read, [Owner, Device, Guest],
    Attach {
        id: String,
        #[serde(default)]
        format: StreamFormat,
    }
    -> Done, "ok"
}

operation! {
    /// Ends the stream that `attach` started.
    "detach", Read, [Owner, Device, Guest],
    Detach { id: String }
    -> Done, "ok"
}

operation! {
    /// Says that the last `rows` frame is shown, which lets the next one leave.
    "ack", Read, [Owner, Device, Guest],
    Ack { id: String }
    -> Done, "ok"
}

operation! {
    /// Says how much room this client has for the session. The session takes that size when this
    /// client is the last to have typed, or the only one with a viewport on it.
    "viewport", Low, [Owner],
    Viewport { id: String, cols: u16, rows: u16 }
    -> Done, "ok"
}

operation! {
    /// Sets the session's size, until `resize_release` or until this client goes.
    "resize", Low, [Owner, Device],
    Resize { id: String, cols: u16, rows: u16 }
    -> Done, "ok"
}

operation! {
    /// Gives the session's size back to the panes that show it.
    "resize_release", Low, [Owner, Device],
    ReleaseSize { id: String }
    -> Done, "ok"
}

operation! {
    /// Gives the colours of this client's terminal, as red, green and blue, for programs that ask.
    "host_colors", Low, [Owner],
    HostColors { foreground: Option<[u8; 3]>, background: Option<[u8; 3]> }
    -> Done, "ok"
}

operation! {
    /// Gives a session another name.
    "session_rename", Low, [Owner, Device],
    Rename { id: String, name: String }
    -> Done, "ok"
}

operation! {
    /// Finds text in scrollback and screens. Case matters only if the query has a capital.
    "session_search", Read, [Owner, Agent, Device],
    Search {
        query: String,
        /// Only in this session.
        id: Option<String>,
        /// Only what starts before this place, the nearest first. By default, the end.
        before: Option<Place>,
        /// Only what starts at this place or later, the nearest first.
        after: Option<Place>,
        /// How many matches of each session to give: 50 by default, 1,000 at most.
        limit: Option<u32>,
    }
    -> Matches, "matches"
}

/// A cell, by its absolute line number and its column.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
pub struct Place {
    pub line: u64,
    pub col: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub matches: Vec<Match>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Match {
    /// The session's.
    pub id: String,
    pub epoch: u32,
    pub start: Place,
    /// Just past its last cell, which is in a later row if the line wraps.
    pub end: Place,
    /// The row in which it starts.
    pub text: String,
}

operation! {
    /// Lists up to 500 folders inside one, by default the home folder.
    "dir_list", Read, [Owner, Device],
    ListFolders { path: Option<String> }
    -> Folders, "dir_list"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folders {
    pub path: String,
    pub parent: Option<String>,
    pub dirs: Vec<Folder>,
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub name: String,
}

operation! {
    /// Writes raw bytes to the session's terminal.
    "input", High, [Owner, Device, Guest],
    WriteBytes {
        id: String,
        #[serde(with = "crate::frame::base64_bytes")]
        #[schemars(with = "String")]
        data: Vec<u8>,
    }
    -> Done, "ok"
}

operation! {
    /// Sends keys, pastes, mouse and focus, each encoded for the modes that the program has set.
    "keys", High, [Owner, Device, Guest],
    SendKeys { id: String, inputs: Vec<Input> }
    -> Done, "ok"
}

operation! {
    /// Gives up to 5,000 rows of scrollback and screen, by absolute line number.
    "history", Read, [Owner, Device, Guest],
    ReadHistory { id: String, from: u64, count: u32 }
    -> HistoryRows, "history"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryRows {
    pub epoch: u32,
    /// The line number of the first row: later than asked for when older rows are gone.
    pub from: u64,
    pub rows: Vec<Row>,
    /// Of the first row's first cell.
    pub bookmark: Bookmark,
}

operation! {
    /// Gives the cells that bookmarks are on, as the session's text is wrapped now.
    "locate", Read, [Owner, Device, Guest],
    Locate { id: String, cursor: Bookmark, anchor: Option<Bookmark> }
    -> Located, "located"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Located {
    pub epoch: u32,
    pub cursor: Place,
    pub anchor: Option<Place>,
}

operation! {
    /// Lists what a new session can be started with.
    "catalog", Read, [Owner, Device],
    GetCatalog {}
    -> Catalog, "catalog"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// The harnesses on the asking client's PATH.
    pub clis: Vec<CatalogCli>,
    /// The harnesses that have a profile but are not installed.
    pub missing_clis: Vec<CatalogCli>,
    pub projects: Vec<CatalogProject>,
    /// A device gets as many of these, and of the skills, as fit in 4 KiB.
    #[serde(default)]
    pub presets: Vec<CatalogPreset>,
    /// The user's and the sources', without any project's.
    #[serde(default)]
    pub skills: Vec<CatalogSkill>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogPreset {
    pub name: String,
    /// The start of its first line.
    pub preview: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogSkill {
    pub name: String,
    /// The start of its description, or else its name.
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogCli {
    pub cli: String,
    pub label: String,
    pub models: Vec<String>,
    /// Whether its approval prompts can be turned off.
    pub yolo: bool,
    /// Its profile has never been run against the CLI.
    #[serde(default)]
    pub untested: bool,
    /// It cannot run headless, so it is of no use to a graph or a background agent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interactive_only: bool,
}

impl Catalog {
    /// The installed harnesses that can work unattended.
    pub fn headless(&self) -> impl Iterator<Item = &CatalogCli> {
        self.clis.iter().filter(|entry| !entry.interactive_only)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogProject {
    pub name: String,
    pub path: String,
}
