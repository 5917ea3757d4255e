//! The browser view: the tabs that agents drive, the picture of one, and recordings.

pub mod areas;
pub mod film;
pub mod replay;

use std::collections::VecDeque;

use canopy_protocol::browser::{BrowserSession, BrowserTab, Control, Lane, SendInput};
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::State;
use crate::action::browser::BrowserAction;
use crate::keymap::Context;
use crate::picture::{Format, Preference};
use crate::theme::ColorDepth;
use film::{Film, Shot};
use replay::{Log, Replay};

#[derive(Debug, Default)]
pub struct BrowserView {
    /// Its tabs are in the order of their sessions.
    pub lane: Lane,
    /// The lane has been asked for, and events keep it current from then on.
    pub is_followed: bool,
    /// A tab's id. While that is not listed, the last tab is selected.
    pub selected: Option<String>,
    /// The tab whose frames the daemon was asked to send.
    pub watched: Option<String>,
    /// The tab that keys go to.
    pub in_use: Option<String>,
    /// Until then, keys are taken to be meant for a page that was in use and is lost.
    pub deaf_until: Option<Timestamp>,
    /// The first is on its way. The daemon would not keep several in order.
    pub errands: VecDeque<Errand>,
    pub is_enlarged: bool,
    pub log: Log,
    pub film: Film,
    /// It lies over the live tabs, and a replay over it.
    pub picker: Option<Picker>,
    pub replay: Option<Replay>,
}

#[derive(Debug)]
pub enum Errand {
    Input(SendInput),
    Control(String, Control),
}

#[derive(Debug, Default)]
pub struct Picker {
    /// The newest first.
    pub recordings: Option<Vec<BrowserSession>>,
    pub is_asked: bool,
    pub cursor: usize,
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Tab(String),
    Recording(usize),
    /// By its number.
    Step(u64),
    Filter(Option<String>),
    Picture(Rect),
    Timeline(Rect),
}

impl BrowserView {
    pub fn tab(&self) -> Option<&BrowserTab> {
        let tabs = &self.lane.tabs;
        tabs.iter().find(|tab| Some(&tab.id) == self.selected.as_ref()).or(tabs.last())
    }

    /// The selected tab, unless recordings lie over it.
    pub fn live_tab(&self) -> Option<&BrowserTab> {
        self.tab().filter(|_| self.picker.is_none() && self.replay.is_none())
    }

    /// Whose steps are shown.
    pub fn recording(&self) -> Option<&str> {
        let live = || self.live_tab().map(|tab| tab.recording.as_str());
        self.replay.as_ref().map(|replay| replay.id.as_str()).or_else(live)
    }

    /// What the picture should be of.
    pub fn shot(&self) -> Option<Shot> {
        match &self.replay {
            Some(replay) => Some(Shot::Recorded(replay.id.clone(), replay.frame(&self.log)?)),
            None => self.live_tab().map(|tab| Shot::Live(tab.id.clone())),
        }
    }

    pub fn context(&self) -> Context {
        match self.picker.is_some() || self.replay.is_some() {
            true => Context::Replay,
            false if self.in_use.is_some() => Context::Page,
            false => Context::Browser,
        }
    }
}

impl State {
    /// tmux claims sixel whether or not its own terminal has it, so it gets graphics only on request.
    pub fn graphics_preference(&self) -> Preference {
        let is_colorless = self.options.theme.depth() == ColorDepth::None;
        match self.options.graphics {
            Preference::Auto if self.inside_tmux || is_colorless => Preference::Blocks,
            chosen => chosen,
        }
    }

    pub fn graphics_format(&self) -> Option<Format> {
        self.graphics.format(self.graphics_preference())
    }

    pub fn browser_refusal(&self, action: BrowserAction) -> Option<&'static str> {
        use BrowserAction::*;
        match (action, self.browser.tab().map(|tab| tab.control)) {
            (Recordings, _) => None,
            (_, None) => Some("No tab is open."),
            (TakeOver, Some(Control::TakenOver)) => Some("You have this tab already."),
            (UsePage, Some(Control::Agent)) => Some("The agent has this tab; take it over first."),
            (HandBack, Some(Control::Agent)) => Some("The agent has this tab already."),
            (Stop, Some(Control::Stopped)) => Some("This agent is stopped already."),
            _ => None,
        }
    }
}
