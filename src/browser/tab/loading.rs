//! Sending a tab to a page, and waiting until that can be looked at.

use anyhow::{Result, bail};
use canopy_protocol::Error;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::aiming::REDRAW;
use super::{State, Tab};
use crate::browser::cdp::{PATIENCE, fault, words};

const LOAD_MS: u64 = 15_000;
/// For the calls that an action or a new page starts. Some never end.
const CALLS_MS: u64 = 2000;
/// From a page's asking for something to the browser's beginning it.
const BEGINNING_MS: u64 = 1000;
/// The browser's refusal in the moment when a new page takes the old one's place.
const BETWEEN_PAGES: &str = "Not attached to an active page";

impl State {
    pub(super) fn is_navigating(&self) -> bool {
        self.is_leaving || self.is_loading || self.returning.is_some()
    }
}

impl Tab {
    /// For a command that needs a page, which may be leaving by itself.
    pub(super) async fn call_on_page(&self, method: &'static str, params: Value) -> Result<Value> {
        let began = Instant::now();
        loop {
            match self.call(method, params.clone()).await {
                Err(it) if it.message.ends_with(BETWEEN_PAGES) && began.elapsed() < PATIENCE => {
                    sleep(REDRAW).await;
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    pub async fn load(&self, url: &str) -> Result<()> {
        let last_request = self.prepare_to_leave()?;
        let going = tokio::time::timeout(
            PATIENCE / 10 * 9,
            self.call("Page.navigate", json!({"url": url})),
        );
        let Ok(went) = going.await else {
            self.link.cdp.tell(&self.channel, "Page.stopLoading", json!({}));
            bail!(fault(format!(
                "THE PAGE DID NOT LOAD in {}: {url:.200} does not answer",
                self.id
            )));
        };
        let went = went?;
        match words(&went["errorText"]) {
            "" => {}
            _ if went["isDownload"] == true => self.warn("that address is a download".into()),
            // The tab stays where it was, so no error page tells of it.
            error @ "net::ERR_ABORTED" => self.warn(format!("THE PAGE DID NOT LOAD: {error}")),
            _ => drop(self.within(BEGINNING_MS, |state| state.failure.is_some()).await),
        }
        self.finish_loading(last_request).await;
        Ok(())
    }

    pub async fn reload(&self) -> Result<()> {
        let last_request = self.prepare_to_leave()?;
        self.change(|state| state.is_leaving = true);
        self.call_on_page("Page.reload", json!({})).await?;
        self.finish_loading(last_request).await;
        Ok(())
    }

    pub async fn step_in_history(&self, step: i64) -> Result<()> {
        let last_request = self.prepare_to_leave()?;
        let history = self.call_on_page("Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_i64().unwrap_or(0) + step;
        let entry = usize::try_from(index).ok().and_then(|index| history["entries"].get(index));
        let Some(entry) = entry.filter(|entry| entry["url"] != "about:blank") else {
            let way = if step < 0 { "back" } else { "forward" };
            bail!(Error::bad_request(format!("{} has no page to go {way} to", self.id)));
        };
        self.change(|state| state.is_leaving = true);
        self.call_on_page("Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await?;
        self.finish_loading(last_request).await;
        Ok(())
    }

    fn prepare_to_leave(&self) -> Result<u64> {
        self.refuse_if_held()?;
        Ok(self.state.borrow().journal.last_request)
    }

    async fn finish_loading(&self, last_request: u64) {
        self.settle(last_request).await;
        // A script's first calls may begin just after the load.
        self.take_stock().await;
        self.settle(last_request).await;
    }

    pub fn is_loading(&self) -> bool {
        self.state.borrow().is_navigating()
    }

    /// Waits for a navigation that the page has begun.
    pub async fn catch_up(&self) {
        if !self.within(BEGINNING_MS, |state| !state.is_leaving).await {
            self.change(|state| state.is_leaving = false);
        }
        if !self.within(LOAD_MS, |state| !state.is_loading && state.returning.is_none()).await {
            self.warn(format!("the page is still loading after {} s", LOAD_MS / 1000));
            // The next action is not held up by the same load.
            self.change(|state| (state.is_loading, state.returning) = (false, None));
        }
    }

    /// Also waits for a tab that the page opens, and for its calls after `last_request`.
    pub(super) async fn settle(&self, last_request: u64) {
        self.catch_up().await;
        let are_done = |state: &State| {
            !state.is_opening_popup
                && state.journal.calls_after(last_request).all(|call| !call.is_under_way)
        };
        if !self.within(CALLS_MS, are_done).await {
            self.change(|state| {
                state.is_opening_popup = false;
                let calls = state.journal.requests.iter_mut().filter(|it| it.is_call());
                calls.for_each(|call| call.is_under_way = false);
            });
        }
    }
}
