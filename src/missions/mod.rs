//! Missions. They hear of events and of requests that succeeded, so nothing else knows of them.

mod catalogue;
mod graphs;
mod ledger;
mod listening;
mod requests;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use canopy_protocol::Event;
use canopy_protocol::mission::{self, ListMissions, Mission};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::dispatch::{Call, Routes, Services};
use crate::home::Home;
use crate::kept;
use ledger::Ledger;

const KEPT: &str = "missions";

pub struct Missions {
    services: Arc<Services>,
    /// Or why it cannot be read. Then nothing is counted, so that the file is not written over.
    ledger: Result<Mutex<Ledger>, String>,
}

/// The list for when no daemon runs.
pub fn as_written(home: &Home) -> Result<Vec<Mission>> {
    let ledger = kept::as_written::<Ledger>(home, KEPT);
    Ok(ledger.map_err(|fault| anyhow!("{fault:#}; mend or remove it"))?.unwrap_or_default().list())
}

impl Missions {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let ledger = services.kept.get(KEPT).map(|it| Mutex::new(it.unwrap_or_default()));
        let ledger = ledger.map_err(|fault| {
            tracing::warn!("no mission is counted: {fault:#}");
            format!("{fault:#}; mend or remove it, then run `canopy daemon restart`")
        });
        let events = services.events.subscribe();
        let missions = Arc::new(Self { services, ledger });
        tokio::spawn(missions.clone().listen(events));
        missions
    }

    /// It comes after the routes of all that it observes.
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list).tool_name(None);
        self.observe_requests(routes);
    }

    async fn list(self: Arc<Self>, _: Call, _: ListMissions) -> Result<mission::Missions> {
        let ledger = self.ledger.as_ref().map_err(|fault| anyhow!("{fault}"))?;
        Ok(mission::Missions { missions: ledger.lock().list() })
    }

    fn is_open(&self, id: &str) -> bool {
        self.ledger.as_ref().is_ok_and(|ledger| !ledger.lock().is_unlocked(id))
    }

    fn unlock(&self, id: &str) {
        self.count(id, "");
    }

    /// The same `thing` counts once.
    fn count(&self, id: &str, thing: &str) {
        let Ok(mut ledger) = self.ledger.as_ref().map(Mutex::lock) else { return };
        if let Some(item) = ledger.count(id, thing, Timestamp::now()) {
            self.services.kept.put(KEPT, &*ledger);
            self.services.events.publish(Event::MissionAdvanced { item });
        }
    }
}
