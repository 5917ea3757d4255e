//! The browser lane: tabs that agents drive, and that a person watches, takes over and replays.

mod pairing;
mod tools;
mod watching;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use pairing::*;
pub use tools::*;
pub use watching::*;

/// Names a client's default session, on `/mcp` and the REST mirror.
pub const SESSION_HEADER: &str = "x-canopy-session";
/// The same for a client that has an environment and no headers.
pub const SESSION_VARIABLE: &str = "CANOPY_BROWSER_SESSION";

/// Whether the operation of this name belongs to the browser lane.
pub fn is_operation(name: &str) -> bool {
    name.starts_with("browser_") || matches!(name, "session_start" | "session_end")
}

words! {
    /// How the daemon reaches a browser.
    Transport {
        /// One that it started, with a profile of its own.
        Launched = "launched",
        /// One with a debugging port.
        Address = "address",
        Extension = "extension",
    }
}

words! {
    /// Who has a tab.
    #[derive(Default)]
    Control {
        #[default]
        Agent = "agent",
        TakenOver = "taken_over",
        Stopped = "stopped",
    }
}

/// The lane as one caller may see it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    /// Where the next tab opens. None until a browser is connected.
    pub browser: Option<Connected>,
    /// That browser has dropped its connection, and is waited for.
    #[serde(default)]
    pub away: bool,
    pub sessions: Vec<BrowserSession>,
    pub tabs: Vec<BrowserTab>,
    /// The cockpit's address, which holds no credential.
    pub cockpit: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Connected {
    pub transport: Transport,
    /// As in `Chrome/156.0.8078.73`.
    pub product: String,
}

/// One task's tabs, and its recording, which has the same id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BrowserSession {
    pub id: String,
    pub name: String,
    /// The terminal session, run or thread that drives it, if Canopy launched that.
    pub process: Option<String>,
    pub started_at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BrowserTab {
    /// As in `t3`.
    pub id: String,
    /// Its session's name.
    pub session: String,
    /// Its session's id.
    pub recording: String,
    pub label: String,
    pub url: String,
    pub title: String,
    pub control: Control,
    /// A call of its agent waits in the inbox for the user's word on a site.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub asking: bool,
    /// The dialog that holds the page, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialog: Option<String>,
}
