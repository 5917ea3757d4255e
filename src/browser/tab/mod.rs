//! One driven tab: what is known of it, and who has it.

mod aiming;
mod casting;
mod change;
mod events;
mod frames;
mod gestures;
mod input;
mod journal;
mod keys;
mod loading;
mod outline;
mod picture;
mod reading;
mod refs;
mod script;
mod styles;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::browser::{BrowserTab, Control, Frame as Picture, Step};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::cdp::{browser_has_gone, words};
use super::connecting::Link;
use super::sessions::Session;
use crate::redact::redact;
pub use aiming::Aim;
pub use events::Upshot;
use frames::Frame;
pub use gestures::Move;
pub use input::Point;
use journal::Journal;
pub use keys::Key;
use refs::Refs;

/// These leave the page looking as it did.
const UNPICTURED: [&str; 6] = ["snapshot", "read", "console", "requests", "request_body", "close"];

pub struct Tab {
    pub id: String,
    pub label: String,
    pub session: Arc<Session>,
    pub link: Arc<Link>,
    /// The browser's own name for it.
    pub target: String,
    /// The protocol session of its top frame.
    pub channel: String,
    /// Held by whatever moves the page.
    pub turn: tokio::sync::Mutex<()>,
    /// A capture ends by putting back the size that it found, so no resize may come during one.
    lens: tokio::sync::Mutex<()>,
    state: watch::Sender<State>,
    casting: parking_lot::Mutex<casting::Casting>,
    live: watch::Sender<Option<Picture>>,
}

#[derive(Default)]
struct State {
    url: String,
    title: String,
    control: Control,
    /// How many of its agent's calls wait in the inbox.
    asks: isize,
    ending: Option<Ending>,
    /// In words.
    dialog: Option<String>,
    dialogs_raised: u64,
    main_frame: String,
    frames: BTreeMap<String, Frame>,
    /// Those of its cross-origin frames and workers.
    more_channels: Vec<String>,
    is_loading: bool,
    /// The page has asked for a navigation that has not begun.
    is_leaving: bool,
    /// The loader of a step in the history whose page has yet to come. From the back/forward
    /// cache it comes only after loading has stopped.
    returning: Option<String>,
    documents: u64,
    /// The error of the last document that was asked for.
    network_error: Option<String>,
    /// Why there is no page to look at.
    failure: Option<String>,
    journal: Journal,
    refs: Refs,
    /// What a change report tells beside the page's own changes, or else the next result does.
    news: Vec<String>,
    is_opening_popup: bool,
    /// The frame and the input of a file chooser that was kept from opening.
    chooser: Option<(String, u64)>,
    last_pictured: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Closed,
    ClosedInBrowser,
    BrowserGone,
}

impl Ending {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Closed => "it was closed",
            Self::ClosedInBrowser => "the user or its own page closed it",
            Self::BrowserGone => "the browser closed",
        }
    }
}

impl Tab {
    pub async fn attach(
        link: Arc<Link>,
        target: &str,
        id: String,
        session: Arc<Session>,
        label: String,
    ) -> Result<Arc<Self>> {
        let wanted = json!({"targetId": target, "flatten": true});
        let attached = link.cdp.call("", "Target.attachToTarget", wanted).await?;
        Ok(Arc::new(Self {
            id,
            label,
            session,
            lens: Default::default(),
            link,
            target: target.into(),
            channel: words(&attached["sessionId"]).into(),
            turn: Default::default(),
            state: Default::default(),
            casting: Default::default(),
            live: Default::default(),
        }))
    }

    pub fn item(&self) -> BrowserTab {
        let (state, passwords) = (self.state.borrow(), self.session.passwords.lock());
        BrowserTab {
            id: self.id.clone(),
            session: self.session.item.name.clone(),
            recording: self.session.item.id.clone(),
            label: self.label.clone(),
            url: passwords.hide(&format!("{:.2000}", state.url)),
            title: passwords.hide(&state.title),
            control: state.control,
            asking: state.asks > 0,
            dialog: state.dialog.as_ref().map(|words| passwords.hide(words)),
        }
    }

    pub fn url(&self) -> String {
        self.state.borrow().url.clone()
    }

    pub fn control(&self) -> Control {
        self.state.borrow().control
    }

    pub fn ending(&self) -> Option<Ending> {
        self.state.borrow().ending
    }

