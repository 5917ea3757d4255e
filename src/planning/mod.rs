//! The operations on specs, notes and queues, which may be in use by graphs.

use std::sync::Arc;

use crate::dispatch::{Routes, Services};
use crate::graph::Engine;

pub struct Planning {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

impl Planning {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, _routes: &mut Routes) {}
}
