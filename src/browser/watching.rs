//! A person watches a tab, takes it over, uses it and hands it back.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::browser::{Control, SendInput, SetControl, UnwatchTab, WatchTab};
use canopy_protocol::{Done, Error, Event};

use super::Browser;
use super::sessions::Driver;
use super::tab::{Key, Point, Tab};
use crate::dispatch::Call;

impl Browser {
    pub(super) async fn watch(self: Arc<Self>, call: Call, request: WatchTab) -> Result<Done> {
        let (tab, client) = (self.open_tab(&request.tab)?, call.client()?.clone());
        call.client()?.subscribe(subscription(&tab.id), async move {
            let mut watcher = tab.watch();
            while let Some(frame) = watcher.next().await {
                client.push(&Event::BrowserFrame(frame)).await;
                client.has_room().await;
            }
        });
        Ok(Done {})
    }

    pub(super) async fn unwatch(self: Arc<Self>, call: Call, request: UnwatchTab) -> Result<Done> {
        call.client()?.unsubscribe(&subscription(request.tab.trim()));
        Ok(Done {})
    }

    pub(super) async fn set_control(self: Arc<Self>, _: Call, request: SetControl) -> Result<Done> {
        let tab = self.open_tab(&request.tab)?;
        if request.control == Control::Agent {
            // What the user has typed must be known before the agent can look.
            self.refresh(&tab).await;
        }
        self.pass_control(&tab, request.control);
        Ok(Done {})
    }

    /// A stop is given to, and lifted from, all the tabs of an agent.
    pub(super) fn pass_control(&self, tab: &Arc<Tab>, control: Control) {
        let lifts_stop = control == Control::Agent && tab.control() == Control::Stopped;
        let follows = |other: &Tab| match other.control() {
            _ if other.id == tab.id => true,
            _ if other.session.driver != tab.session.driver => false,
            Control::Agent => control == Control::Stopped,
            Control::Stopped => lifts_stop,
            Control::TakenOver => false,
        };
        for tab in self.tabs_where(follows).iter().filter(|tab| tab.control() != control) {
            tab.set_control(control);
            let action = if control == Control::Agent { "handed_back" } else { control.as_str() };
            tab.record(action, "", &Ok(String::new()));
        }
        self.announce();
    }

    pub(super) async fn send_input(self: Arc<Self>, _: Call, input: SendInput) -> Result<Done> {
        let tab = self.open_tab(&input.tab)?;
        ensure!(
            tab.control() != Control::Agent,
            Error::busy(format!("the agent has {}; take it over first", tab.id))
        );
        if tab.dialog().is_some() {
            match input.key.as_deref() {
                Some(key @ ("Enter" | "Escape")) => tab.answer_dialog(key == "Enter", None).await?,
                _ => bail!(Error::busy("a dialog holds the page; press Enter or Escape")),
            }
            return Ok(Done {});
        }
        let sending = async {
            match (
                input.x.zip(input.y).map(|(x, y)| Point { x, y }),
                input.dy,
                input.text,
                input.key,
            ) {
                (Some(point), Some(dy), ..) => tab.wheel(point, 0.0, dy).await,
                (Some(point), None, ..) => tab.click(point).await,
                (None, _, Some(text), _) => tab.insert(&text).await,
                (None, _, None, Some(key)) => tab.press(&key.parse::<Key>()?).await,
                _ => bail!(Error::bad_request("give `x` and `y`, `text` or `key`")),
            }
        };
        tokio::select! {
            sent = sending => sent.map(|()| Done {}),
            _ = tab.raises_dialog() => Ok(Done {}),
        }
    }

    fn open_tab(&self, id: &str) -> Result<Arc<Tab>, Error> {
        let tab = self.find(&Driver::Owner, id)?;
        let ended = |why| Err(Error::not_found(format!("{} is gone: {why}", tab.id)));
        tab.ending().map_or(Ok(tab.clone()), |ending| ended(ending.in_words()))
    }
}

fn subscription(tab: &str) -> String {
    format!("browser {tab}")
}
