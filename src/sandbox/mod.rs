//! Listing, landing, discarding and restoring the worktrees in which graphs have run.

use std::sync::Arc;

use crate::dispatch::{Routes, Services};
use crate::graph::Engine;

pub struct Sandboxes {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

impl Sandboxes {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, _routes: &mut Routes) {}
}
