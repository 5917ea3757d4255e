//! What an agent does in the browser.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BrowserSession, BrowserTab, Lane};
use crate::Done;
use crate::tools::Image;

/// What a tool saw in a tab. Each fills only its own part of the optional fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub tab: String,
    pub url: String,
    pub title: String,
    /// What went wrong in the page since the last result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What an action changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Of `snapshot` or `text`, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// The image's copy on the shelf.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub console: Option<Vec<Logged>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Vec<Exchange>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Logged {
    /// `error`, `warning` or `log`. An uncaught exception and a failed request are errors.
    pub level: String,
    pub text: String,
}

/// A request that a page made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub request: u64,
    pub method: String,
    pub url: String,
    /// As in `Fetch`, `XHR` or `Document`.
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The start of its own body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
}

operation! {
    /// Tells which browser is connected, and your sessions and tabs.
    "browser_status", Read, [Owner, Agent],
    GetLane {}
    -> Lane, "browser_status"
}

operation! {
    /// Starts a browser session: one task's tabs and recording. Without one, a default is used.
    "session_start", Low, [Owner, Agent],
    StartBrowsing {
        #[serde(alias = "label")]
        name: String,
    }
    -> Browsing, "browser_session"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Browsing {
    pub session: BrowserSession,
}

operation! {
    /// Ends a browser session and closes its tabs.
    "session_end", Low, [Owner, Agent],
    EndBrowsing {
        #[serde(alias = "name")]
        session: Option<String>,
    }
    -> Done, "ok"
}

operation! {
    /// Opens a background tab that the user can watch, and gives its snapshot. Every browser
    /// result has `warnings` if the page logged an error or a request failed.
    "browser_open", Low, [Owner, Agent],
    OpenTab {
        url: String,
        /// What you are doing, for the user.
        label: Option<String>,
        session: Option<String>,
    }
    -> Report, "browser_report"
}

operation! {
    /// Lists your browser tabs.
    "browser_tabs", Read, [Owner, Agent],
    ListTabs { session: Option<String> }
    -> Tabs, "browser_tabs"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tabs {
    pub tabs: Vec<BrowserTab>,
}

operation! {
    /// Loads `url` in a tab, or goes `back`, `forward` or `reload`.
    "browser_navigate", Low, [Owner, Agent],
    Navigate { tab: String, url: String }
    -> Report, "browser_report"
}

operation! {
    /// Lists a page's controls as `[ref]` lines. Far cheaper than a screenshot.
    "browser_snapshot", Read, [Owner, Agent],
    TakeSnapshot { tab: String, page: Option<usize> }
    -> Report, "browser_report"
}

words! {
    #[derive(Default)]
    Gesture {
        #[default]
        Click = "click",
        Fill = "fill",
        Press = "press",
        Scroll = "scroll",
        Hover = "hover",
        Upload = "upload",
        Accept = "accept",
        Dismiss = "dismiss",
    }
}

operation! {
    /// Acts on a `ref`, or at `x`,`y`, and tells what changed. `fill` also picks an option of a
    /// select. `accept` and `dismiss` answer a dialog.
    "browser_act", Low, [Owner, Agent],
    Act {
        tab: String,
        action: Gesture,
        #[serde(rename = "ref")]
        target: Option<u64>,
        x: Option<f64>,
        y: Option<f64>,
        /// For fill, or a prompt's answer.
        text: Option<String>,
        /// For press, as in Enter or Control+a.
        key: Option<String>,
        /// Pixels to scroll right and down.
        dx: Option<f64>,
        dy: Option<f64>,
        /// For upload: paths or shelf ids.
        files: Option<Vec<String>>,
        /// False skips the change report.
        verify: Option<bool>,
    }
    -> Report, "browser_report"
}

operation! {
    /// Gives a page's visible text, or that under `selector`.
    "browser_read", Read, [Owner, Agent],
    ReadPage { tab: String, selector: Option<String>, page: Option<usize> }
    -> Report, "browser_report"
}

operation! {
    /// Runs JavaScript in the page, with `await`, and gives the last value. One script, or a
    /// `fetch` of the page's own API, replaces many clicks.
    "browser_eval", Low, [Owner, Agent],
    Evaluate {
        tab: String,
        #[serde(alias = "expression", alias = "code")]
        script: String,
        timeout_ms: Option<u64>,
    }
    -> Report, "browser_report"
}

operation! {
    /// Waits for a visible `selector`, a `text` or a true `js`; with none, for the page to load.
    "browser_wait", Read, [Owner, Agent],
    WaitInTab {
        tab: String,
        selector: Option<String>,
        text: Option<String>,
        js: Option<String>,
        timeout_ms: Option<u64>,
    }
    -> Report, "browser_report"
}

operation! {
    /// Gives a PNG whose pixels are `x`,`y` for clicks. With a `caption`, the user gets it too.
    "browser_screenshot", Read, [Owner, Agent],
    TakeScreenshot {
        tab: String,
        #[serde(default)]
        full_page: bool,
        caption: Option<String>,
    }
    -> Report, "browser_report"
}

operation! {
    /// Gives a tab's errors, warnings and failed requests; with `all`, its logs too.
    "browser_console", Read, [Owner, Agent],
    ReadConsole {
        tab: String,
        #[serde(default)]
        all: bool,
    }
    -> Report, "browser_report"
}

words! {
    Viewport {
        Phone = "phone",
        Tablet = "tablet",
        Desktop = "desktop",
        Wide = "wide",
    }
}

operation! {
    /// Emulates a viewport. With no size, stops doing so.
    "browser_resize", Low, [Owner, Agent],
    ResizeTab { tab: String, preset: Option<Viewport>, width: Option<u32>, height: Option<u32> }
    -> Report, "browser_report"
}

operation! {
    /// Lists the XHR and fetch calls of a page whose URL has `filter`.
    "browser_requests", Read, [Owner, Agent],
    ListRequests { tab: String, filter: Option<String> }
    -> Report, "browser_report"
}

operation! {
    /// Gives the response to a listed request.
    "browser_request_body", Read, [Owner, Agent],
    ReadResponse { tab: String, request: u64, page: Option<usize> }
    -> Report, "browser_report"
}

operation! {
    /// Closes a browser tab.
    "browser_close", Low, [Owner, Agent],
    CloseTab { tab: String }
    -> Done, "ok"
}

operation! {
    /// Lets a browser session act on a site in the user's own browser. The tools ask for it.
    "browser_use_site", Medium, [Agent],
    UseSite { session: String, origin: String }
    -> Done, "ok"
}
