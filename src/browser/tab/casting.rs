//! The live picture, which also keeps a background tab drawing.
//!
//! A browser draws a tab that nobody sees once a second at best, so its animations crawl and its
//! screenshots stall. While an agent works in one that is unwatched, a tiny cast is asked for and
//! never thanked: the browser then draws, and sends no more than three frames.

use std::sync::{Arc, Weak};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::browser::Frame;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Tab;
use crate::browser::cdp::words;

/// Between live frames.
const PACE: Duration = Duration::from_millis(100);
/// How long a tab goes on drawing after a call.
const AFTERGLOW: Duration = Duration::from_secs(10);
const START_TRIES: u32 = 50;
const JPEG_IN_BASE64: &str = "/9j/";

#[derive(Default)]
pub struct Casting {
    watchers: usize,
    workers: usize,
    running: Option<Value>,
}

/// The tab draws while one of these lives.
pub struct Awake(Weak<Tab>);

impl Drop for Awake {
    fn drop(&mut self) {
        let tab = self.0.clone();
        tokio::spawn(async move {
            tokio::time::sleep(AFTERGLOW).await;
            tab.upgrade().inspect(|tab| tab.recast(|casting| casting.workers -= 1));
        });
    }
}

/// The browser sends frames only while one of these lives.
pub struct Watcher {
    tab: Arc<Tab>,
    frames: watch::Receiver<Option<Frame>>,
}

impl Watcher {
    /// None once the tab has closed.
    pub async fn next(&mut self) -> Option<Frame> {
        loop {
            tokio::select! {
                () = self.tab.until(|state| state.ending.is_some()) => return None,
                _ = self.frames.changed() => if let Some(frame) = &*self.frames.borrow_and_update() {
                    return Some(frame.clone());
                }
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.tab.recast(|casting| casting.watchers -= 1);
    }
}

impl Tab {
    pub fn keep_awake(self: &Arc<Self>) -> Awake {
        self.recast(|casting| casting.workers += 1);
        Awake(Arc::downgrade(self))
    }

    pub fn watch(self: &Arc<Self>) -> Watcher {
        self.recast(|casting| casting.watchers += 1);
        let mut frames = self.live.subscribe();
        frames.mark_changed();
        Watcher { tab: self.clone(), frames }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.casting.lock().watchers > 0
    }

    fn recast(self: &Arc<Self>, change: impl FnOnce(&mut Casting)) {
        let mut casting = self.casting.lock();
        change(&mut casting);
        let wanted = match (casting.watchers, casting.workers) {
            (0, 0) => None,
            (0, _) => Some(json!({"format": "png", "maxWidth": 16, "maxHeight": 16})),
            _ => {
                Some(json!({"format": "jpeg", "quality": 70, "maxWidth": 1600, "maxHeight": 1200}))
            }
        };
        if wanted == casting.running || self.ending().is_some() {
            return;
        }
        self.live.send_replace(None);
        if std::mem::replace(&mut casting.running, wanted.clone()).is_some() {
            self.link.cdp.tell(&self.channel, "Page.stopScreencast", json!({}));
        }
        if let Some(wanted) = wanted {
            self.start_casting(wanted, START_TRIES);
        }
    }

    /// The browser refuses in the moment when a new page takes the old one's place.
    fn start_casting(self: &Arc<Self>, wanted: Value, tries: u32) {
        let starting = self.link.cdp.call(&self.channel, "Page.startScreencast", wanted.clone());
        let tab = self.clone();
        tokio::spawn(async move {
            if starting.await.is_err() && tries > 1 {
                tokio::time::sleep(PACE).await;
                if tab.ending().is_none() && tab.casting.lock().running.as_ref() == Some(&wanted) {
                    tab.start_casting(wanted, tries - 1);
                }
            }
        });
    }

    /// The browser sends no more until it is thanked, which sets the pace.
    pub(super) fn take_live_frame(&self, params: &Value) {
        if !words(&params["data"]).starts_with(JPEG_IN_BASE64) {
            return;
        }
        let side = |name| params["metadata"][name].as_f64().unwrap_or_default() as u32;
        if let (Ok(jpeg), true) =
            (BASE64_STANDARD.decode(words(&params["data"])), self.is_watched())
        {
            let (width, height) = (side("deviceWidth"), side("deviceHeight"));
            self.live.send_replace(Some(Frame { tab: self.id.clone(), width, height, jpeg }));
        }
        let (cdp, channel) = (self.link.cdp.clone(), self.channel.clone());
        let thanks = json!({"sessionId": params["sessionId"]});
        tokio::spawn(async move {
            tokio::time::sleep(PACE).await;
            cdp.tell(&channel, "Page.screencastFrameAck", thanks);
        });
    }
}
