//! The browser lane: tabs that agents drive, and that a person watches, takes over and replays.

mod acting;
mod cdp;
mod connecting;
mod destination;
mod driving;
pub mod extension;
mod launch;
mod looking;
mod opening;
mod options;
mod passwords;
mod recorder;
mod recordings;
mod scripting;
mod sessions;
mod sites;
mod tab;
mod watching;
mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::browser::{GetLane, Lane, ListTabs, Tabs};
use parking_lot::Mutex;

use crate::dispatch::{Call, Gate, Routes, Services};
use crate::shelf::Shelf;
use connecting::Links;
pub use launch::find as find_chromium;
pub use options::Options;
use sessions::{Driver, Session};
use tab::Tab;
pub use wire::Wire;

pub struct Browser {
    services: Arc<Services>,
    gate: Arc<dyn Gate>,
    shelf: Arc<Shelf>,
    /// Its address.
    cockpit: String,
    links: Links,
    sessions: Mutex<Vec<Arc<Session>>>,
    /// The oldest first.
    tabs: Mutex<Vec<Arc<Tab>>>,
    /// The latest that closed behind an agent's back, so that it can be told why.
    lost: Mutex<Vec<Arc<Tab>>>,
    /// Held from counting a session's tabs until the new one is listed.
    opening: tokio::sync::Mutex<()>,
    last_tab: AtomicU64,
}

impl Browser {
    pub fn start(
        services: Arc<Services>,
        gate: Arc<dyn Gate>,
        shelf: Arc<Shelf>,
        cockpit: String,
    ) -> Arc<Self> {
        Arc::new(Self {
            services,
            gate,
            shelf,
            cockpit,
            links: Links::default(),
            sessions: Mutex::default(),
            tabs: Mutex::default(),
            lost: Mutex::default(),
            opening: Default::default(),
            last_tab: AtomicU64::new(0),
        })
    }

    /// The tools do not come before the gate themselves: a click that a person allows an hour
    /// later would land on another page, and a parked fill would store its password.
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::status);
        routes.add(self, Self::start_session).ungated();
        routes.add(self, Self::end_session).ungated();
        routes.add(self, Self::open).ungated();
        routes.add(self, Self::list_tabs);
        routes.add(self, Self::navigate).ungated();
        routes.add(self, Self::snapshot);
        routes.add(self, Self::act).ungated();
        routes.add(self, Self::read);
        routes.add(self, Self::evaluate).ungated();
        routes.add(self, Self::wait);
        routes.add(self, Self::screenshot);
        routes.add(self, Self::console);
        routes.add(self, Self::resize).ungated();
        routes.add(self, Self::requests);
        routes.add(self, Self::response);
        routes.add(self, Self::close).ungated();
        routes.add(self, Self::use_site).tool_name(None);
        routes.assess(self, Self::assess_site);

        routes.add(self, Self::watch);
        routes.add(self, Self::unwatch);
        routes.add(self, Self::set_control);
        routes.add(self, Self::send_input);
        routes.add(self, Self::list_recordings);
        routes.add(self, Self::recording);
        routes.add(self, Self::recorded_frame);
    }

    fn options(&self) -> Result<Options> {
        Ok(Options::read(&crate::process::own_environment(), &self.services.config.current())?)
    }

    async fn status(self: Arc<Self>, call: Call, _: GetLane) -> Result<Lane> {
        Ok(self.lane(&Driver::of(&call)?))
    }

    async fn list_tabs(self: Arc<Self>, call: Call, request: ListTabs) -> Result<Tabs> {
        let mut tabs = self.lane(&Driver::of(&call)?).tabs;
        if let Some(wanted) = request.session {
            tabs.retain(|tab| tab.session == wanted || tab.recording == wanted);
        }
        Ok(Tabs { tabs })
    }

    fn lane(&self, driver: &Driver) -> Lane {
        let (sessions, tabs) = (self.sessions.lock().clone(), self.tabs.lock().clone());
        let sessions = sessions.iter().filter(|session| driver.sees(session));
        let tabs = tabs.iter().filter(|tab| driver.sees(&tab.session));
        Lane {
            browser: self.links.preferred().map(|link| link.about.clone()),
            away: self.links.preferred().is_some_and(|link| link.is_away.load(Ordering::Relaxed)),
            sessions: sessions.map(|session| session.item.clone()).collect(),
            tabs: tabs.map(|tab| tab.item()).collect(),
            cockpit: self.cockpit.clone(),
        }
    }

    fn announce(&self) {
        self.services.events.publish(Event::BrowserChanged(Box::new(self.lane(&Driver::Owner))));
    }

    fn tabs_where(&self, is_wanted: impl Fn(&Tab) -> bool) -> Vec<Arc<Tab>> {
        self.tabs.lock().iter().filter(|tab| is_wanted(tab)).cloned().collect()
    }
}
