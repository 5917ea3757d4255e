//! Who can work: usage limits, the roster that remembers them, crews and mutexes.

pub mod crews;
pub mod limit;

use std::sync::Arc;

use crate::dispatch::{Routes, Services};

pub const SCHEMA: &str = "";

pub struct RosterDesk {
    services: Arc<Services>,
}

impl RosterDesk {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self { services })
    }

    pub fn routes(self: &Arc<Self>, _routes: &mut Routes) {}
}
