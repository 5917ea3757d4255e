//! Keys and clicks of the browser view.

mod following;
mod page;
mod replay;

use canopy_protocol::browser::{CloseTab, Control};
use ratatui::layout::Position;

use super::perform::moved;
use super::{Effect, Purpose, Step};
use crate::action::browser::BrowserAction;
use crate::state::browser::film::Shot;
use crate::state::browser::{Errand, Picker, Spot};
use crate::state::dialog::{Confirm, Intent};
use crate::state::pointer::Grab;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Lane,
    /// By the tab's id.
    Watch(String),
    Unwatch,
    Recordings,
    /// By the recording's id.
    Steps(String),
    Frame(Shot),
    Input,
    Control,
}

impl Asked {
    pub fn is_routine(&self) -> bool {
        !matches!(self, Self::Input | Self::Control)
    }

    /// What is typed next depends on the answer.
    pub fn holds_keys(&self) -> bool {
        matches!(self, Self::Control | Self::Recordings)
    }
}

impl Step<'_> {
    pub(super) fn perform_in_browser(&mut self, action: BrowserAction) {
        use BrowserAction::*;
        let view = &mut self.state.browser;
        match (action, view.tab().cloned()) {
            (Recordings, _) => {
                view.picker = Some(Picker::default());
                self.list_recordings();
            }
            (_, None) => {}
            (TakeOver, Some(tab)) => self.run_errand(Errand::Control(tab.id, Control::TakenOver)),
            (Stop, Some(tab)) => self.run_errand(Errand::Control(tab.id, Control::Stopped)),
            (HandBack, Some(tab)) => self.run_errand(Errand::Control(tab.id, Control::Agent)),
            (UsePage, Some(tab)) => view.in_use = Some(tab.id),
            (Replay, _) => self.replay_from(u64::MAX),
            (Enlarge, _) => view.is_enlarged ^= true,
            (CopyAddress, Some(tab)) => {
                self.state.announce(Role::Done, "Copied the page's address.");
                self.state.last_selection = Some(tab.url.clone());
                self.effects.push(Effect::Copy(tab.url));
            }
            (CloseTab, Some(tab)) => self.confirm_first(Confirm {
                title: format!("Close {}?", tab.id),
                consequence: format!(
                    "What is typed on its page is lost, and {} can no longer use it. Its \
                     recording stays.",
                    tab.session
                ),
                verb: "close",
                intent: Intent::CloseBrowserTab(tab.id),
            }),
        }
    }

    pub(super) fn close_browser_tab(&mut self, tab: String) {
        let done = Purpose::Announce(format!("Closed {tab}."));
        self.ask(&CloseTab { tab }, done);
    }

    pub(super) fn scroll_browser(&mut self, lines: i64) {
        let view = &mut self.state.browser;
        if view.replay.is_some() {
            self.step_by(lines);
        } else if let Some(Picker { recordings, cursor, .. }) = &mut view.picker {
            *cursor = moved(*cursor, lines, recordings.as_ref().map_or(0, Vec::len));
        } else if view.in_use.is_none()
            && let Some(place) = view.lane.tabs.iter().position(|tab| Some(tab) == view.tab())
        {
            let place = moved(place, lines.signum(), view.lane.tabs.len());
            view.selected = Some(view.lane.tabs[place].id.clone());
        }
    }

    pub(super) fn click_in_browser(&mut self, spot: Spot, at: Position, clicks: u8) {
        let view = &mut self.state.browser;
        match spot {
            Spot::Picture(area) => self.click_on_page(area, at),
            Spot::Tab(id) => (view.selected, view.in_use) = (Some(id), None),
            Spot::Recording(place) => {
                view.picker.iter_mut().for_each(|picker| picker.cursor = place);
                if clicks == 2 {
                    self.play();
                }
            }
            Spot::Step(n) => self.replay_from(n),
            Spot::Filter(tab) => view.replay.iter_mut().for_each(|it| it.only_tab = tab.clone()),
            Spot::Timeline(track) => {
                self.state.pointer.grab = Some(Grab::Timeline(track));
                self.scrub(track, at);
            }
        }
    }

    pub(super) fn back_in_browser(&mut self) -> bool {
        let view = &mut self.state.browser;
        view.in_use.take().is_some()
            || view.replay.take().is_some()
            || view.picker.take().is_some()
            || std::mem::take(&mut view.is_enlarged)
    }
}
