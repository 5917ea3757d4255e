//! What an action changed, so that "it worked" is seen and not assumed.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::Tab;
use crate::browser::cdp::words;

/// The pause before each look. A page gets the later ones only while it shows no change.
const PAUSES: [Duration; 2] = [Duration::from_millis(15), Duration::from_millis(45)];
const MAX_CALLS_TOLD: usize = 3;

pub struct Before {
    url: String,
    documents: u64,
    last_request: u64,
}

impl Tab {
    pub async fn before_acting(&self) -> Before {
        self.note_stocks(&self.probe_all("mark", json!([])).await);
        self.change(|state| (state.chooser, state.is_opening_popup) = (None, false));
        self.before_answering()
    }

    /// A page that a dialog holds cannot be asked. Its mark is that of the action which opened it.
    pub fn before_answering(&self) -> Before {
        let state = self.state.borrow();
        let (url, last_request) = (state.url.clone(), state.journal.last_request);
        Before { url, documents: state.documents, last_request }
    }

    /// `told` is what the gesture itself knows to have happened.
    pub async fn changes_since(&self, before: Before, told: Option<String>) -> String {
        let mut changes = Vec::from_iter(told);
        for pause in PAUSES {
            sleep(pause).await;
            let mut seen = self.look(&before).await;
            if self.is_busy_since(&before) {
                self.settle(before.last_request).await;
                sleep(PAUSES[0]).await;
                self.catch_up().await;
                seen = self.look(&before).await;
            }
            changes.extend(self.happenings(&before).into_iter().chain(seen));
            if !changes.is_empty() {
                return changes.join("; ");
            }
        }
        "NO CHANGE DETECTED".into()
    }

    fn is_busy_since(&self, before: &Before) -> bool {
        let state = self.state.borrow();
        state.is_loading
            || state.is_leaving
            || state.is_opening_popup
            || state.documents != before.documents
            || state.journal.calls_after(before.last_request).next().is_some()
    }

    async fn look(&self, before: &Before) -> Vec<String> {
        if self.state.borrow().documents != before.documents {
            return Vec::new();
        }
        let seen = self.probe_all("changes", json!([])).await;
        seen.iter().filter_map(|it| it.as_array()).flatten().map(|it| words(it).into()).collect()
    }

    /// What the browser saw, and not the page.
    fn happenings(&self, before: &Before) -> Vec<String> {
        self.change(|state| {
            let mut told = Vec::new();
            if state.documents != before.documents {
                told.push(format!("loaded {:.300}; take a new snapshot", state.url));
            } else if state.url != before.url {
                told.push(format!("the address is now {:.300}", state.url));
            }
            told.append(&mut state.news);
            if state.chooser.take().is_some() {
                told.push("a file chooser was asked for; use action upload on the same ref".into());
            }
            let calls = state.journal.calls_after(before.last_request).take(MAX_CALLS_TOLD);
            told.extend(calls.map(|call| &call.shown).map(|call| {
                let status = call.status.map(|status| status.to_string()).or(call.failure.clone());
                let status = status.unwrap_or("no answer yet".into());
                format!("request {}: {} {:.200}: {status}", call.request, call.method, call.url)
            }));
            told
        })
    }
}
