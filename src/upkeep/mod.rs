//! Keeping Canopy itself in order: its release, its harness profiles and its service.
//! Commands use the parts directly, since they must work with no daemon.

pub mod binary;
mod daily;
pub mod record;
pub mod registry;
pub mod release;
pub mod service;

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Done;
use canopy_protocol::advisory::{Advisories, Level, ListAdvisories};
use canopy_protocol::upkeep::ReloadUpkeep;
use tokio::sync::watch;

use crate::dispatch::{Call, Routes, Services};
use binary::Running;
use daily::Chore;

pub struct Upkeep {
    services: Arc<Services>,
    binary: Option<Running>,
    reloads: watch::Sender<()>,
}

impl Upkeep {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let reloads = watch::Sender::new(());
        for chore in [Chore::Release, Chore::Registry] {
            tokio::spawn(chore.keep_up(services.clone(), reloads.subscribe()));
        }
        Arc::new(Self { services, binary: Running::note().ok(), reloads })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::advisories);
        routes.add(self, Self::reload);
    }

    async fn advisories(self: Arc<Self>, _: Call, _: ListAdvisories) -> Result<Advisories> {
        // Whoever has upgraded opens a client next, so there is no need to watch the file.
        if self.binary.as_ref().is_some_and(Running::was_replaced) {
            let text = "Canopy's binary was replaced; `canopy daemon restart` runs the new one, \
                        and keeps agents running";
            self.services.advisories.set("upgrade", Level::Notice, text);
        }
        Ok(Advisories { items: self.services.advisories.list() })
    }

    async fn reload(self: Arc<Self>, _: Call, _: ReloadUpkeep) -> Result<Done> {
        self.reloads.send_replace(());
        let services = self.services.clone();
        tokio::task::spawn_blocking(move || services.config.reload()).await??;
        Ok(Done {})
    }
}