    pub fn dialog(&self) -> Option<String> {
        self.state.borrow().dialog.clone()
    }

    /// False if it had ended before.
    pub fn end(&self, ending: Ending) -> bool {
        self.state.send_if_modified(|state| {
            let is_first = state.ending.is_none();
            state.ending.get_or_insert(ending);
            (state.journal, state.refs) = Default::default();
            is_first
        })
    }

    pub fn set_control(&self, control: Control) {
        self.state.send_modify(|state| state.control = control);
        self.frames().iter().for_each(|frame| self.show_control(frame));
        let keeps_choosers = json!({"enabled": control == Control::Agent});
        for channel in self.channels() {
            self.link.cdp.tell(
                &channel,
                "Page.setInterceptFileChooserDialog",
                keeps_choosers.clone(),
            );
        }
    }

    pub fn count_asks(&self, more: isize) {
        self.state.send_modify(|state| state.asks += more);
        self.frames().iter().take(1).for_each(|top| self.show_control(top));
    }

    pub fn refuse_unless_the_agents(&self) -> Result<(), Error> {
        self.refusal(self.control(), None).map_or(Ok(()), Err)
    }

    pub fn refuse_if_unusable(&self, is_agent: bool) -> Result<(), Error> {
        let control = if is_agent { self.control() } else { Control::Agent };
        self.refusal(control, self.ending()).map_or(Ok(()), Err)
    }

    pub async fn becomes_unusable(&self, is_agent: bool) -> Error {
        let mut changes = self.state.subscribe();
        loop {
            if let Err(refusal) = self.refuse_if_unusable(is_agent) {
                return refusal;
            }
            let _ = changes.changed().await;
        }
    }

    fn refusal(&self, control: Control, ending: Option<Ending>) -> Option<Error> {
        let id = &self.id;
        Some(match (ending, control) {
            (Some(Ending::BrowserGone), _) => browser_has_gone(),
            (Some(ending), _) => Error::not_found(format!("{id} is gone: {}", ending.in_words())),
            (None, Control::Agent) => return None,
            (None, Control::TakenOver) => Error::forbidden(format!(
                "the user took over {id}; stop, and check in with them. They can hand it back"
            )),
            (None, Control::Stopped) => Error::forbidden(format!(
                "the user stopped your work in the browser; halt the task and tell them where it \
                 stands. They can hand {id} back, or close it"
            )),
        })
    }

    /// Ends when a new dialog opens, which holds up every call of the page.
    pub fn raises_dialog(&self) -> impl Future<Output = String> {
        let raised = self.state.borrow().dialogs_raised;
        async move {
            self.until(|state| state.dialogs_raised > raised).await;
            let dialog = self.dialog().unwrap_or("a dialog".into());
            format!("{dialog} opened; answer it with action accept or dismiss")
        }
    }

    pub fn record(self: &Arc<Self>, action: &str, detail: &str, outcome: &Result<String, String>) {
        let passwords = self.session.passwords.lock().clone();
        let safe =
            |text: &str| format!("{:.2000}", redact(&passwords.hide(&format!("{text:.8000}"))));
        let (Ok(told) | Err(told)) = outcome;
        let step = Step {
            at: Timestamp::now(),
            tab: self.id.clone(),
            action: action.into(),
            detail: safe(detail),
            url: safe(&self.url()),
            outcome: safe(told),
            failed: outcome.is_err(),
            ..Step::default()
        };
        let is_pictured = !UNPICTURED.contains(&action);
        if is_pictured {
            self.state.send_modify(|state| state.last_pictured = step.at);
        }
        self.session
            .recorder
            .add(step, if is_pictured { Arc::downgrade(self) } else { Weak::new() });
    }

    fn call(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.link.cdp.call(&self.channel, method, params)
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        // The sender is this tab's own, so it cannot have gone.
        let _ = self.state.subscribe().wait_for(holds).await;
    }

    /// False if it did not come to hold in time.
    async fn within(&self, ms: u64, holds: impl Fn(&State) -> bool) -> bool {
        tokio::time::timeout(std::time::Duration::from_millis(ms), self.until(holds)).await.is_ok()
    }

    fn change<T: Default>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = T::default();
        self.state.send_modify(|state| result = change(state));
        result
    }
}
