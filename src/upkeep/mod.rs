//! Keeping Canopy itself in order.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::advisory::{Advisories, ListAdvisories};

use crate::dispatch::{Call, Routes, Services};

pub struct Upkeep {
    services: Arc<Services>,
}

impl Upkeep {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self { services })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::advisories);
    }

    async fn advisories(self: Arc<Self>, _: Call, _: ListAdvisories) -> Result<Advisories> {
        Ok(Advisories { items: self.services.advisories.list() })
    }
}
