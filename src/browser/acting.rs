//! `browser_act`: one gesture on one element, and what it changed.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::Error;
use canopy_protocol::browser::{Act, Gesture, Report};
use canopy_protocol::shelf::{MAX_FILE_BYTES, MAX_PATHS};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Browser;
use super::passwords::HIDDEN;
use super::sessions::Driver;
use super::tab::{Aim, Key, Move, Point, Tab};
use crate::dispatch::Call;

const MAX_TEXT_BYTES: usize = 1 << 20;

impl Browser {
    pub(super) async fn act(self: Arc<Self>, call: Call, wish: Act) -> Result<Report> {
        let was_lost = self.find(&Driver::of(&call)?, &wish.tab)?.ending().is_some();
        let tab = self.tab_for(&call, &wish.tab).await?;
        let detail = Mutex::new(wish.target.map(|it| format!("[{it}]")).unwrap_or_default());
        let acting = async {
            // A key or a point would land on a page that the agent has not seen.
            let reopened = "nothing was done, since the page was loaded afresh; take a snapshot";
            ensure!(!was_lost || tab.ending().is_some(), Error::busy(reopened));
            let (aim, gesture) = self.gesture(&call, &wish).await?;
            let after =
                self.perform(&call, &tab, aim, gesture, &detail, wish.verify != Some(false));
            Ok(Report { after: after.await?, ..Report::default() })
        };
        self.drive(&call, &tab, wish.action.as_str(), &|| detail.lock().clone(), acting).await
    }

    async fn perform(
        &self,
        call: &Call,
        tab: &Arc<Tab>,
        aim: Aim,
        gesture: Move,
        detail: &Mutex<String>,
        verifies: bool,
    ) -> Result<Option<String>> {
        let _turn = tab.turn.lock().await;
        if let Move::Answer { accepts, text } = &gesture {
            let none = || Error::bad_request("no dialog is open; click a modal's own buttons");
            *detail.lock() = tab.dialog().ok_or_else(none)?;
            self.ask_for_site(call, tab, &tab.main_frame().await?.origin).await?;
            let before = tab.before_answering();
            tab.answer_dialog(*accepts, text.as_deref()).await?;
            return Ok(Some(tab.changes_since(before, Some("the dialog closed".into())).await));
        }
        let target = loop {
            let target = tab.target(aim).await?;
            let mut has_waited = false;
            for origin in &target.origins {
                has_waited |= self.ask_for_site(call, tab, origin).await?;
            }
            if !has_waited {
                break target;
            }
        };
        *detail.lock() = match &gesture {
            Move::Fill(_) | Move::Press(_) if target.is_password => {
                format!("{} with {HIDDEN}", target.name)
            }
            Move::Fill(text) => format!("{} with {text:?}", target.name),
            Move::Press(key) => format!("{key} in {}", target.name),
            _ => target.name.clone(),
        };
        if let (Move::Fill(text), true) = (&gesture, target.is_password) {
            tab.session.passwords.lock().learn(text);
        }
        let point = tab.approach(&target, &gesture).await?;
        let before = tab.before_acting().await;
        let told = tab.make(&gesture, &target, point).await?;
        Ok(if verifies { Some(tab.changes_since(before, told).await) } else { told })
    }

    async fn gesture(&self, call: &Call, wish: &Act) -> Result<(Aim, Move)> {
        let needs =
            |what: &str| Error::bad_request(format!("browser_act: {} needs {what}", wish.action));
        let aim = match (wish.target, wish.x, wish.y, wish.action) {
            (Some(number), None, None, _) => Aim::Ref(number),
            (.., Gesture::Fill | Gesture::Upload) => bail!(needs("`ref`, and no `x` or `y`")),
            (None, Some(x), Some(y), _) => Aim::At(Point { x, y }),
            (None, None, None, Gesture::Scroll) => Aim::Middle,
            (None, None, None, Gesture::Press | Gesture::Accept | Gesture::Dismiss) => Aim::Focus,
            _ => bail!(needs("either `ref`, or `x` and `y`")),
        };
        let given = [
            (
                "text",
                wish.text.as_ref().is_some_and(|it| !it.is_empty()),
                &[Gesture::Fill, Gesture::Accept][..],
            ),
            ("key", wish.key.as_ref().is_some_and(|it| !it.is_empty()), &[Gesture::Press]),
            ("files", wish.files.as_ref().is_some_and(|it| !it.is_empty()), &[Gesture::Upload]),
        ];
        for (name, _, takers) in given.iter().filter(|(_, is_given, _)| *is_given) {
            let stray = format!("browser_act: `{name}` is for {}, not {}", takers[0], wish.action);
            ensure!(takers.contains(&wish.action), Error::bad_request(stray));
        }
        let is_short = wish.text.as_ref().is_none_or(|text| text.len() <= MAX_TEXT_BYTES);
        ensure!(is_short, Error::too_large("`text` has 1 MiB at most"));
        let gesture = match wish.action {
            Gesture::Click => Move::Click,
            Gesture::Hover => Move::Hover,
            Gesture::Fill => Move::Fill(wish.text.clone().ok_or_else(|| needs("`text`"))?),
            Gesture::Press => {
                Move::Press(wish.key.as_ref().ok_or_else(|| needs("`key`"))?.parse::<Key>()?)
            }
            Gesture::Scroll => Move::Scroll { dx: wish.dx, dy: wish.dy },
            Gesture::Upload => {
                let files = wish.files.as_deref().filter(|it| (1..=MAX_PATHS).contains(&it.len()));
                let files = files.ok_or_else(|| needs(&format!("1 to {MAX_PATHS} `files`")))?;
                Move::Upload(self.contents(call, files).await?)
            }
            Gesture::Accept => Move::Answer { accepts: true, text: wish.text.clone() },
            Gesture::Dismiss => Move::Answer { accepts: false, text: None },
        };
        Ok((aim, gesture))
    }

    /// The page is handed bytes and no path, since its browser may be on another machine.
    async fn contents(&self, call: &Call, files: &[String]) -> Result<Value> {
        let (mut contents, mut size) = (Vec::new(), 0);
        for written in files {
            let (name, bytes) = self.shelf.bytes_for(call, written).await?;
            size += bytes.len() as u64;
            let large = format!("an upload has {} MiB at most", MAX_FILE_BYTES >> 20);
            ensure!(size <= MAX_FILE_BYTES, Error::too_large(large));
            let mime = mime_guess::from_path(&name).first_raw().unwrap_or_default();
            let base64 = tokio::task::spawn_blocking(|| BASE64_STANDARD.encode(bytes)).await?;
            contents.push(json!({"name": name, "mime": mime, "base64": base64}));
        }
        Ok(contents.into())
    }
}
