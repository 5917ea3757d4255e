//! The mouse and the keyboard, as the browser's own input, which a page cannot tell from a person's.

use anyhow::Result;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Key, Tab};

/// In CSS pixels of the viewport.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Tab {
    pub async fn click(&self, Point { x, y }: Point) -> Result<()> {
        let button = |kind, buttons| json!({"type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1});
        let moved = json!({"type": "mouseMoved", "x": x, "y": y});
        self.send(
            "Input.dispatchMouseEvent",
            [moved, button("mousePressed", 1), button("mouseReleased", 0)],
        )
        .await
    }

    pub async fn hover(&self, Point { x, y }: Point) -> Result<()> {
        self.send("Input.dispatchMouseEvent", [json!({"type": "mouseMoved", "x": x, "y": y})]).await
    }

    pub async fn wheel(&self, Point { x, y }: Point, dx: f64, dy: f64) -> Result<()> {
        let turned = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": dx, "deltaY": dy});
        self.send("Input.dispatchMouseEvent", [turned]).await
    }

    pub async fn press(&self, key: &Key) -> Result<()> {
        self.send("Input.dispatchKeyEvent", key.events()).await
    }

    pub async fn insert(&self, text: &str) -> Result<()> {
        self.send("Input.insertText", [json!({"text": text})]).await
    }

    pub async fn answer_dialog(&self, accepts: bool, text: Option<&str>) -> Result<()> {
        let answer = json!({"accept": accepts, "promptText": text.unwrap_or_default()});
        self.call("Page.handleJavaScriptDialog", answer).await?;
        self.within(1000, |state| state.dialog.is_none()).await;
        Ok(())
    }

    /// All leave together, so a button is let go even if its press opens a dialog.
    async fn send<const N: usize>(&self, method: &'static str, events: [Value; N]) -> Result<()> {
        try_join_all(events.map(|event| self.call(method, event))).await?;
        Ok(())
    }
}
