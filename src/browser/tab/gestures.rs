//! Making one gesture, in view of whoever watches.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use serde_json::{Value, json};

use super::aiming::{REDRAW, Target};
use super::{Key, Point, Tab};

/// How long the cursor travels while somebody watches.
const TRAVEL_MS: u64 = 350;
const ARRIVAL: Duration = Duration::from_secs(5);

pub enum Move {
    Click,
    Hover,
    Fill(String),
    Press(Key),
    Scroll {
        dx: Option<f64>,
        dy: Option<f64>,
    },
    /// Each file's `name`, `mime` and `base64`.
    Upload(Value),
    Answer {
        accepts: bool,
        text: Option<String>,
    },
}

/// While it lives, input passes the guard that keeps a person's from the page.
struct Admission<'a>(&'a Tab);

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        drop(self.0.present("admit", json!([false])));
    }
}

impl Tab {
    /// Takes the cursor to the target, unless it is the focus.
    pub async fn approach(&self, target: &Target, gesture: &Move) -> Result<Option<Point>> {
        let needs_enabled = !matches!(gesture, Move::Hover | Move::Scroll { .. });
        let find = async || match target.path.is_empty() {
            true => Ok(target.point),
            false => self.point_on(target, needs_enabled).await.map(Some),
        };
        let Some(point) = find().await? else { return Ok(None) };
        let ms = if self.is_watched() { TRAVEL_MS } else { 0 };
        self.present_on_top("point", json!([point.x, point.y, ms]));
        if ms == 0 {
            return Ok(Some(point));
        }
        tokio::time::sleep(Duration::from_millis(ms)).await;
        find().await
    }

    /// Gives what the page's changes would not tell.
    pub async fn make(
        &self,
        gesture: &Move,
        target: &Target,
        point: Option<Point>,
    ) -> Result<Option<String>> {
        let _admission = Admission(self);
        self.present("admit", json!([true])).await;
        let (node, point) =
            (target.path.last().map(|node| node.handle()), point.unwrap_or_default());
        let hint = |text: String| {
            self.present_on_top(
                "hint",
                json!([if target.is_password { "••••".into() } else { text }]),
            );
        };
        match gesture {
            Move::Click => self.click_on(target, point).await?,
            Move::Hover => self.hover(point).await?,
            Move::Press(key) => {
                hint(key.to_string());
                match node {
                    Some(node) => drop(self.probe_node(node, "giveFocus", json!([])).await?),
                    None if target.point.is_some() => self.click(point).await?,
                    None => {}
                }
                self.press(key).await?;
            }
            Move::Fill(text) => {
                hint(format!("{text:.40}"));
                return self.fill(target, text).await;
            }
            Move::Scroll { dx: None, dy: None } if node.is_some() => {
                return Ok(Some("it is in view".into()));
            }
            Move::Scroll { dx, dy } => {
                let told = match node {
                    Some(node) => self.probe_node(node, "scrollNear", json!([dx, dy])).await?,
                    None => {
                        self.probe(&self.main_frame().await?, "scrollAt", json!([point, dx, dy]))
                            .await?
                    }
                };
                match told.as_str() {
                    Some(told) => return Ok(Some(told.into())),
                    // A map or a frame has its own idea of scrolling.
                    None => {
                        self.wheel(
                            point,
                            dx.unwrap_or(0.0),
                            dy.unwrap_or(if dx.is_some() { 0.0 } else { 600.0 }),
                        )
                        .await?
                    }
                }
            }
            Move::Upload(files) => return self.upload(target, point, files).await,
            Move::Answer { accepts, text } => self.answer_dialog(*accepts, text.as_deref()).await?,
        }
        Ok(None)
    }

    /// The browser picks a click's frame by what it last drew, which lags behind a scroll. So in a
    /// frame, the button goes down only once the mouse has been seen to arrive.
    async fn click_on(&self, target: &Target, point: Point) -> Result<()> {
        let (began, in_frame) =
            (Instant::now(), target.path.last().filter(|_| target.path.len() > 1));
        while let Some(node) = in_frame {
            self.hover(point).await?;
            if self.probe_node(node.handle(), "hasMouse", json!([])).await? == true {
                break;
            }
            let missed = format!("nothing was done: the mouse does not reach {}", target.name);
            ensure!(began.elapsed() < ARRIVAL, Error::busy(missed));
            tokio::time::sleep(REDRAW).await;
        }
        self.click(point).await
    }

    async fn fill(&self, target: &Target, text: &str) -> Result<Option<String>> {
        let node = target.path.last().context("a field is named by its ref")?.handle();
        if self.probe_node(node, "beginFill", json!([text])).await? == "typed" {
            match text {
                "" => self.press(&"Delete".parse()?).await?,
                _ => self.insert(text).await?,
            }
        }
        // Its page may have been left by now.
        let told = self.probe_node(node, "endFill", json!([text])).await.unwrap_or_default();
        Ok(told.as_str().map(Into::into))
    }

    /// Many pages hide the input, and open its chooser from a button.
    async fn upload(&self, target: &Target, point: Point, files: &Value) -> Result<Option<String>> {
        let node = target.path.last().context("an input is named by its ref")?.handle();
        let mut input = None;
        if self.probe_node(node, "takesFiles", json!([])).await? != true {
            self.click_on(target, point).await?;
            self.within(2000, |state| state.chooser.is_some()).await;
            if let Some(place) = self.change(|state| state.chooser.take()) {
                input = self.node(&place).await;
            }
            if input.is_none() {
                let name = &target.name;
                bail!(Error::bad_request(format!(
                    "{name} was clicked, but opened no file chooser"
                )));
            }
        }
        let node = input.as_ref().map_or(node, |input| input.handle());
        Ok(self.probe_node(node, "giveFiles", json!([files])).await?.as_str().map(Into::into))
    }
}
