//! Pairing the extension in a person's own browser.

use serde::{Deserialize, Serialize};

operation! {
    /// Writes the extension's folder, and gives the code that pairs it. `reset` makes a new
    /// secret, which unpairs every browser.
    "browser_pair", High, [Owner],
    PairBrowser {
        #[serde(default)]
        reset: bool,
    }
    -> BrowserPairing, "browser_pairing"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BrowserPairing {
    /// Holds the daemon's port and the secret.
    pub code: String,
    pub folder: String,
    /// Whether a paired browser is connected now.
    pub connected: bool,
}
