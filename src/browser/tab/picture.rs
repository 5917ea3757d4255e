//! A tab as pixels: screenshots, the frames of a recording, and its size.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::json;

use super::Tab;
use crate::browser::cdp::words;

const MAX_HEIGHT: f64 = 8000.0;
const FRAME_PATIENCE: Duration = Duration::from_secs(5);
/// A step that another follows within this time gets no frame, which would slow that one down.
const LULL_MS: u64 = 120;

/// While it lives, the veil, the cursor and the pill are not drawn.
struct Unveiled<'a>(&'a Tab);

impl Drop for Unveiled<'_> {
    fn drop(&mut self) {
        drop(self.0.present("hide", json!([false])));
    }
}

impl Tab {
    /// The JPEG for the step that was recorded `at`, unless a later step has changed the page.
    pub async fn frame_after(self: Arc<Self>, at: Timestamp) -> Option<Vec<u8>> {
        let _awake = self.keep_awake();
        let is_past = |state: &super::State| {
            state.last_pictured != at || state.ending.is_some() || state.dialog.is_some()
        };
        if self.within(LULL_MS, is_past).await {
            return None;
        }
        let _lens = self.lens.lock().await;
        let wanted = json!({"format": "jpeg", "quality": 60, "optimizeForSpeed": true});
        let taking = self.link.cdp.call_within(
            FRAME_PATIENCE,
            &self.channel,
            "Page.captureScreenshot",
            wanted,
        );
        BASE64_STANDARD.decode(taking.await.ok()?["data"].as_str()?).ok()
    }

    /// A PNG in base64, with one pixel for each CSS pixel.
    pub async fn screenshot(&self, is_full_page: bool) -> Result<String> {
        self.refuse_if_held()?;
        let _lens = self.lens.lock().await;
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
        Ok(words(&self.call_on_page("Page.captureScreenshot", wanted).await?["data"]).into())
    }

    /// Gives the size that the page then has, in words.
    pub async fn emulate(&self, size: Option<(u32, u32)>, is_mobile: bool) -> Result<String> {
        self.refuse_if_held()?;
        let _lens = self.lens.lock().await;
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
