//! The means to end a harness that has stalled.

use std::time::Duration;

use super::health::Patience;
use crate::dispatch::Services;
use crate::process::Processes;

/// Between TERM and KILL. A stalled harness has nothing to save.
const GRACE: Duration = Duration::from_secs(5);

pub struct Watchdog {
    pub patience: Patience,
    processes: Processes,
    key: String,
}

impl Watchdog {
    pub fn new(services: &Services, key: &str) -> Self {
        let settings = services.config.current();
        let patience = Patience {
            silence: Duration::from_secs(settings.silence_seconds),
            retries: Duration::from_secs(settings.retry_patience_seconds),
        };
        Self { patience, processes: services.processes.clone(), key: key.into() }
    }

    pub fn end_process(&self) {
        self.processes.end(&self.key, GRACE);
    }
}
