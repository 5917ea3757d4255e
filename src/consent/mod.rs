//! What agents may do through Canopy: the gate, and the dial and grants that it goes by.

mod allowing;
mod gate;
mod grants;
mod policy;
mod rule;

use std::sync::{Arc, OnceLock, Weak};

use anyhow::{Context, Result};
use canopy_protocol::advisory::Level::Warning;
use canopy_protocol::consent::{
    Autonomy, GetAutonomy, Grants, Level, ListGrants, RevokeGrant, SetAutonomy, SetCeiling,
};
use canopy_protocol::inbox::ItemKind;
use canopy_protocol::{Done, Event};
use tokio::sync::{Mutex, RwLock};

use crate::dispatch::{Call, Dispatcher, Routes, Services};
use crate::inbox::{Inbox, audit};
use crate::settings::SettingsDesk;
pub use grants::forget_grants;

const DIAL: &str = "consent.autonomy";
/// Of the advisory that says why the dial cannot be read.
pub const TOPIC: &str = "autonomy";

pub struct Consent {
    services: Arc<Services>,
    inbox: Arc<Inbox>,
    settings: Arc<SettingsDesk>,
    /// It holds this in turn, as its gate.
    dispatcher: OnceLock<Weak<Dispatcher>>,
    /// As it was last read.
    dial: Mutex<Option<Autonomy>>,
    /// An allowed action holds this alone from its last assessment into its start, so that no
    /// other agent's write changes what was shown in between.
    writing: Arc<RwLock<()>>,
}

impl Consent {
    pub fn start(
        services: Arc<Services>,
        inbox: Arc<Inbox>,
        settings: Arc<SettingsDesk>,
    ) -> Arc<Self> {
        let consent = Arc::new(Self {
            services,
            inbox,
            settings,
            dispatcher: OnceLock::new(),
            dial: Mutex::default(),
            writing: Arc::default(),
        });
        consent.inbox.add_desk(ItemKind::Consent, &consent, Self::answer);
        tokio::spawn(consent.clone().follow_settings());
        consent
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get_autonomy).tool_name(None);
        routes.add(self, Self::set_autonomy);
        routes.add(self, Self::set_ceiling);
        routes.add(self, Self::list_grants);
        routes.add(self, Self::revoke_grant);
    }

    fn dispatcher(&self) -> Result<Arc<Dispatcher>> {
        self.dispatcher.get().and_then(Weak::upgrade).context("the daemon is stopping")
    }

    async fn follow_settings(self: Arc<Self>) {
        let mut settings = self.services.config.subscribe();
        while self.read_dial().await.is_ok() && settings.changed().await.is_ok() {}
    }

    /// A choice or a policy that cannot be read counts as `ask`. A change is logged and published.
    async fn read_dial(&self) -> Result<Autonomy> {
        let mut last = self.dial.lock().await;
        let Services { config, advisories, events, store, .. } = &*self.services;
        let ceiling = tokio::task::spawn_blocking(policy::ceiling).await?;
        let requested =
            config.ensure_valid(DIAL).and_then(|()| Ok(config.current().autonomy.parse()?));
        match ceiling.as_ref().err().or(requested.as_ref().err()) {
            Some(fault) => {
                advisories.set(TOPIC, Warning, format!("agents ask for every write: {fault:#}"))
            }
            None => advisories.clear(TOPIC),
        }
        let dial =
            Autonomy::new(requested.unwrap_or(Level::Ask), ceiling.unwrap_or(Some(Level::Ask)));
        if last.replace(dial).is_some_and(|last| last != dial) {
            events.publish(Event::AutonomyChanged(dial));
            let ceiling = dial.org_max_autonomy.map_or("none", Level::as_str);
            let text = format!("{} (chosen {}, ceiling {ceiling})", dial.level, dial.requested);
            drop(store.transact(move |tx| audit::record(tx, &audit::entry("set", TOPIC, &text))));
        }
        Ok(dial)
    }

    async fn get_autonomy(self: Arc<Self>, _: Call, _: GetAutonomy) -> Result<Autonomy> {
        self.read_dial().await
    }

    async fn set_autonomy(self: Arc<Self>, _: Call, request: SetAutonomy) -> Result<Autonomy> {
        self.settings.change(move |config| config.set(DIAL, request.level.as_str())).await?;
        self.read_dial().await
    }

    async fn set_ceiling(self: Arc<Self>, _: Call, request: SetCeiling) -> Result<Autonomy> {
        // Nobody reads the file while it is half written.
        let reading = self.dial.lock().await;
        tokio::task::spawn_blocking(move || policy::set_ceiling(request.level)).await??;
        drop(reading);
        self.read_dial().await
    }

    async fn list_grants(self: Arc<Self>, _: Call, _: ListGrants) -> Result<Grants> {
        Ok(Grants { grants: self.services.store.transact(|tx| grants::all(tx)).await? })
    }

    async fn revoke_grant(self: Arc<Self>, _: Call, request: RevokeGrant) -> Result<Done> {
        let revoked = self.services.store.transact(move |tx| {
            grants::revoke(tx, &request.capability)?;
            audit::record(tx, &audit::entry("revoked", &request.capability, "its standing grant"))
        });
        revoked.await?;
        self.services.events.publish(Event::GrantsChanged);
        Ok(Done {})
    }
}
