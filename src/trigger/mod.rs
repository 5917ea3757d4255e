//! What starts a graph by itself, and the hooks that follow its events.

use std::sync::Arc;

use anyhow::Result;

use crate::dispatch::{Routes, Services};
use crate::graph::Engine;
use crate::session::Sessions;

pub const SCHEMA: &str = "";

pub struct Triggers {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
}

impl Triggers {
    pub async fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { services, engine, sessions }))
    }

    pub fn routes(self: &Arc<Self>, _routes: &mut Routes) {}
}
