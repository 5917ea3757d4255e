//! Building and editing graphs and crews, one piece at a time.

use std::sync::Arc;

use crate::dispatch::{Routes, Services};
use crate::graph::Engine;

pub struct Authoring {
    services: Arc<Services>,
    engine: Arc<Engine>,
}

impl Authoring {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine })
    }

    pub fn routes(self: &Arc<Self>, _routes: &mut Routes) {}
}
