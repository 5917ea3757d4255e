//! Programs in terminals. Wherever a request has an `id`, a name or a unique id prefix does too.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::input::Input;
use crate::screen::Row;

words! {
    #[derive(Default)]
    SessionKind {
        Agent = "agent",
        #[default]
        Terminal = "terminal",
    }
}

words! {
    SessionStatus {
        Working = "working",
        Idle = "idle",
        Blocked = "blocked",
        Done = "done",
        Failed = "failed",
        Unknown = "unknown",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
}

operation! {
    /// Lists the sessions, oldest first.
    "list", Read, [Owner, Agent, Device],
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
        /// The harness of an agent.
        cli: Option<String>,
        model: Option<String>,
        name: Option<String>,
        /// The agent's first prompt.
        prompt: Option<String>,
        /// Turns the harness's approval prompts off.
        yolo: Option<bool>,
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
    "session_get", Read, [Owner, Agent, Device],
    GetSession { id: String }
    -> Session, "session"
}

operation! {
    /// Gives a session's screen as text.
    "session_read", Read, [Owner, Agent, Device],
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
    "attach", Read, [Owner, Device],
    Attach {
        id: String,
        #[serde(default)]
        format: StreamFormat,
    }
    -> Done, "ok"
}

operation! {
    /// Ends the stream that `attach` started.
    "detach", Read, [Owner, Device],
    Detach { id: String }
    -> Done, "ok"
}

operation! {
    /// Says that the last `rows` frame is shown, which lets the next one leave.
    "ack", Read, [Owner, Device],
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
    /// Sets the session's size now.
    "resize", Low, [Owner, Device],
    Resize { id: String, cols: u16, rows: u16 }
    -> Done, "ok"
}

operation! {
    /// Writes raw bytes to the session's terminal.
    "input", High, [Owner, Device],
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
    "keys", High, [Owner, Device],
    SendKeys { id: String, inputs: Vec<Input> }
    -> Done, "ok"
}

operation! {
    /// Gives up to 5,000 rows of scrollback and screen, by absolute line number.
    "history", Read, [Owner, Device],
    ReadHistory { id: String, from: u64, count: u32 }
    -> HistoryRows, "history"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryRows {
    pub epoch: u32,
    /// The line number of the first row: later than asked for when older rows are gone.
    pub from: u64,
    pub rows: Vec<Row>,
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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogCli {
    pub cli: String,
    pub label: String,
    pub models: Vec<String>,
    /// Whether its approval prompts can be turned off.
    pub yolo: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CatalogProject {
    pub name: String,
    pub path: String,
}
