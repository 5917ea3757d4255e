//! An agent's status from what it says of itself. It knows no clock, process or screen.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use canopy_protocol::session::SessionStatus::{
    self, Blocked, Done, Failed, Idle, Unknown, Working,
};
use serde::{Deserialize, Serialize};

use crate::harness::StatusRules;
use crate::text;

const LONGEST_DETAIL: usize = 200;
const MOST_ASKS: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub status: SessionStatus,
    pub detail: Option<String>,
}

impl Reading {
    pub fn new(status: SessionStatus, detail: Option<&str>) -> Self {
        let detail = detail.filter(|_| matches!(status, Blocked | Failed));
        let detail = detail.map(|it| text::printable(it).chars().take(LONGEST_DETAIL).collect());
        Self { status, detail }
    }
}

impl From<SessionStatus> for Reading {
    fn from(status: SessionStatus) -> Self {
        Self { status, detail: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Signal {
    /// The body of an OSC 7501.
    Report(String),
    Hook(Reading),
    Title(String),
    /// What the screen shows, of an agent whose profile has `status.busy`.
    Shown(Reading),
}

impl Signal {
    pub fn app(&self) -> Option<&str> {
        if let Self::Report(body) = self { field(body, "app") } else { None }
    }
}

/// What the screen shows. It can only cast doubt on an agent that seems to be at rest.
#[derive(Debug, Clone, PartialEq)]
pub enum Scene {
    /// Its profile describes no input box.
    Undescribed,
    /// The input box, with what has been typed.
    InputBox(String),
    /// A dialog that its profile knows, with what that asks for.
    Dialog(String),
    Other,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Machine {
    report: Option<Reading>,
    /// The parts that are blocked, such as a start-up dialog, by their id in reports.
    asks: BTreeMap<String, Reading>,
    hook: Option<Reading>,
    title: Option<Reading>,
}

impl Machine {
    pub fn hear(&mut self, signal: Signal, rules: &StatusRules) {
        match signal {
            Signal::Report(body) => self.hear_report(&body, rules),
            Signal::Hook(reading) => self.hook = Some(reading),
            Signal::Title(title) if !rules.is_on_screen() => {
                self.see(rules.of_title(&title).map(Reading::from));
            }
            Signal::Title(_) => {}
            Signal::Shown(reading) => self.see(Some(reading)),
        }
    }

    fn see(&mut self, reading: Option<Reading>) {
        let before = self.title.take();
        self.title = match (before.as_ref().map(|reading| reading.status), reading) {
            // A title or a screen has one look for every kind of rest.
            (Some(Failed), Some(Reading { status: Idle, .. })) => before,
            (Some(Working | Done), Some(Reading { status: Idle, .. })) => Some(Done.into()),
            (_, reading) => reading,
        };
    }

    /// Whether a turn counts as done only because the agent has come to rest.
    pub fn presumes_done(&self) -> bool {
        self.stated().is_none() && self.title.as_ref().is_some_and(|it| it.status == Done)
    }

    pub fn correct_end(&mut self, reading: Reading) {
        self.title = Some(reading);
    }

    fn hear_report(&mut self, body: &str, rules: &StatusRules) {
        let message = field(body, "msg")
            .and_then(|encoded| STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok())
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let message = message.as_deref();
        let status = match field(body, "state") {
            Some("working") if message.is_some_and(|it| rules.means_only_jobs(it)) => Some(Done),
            Some("working") => Some(Working),
            Some("idle") => Some(Idle),
            Some("blocked") => Some(Blocked),
            Some("done") => Some(Done),
            Some("error") => Some(Failed),
            Some("clear") => None,
            _ => Some(Unknown),
        };
        let reading = status.map(|status| Reading::new(status, message.or(field(body, "kind"))));
        match (field(body, "id"), reading) {
            (None, None) => (self.report, self.asks) = Default::default(),
            (None, reading) => self.report = reading,
            (Some(id), Some(ask)) if ask.status == Blocked && self.asks.len() < MOST_ASKS => {
                self.asks.insert(id.into(), ask);
            }
            (Some(id), _) => {
                let inner = format!("{id}/");
                self.asks.retain(|known, _| known != id && !known.starts_with(&inner));
            }
        }
    }

    /// Forgets how the last turn ended, so that the end of the next is news however short it is.
    pub fn expect_turn(&mut self) {
        for reading in [&mut self.report, &mut self.hook, &mut self.title].into_iter().flatten() {
            if matches!(reading.status, Done | Failed) {
                *reading = Idle.into();
            }
        }
    }

    /// The last word of the best source that has spoken.
    pub fn said(&self) -> Option<&Reading> {
        self.stated().or(self.title.as_ref())
    }

    fn stated(&self) -> Option<&Reading> {
        self.asks.values().next().or(self.report.as_ref()).or(self.hook.as_ref())
    }

    pub fn reading(&self, scene: impl FnOnce() -> Scene, is_printing: bool) -> Reading {
        let said = self.said();
        match said {
            Some(said) if matches!(said.status, Working | Blocked) => return said.clone(),
            Some(said) if said.status != Idle && self.stated().is_some() => return said.clone(),
            _ => {}
        }
        match (said, scene()) {
            (_, Scene::Dialog(ask)) => Reading::new(Blocked, Some(&ask)),
            (Some(_), Scene::Other) => Unknown.into(),
            (Some(said), _) => said.clone(),
            (None, _) if is_printing => Working.into(),
            (None, _) => Unknown.into(),
        }
    }
}

fn field<'a>(body: &'a str, key: &str) -> Option<&'a str> {
    body.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}
