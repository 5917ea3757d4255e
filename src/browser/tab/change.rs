//! What an action changed, so that "it worked" is seen and not assumed.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::Tab;

const FIRST_LOOK: Duration = Duration::from_millis(15);
/// A page gets later looks only while it shows no change.
const NEXT_LOOK: Duration = Duration::from_millis(45);
const LONGEST_FADE: Duration = Duration::from_secs(2);
const MAX_CALLS_TOLD: usize = 3;

pub struct Before {
    url: String,
    documents: u64,
    last_request: u64,
}

/// What the probe says has changed since its mark.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Seen {
    sure: Vec<String>,
    /// Worth telling only if there is nothing else.
    slight: Option<String>,
    /// Something is on its way in or out.
    is_fading: bool,
}

impl Tab {
    pub async fn before_acting(&self) -> Before {
        self.note_stocks(&self.probe_all("mark", json!([])).await);
        self.change(|state| {
            (state.chooser, state.is_opening_popup) = (None, false);
            state.news.drain(..).for_each(|news| state.journal.warn(format!("earlier, {news}")));
        });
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
        let (began, mut known) = (Instant::now(), Vec::from_iter(told));
        sleep(FIRST_LOOK).await;
        let mut seen = self.look(&before, "earlyChanges").await;
        if seen.sure.is_empty() && known.is_empty() && !self.is_busy_since(&before) {
            sleep(NEXT_LOOK).await;
            seen = self.look(&before, "changes").await;
        }
        if self.is_busy_since(&before) {
            self.settle(before.last_request).await;
            sleep(FIRST_LOOK).await;
            self.catch_up().await;
            seen = self.look(&before, "changes").await;
        }
        // A page may show what a fade led up to only once that has ended.
        let mut was_fading = false;
        while seen.sure.is_empty()
            && (seen.is_fading || was_fading)
            && began.elapsed() < LONGEST_FADE
        {
            was_fading = seen.is_fading;
            sleep(NEXT_LOOK).await;
            seen = self.look(&before, "changes").await;
        }
        known.extend(self.happenings(&before).into_iter().chain(seen.sure));
        match known.is_empty() {
            true => seen.slight.unwrap_or("NO CHANGE DETECTED".into()),
            false => known.join("; "),
        }
    }

    fn is_busy_since(&self, before: &Before) -> bool {
        let state = self.state.borrow();
        state.is_navigating()
            || state.is_opening_popup
            || state.documents != before.documents
            || state.journal.calls_after(before.last_request).next().is_some()
    }

    async fn look(&self, before: &Before, function: &str) -> Seen {
        if self.state.borrow().documents != before.documents {
            return Seen::default();
        }
        let frames = self.probe_all(function, json!([])).await.into_iter();
        frames.flat_map(serde_json::from_value).fold(Seen::default(), |all, frame: Seen| Seen {
            sure: [all.sure, frame.sure].concat(),
            slight: all.slight.or(frame.slight),
            is_fading: all.is_fading || frame.is_fading,
        })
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
