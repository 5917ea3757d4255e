//! The actions of the browser view, on its live tabs.

use super::Action::{self, InBrowser};
use BrowserAction::*;

table! {
    BrowserAction:
    TakeOver "take-over-tab", "take over", "Take the tab from its agent";
    UsePage "use-page", "use the page", "Send your keys and clicks to a tab that you have";
    HandBack "hand-back-tab", "hand back", "Let the agent go on";
    Stop "stop-agent", "stop", "Stop the agent in all its tabs";
    Replay "replay", "replay", "Step back through what this session did";
    Recordings "recordings", "recordings", "Pick any session to replay";
    Enlarge "enlarge", "enlarge", "Let the picture fill the view, or put it back";
    CopyAddress "copy-address", "copy address", "Copy the page's address";
    CloseTab "close-tab", "close tab", "Close the tab";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InBrowser(TakeOver),
    InBrowser(UsePage),
    InBrowser(HandBack),
    InBrowser(Stop),
    InBrowser(Replay),
    InBrowser(Recordings),
    InBrowser(Enlarge),
    InBrowser(CloseTab),
];
