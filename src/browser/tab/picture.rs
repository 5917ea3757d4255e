//! A tab as pixels: screenshots, the frames of a recording, the live picture, and its size.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::browser::Frame;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Tab;
use crate::browser::cdp::words;

const MAX_HEIGHT: f64 = 8000.0;
/// Between live frames.
const PACE: Duration = Duration::from_millis(100);
/// A step that another follows within this time gets no frame, which would slow that one down.
const LULL_MS: u64 = 120;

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
        if self.tab.live.receiver_count() == 1 {
            self.tab.link.cdp.tell(&self.tab.channel, "Page.stopScreencast", json!({}));
            self.tab.live.send_replace(None);
        }
    }
}

/// While it lives, the veil, the cursor and the pill are not drawn.
struct Unveiled<'a>(&'a Tab);

impl Drop for Unveiled<'_> {
    fn drop(&mut self) {
        drop(self.0.present("hide", json!([false])));
    }
}

impl Tab {
    pub fn watch(self: &Arc<Self>) -> Watcher {
        if !self.is_watched() {
            let wanted =
                json!({"format": "jpeg", "quality": 70, "maxWidth": 1600, "maxHeight": 1200});
            self.link.cdp.tell(&self.channel, "Page.startScreencast", wanted);
        }
        let mut frames = self.live.subscribe();
        frames.mark_changed();
        Watcher { tab: self.clone(), frames }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.live.receiver_count() > 0
    }

    /// The browser sends no more until it is thanked, which sets the pace.
    pub(super) fn take_live_frame(&self, params: &Value) {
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

    /// The JPEG for the step that was recorded `at`, unless a later step has changed the page.
    pub async fn frame_after(&self, at: Timestamp) -> Option<Vec<u8>> {
        let is_past = |state: &super::State| {
            state.last_pictured != at || state.ending.is_some() || state.dialog.is_some()
        };
        if self.within(LULL_MS, is_past).await {
            return None;
        }
        let wanted = json!({"format": "jpeg", "quality": 60, "optimizeForSpeed": true});
        let taking =
            self.link.cdp.call_within(PACE * 30, &self.channel, "Page.captureScreenshot", wanted);
        BASE64_STANDARD.decode(taking.await.ok()?["data"].as_str()?).ok()
    }

    /// A PNG in base64, with one pixel for each CSS pixel.
    pub async fn screenshot(&self, is_full_page: bool) -> Result<String> {
        self.refuse_if_held()?;
        let view = self.probe(&self.main_frame().await?, "view", json!([])).await?;
        let number = |name| view[name].as_f64().unwrap_or(1.0);
        let (mut wanted, scale) = (json!({"format": "png"}), 1.0 / number("density"));
        if is_full_page {
            let height = number("pageHeight");
            if height > MAX_HEIGHT {
                self.warn(format!("the picture shows {MAX_HEIGHT} of the page's {height} pixels"));
            }
            let (width, height) = (number("width"), height.min(MAX_HEIGHT));
            wanted["clip"] =
                json!({"x": 0, "y": 0, "width": width, "height": height, "scale": scale});
            wanted["captureBeyondViewport"] = true.into();
        } else if scale != 1.0 || number("zoom") != 1.0 {
            let [x, y, width, height] = ["x", "y", "width", "height"].map(number);
            wanted["clip"] =
                json!({"x": x, "y": y, "width": width, "height": height, "scale": scale});
        }
        let _unveiled = Unveiled(self);
        self.present("hide", json!([true])).await;
        Ok(words(&self.call("Page.captureScreenshot", wanted).await?["data"]).into())
    }

    /// Gives the size that the page then has, in words.
    pub async fn emulate(&self, size: Option<(u32, u32)>, is_mobile: bool) -> Result<String> {
        self.refuse_if_held()?;
        let Some((width, height)) = size else {
            self.call("Emulation.clearDeviceMetricsOverride", json!({})).await?;
            return Ok("the viewport is the window's own again".into());
        };
        let device =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_mobile});
        self.call("Emulation.setDeviceMetricsOverride", device).await?;
        let view = self.probe(&self.main_frame().await?, "view", json!([])).await?;
        Ok(match view["width"].as_u64().filter(|laid_out| *laid_out != u64::from(width)) {
            Some(wide) => {
                format!("the viewport is {width}x{height}, but the page is laid out {wide} wide")
            }
            None => format!("the viewport is {width}x{height}"),
        })
    }
}
