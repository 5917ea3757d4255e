//! What a person does with the tabs that agents drive.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BrowserSession, Control};
use crate::Done;
use crate::frame::base64_bytes;

/// A line of a recording's `actions.jsonl`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Counted from 1 in its recording.
    pub n: u64,
    pub at: Timestamp,
    pub tab: String,
    /// As in `open`, `click`, `eval` or `taken_over`.
    pub action: String,
    /// What it was done to, as in `button "Save"`.
    pub detail: String,
    pub url: String,
    /// What changed, or why it failed.
    pub outcome: String,
    pub failed: bool,
    /// Whether `frames/<n>.jpg` shows the tab after it. If not, the tab's last frame stands.
    pub frame: bool,
}

/// A live picture of a tab.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub tab: String,
    /// The viewport in CSS pixels, which `browser_input` counts in. The JPEG may be smaller.
    pub width: u32,
    pub height: u32,
    #[serde(with = "base64_bytes")]
    pub jpeg: Vec<u8>,
}

operation! {
    /// Sends this client a `browser_frame` of the tab now, and whenever its picture changes.
    "browser_watch", Read, [Owner],
    WatchTab { tab: String }
    -> Done, "ok"
}

operation! {
    /// Stops those frames.
    "browser_unwatch", Read, [Owner],
    UnwatchTab { tab: String }
    -> Done, "ok"
}

operation! {
    /// Takes a tab over, stops its whole session, or hands back what was taken or stopped.
    "browser_control", Medium, [Owner],
    SetControl { tab: String, control: Control }
    -> Done, "ok"
}

operation! {
    /// Uses a tab that is not the agent's: a click at `x`,`y`, or there a scroll by `dy`; typed
    /// `text`; or a `key` such as `Enter`. Enter and Escape also answer a dialog.
    "browser_input", Medium, [Owner],
    SendInput {
        tab: String,
        x: Option<f64>,
        y: Option<f64>,
        dy: Option<f64>,
        text: Option<String>,
        key: Option<String>,
    }
    -> Done, "ok"
}

operation! {
    /// Gives a link that signs a browser in to the cockpit, once and within five minutes.
    "browser_cockpit", Medium, [Owner],
    GetCockpitLink {
        /// Shows only the session of this name.
        session: Option<String>,
    }
    -> CockpitLink, "browser_cockpit"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CockpitLink {
    pub link: String,
}

operation! {
    /// Lists the recordings, the newest first.
    "browser_recordings", Read, [Owner],
    ListRecordings {}
    -> Recordings, "browser_recordings"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recordings {
    pub recordings: Vec<BrowserSession>,
}

operation! {
    /// Gives a recording's steps: up to 5,000, from the one that follows step `after`.
    "browser_recording", Read, [Owner],
    GetRecording {
        id: String,
        #[serde(default)]
        after: u64,
    }
    -> Recording, "browser_recording"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub id: String,
    pub steps: Vec<Step>,
    pub more: bool,
}

operation! {
    /// Gives the picture of step `n` of a recording.
    "browser_recorded_frame", Read, [Owner],
    GetRecordedFrame { id: String, n: u64 }
    -> RecordedFrame, "browser_recorded_frame"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedFrame {
    pub id: String,
    pub n: u64,
    #[serde(with = "base64_bytes")]
    pub jpeg: Vec<u8>,
}
