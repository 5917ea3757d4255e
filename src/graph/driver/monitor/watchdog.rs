//! The means to end a harness that has stalled.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::sync::watch;

use super::health::Patience;
use crate::dispatch::Services;
use crate::process::Processes;

/// Between TERM and KILL. A stalled harness has nothing to save.
const GRACE: Duration = Duration::from_secs(5);

pub struct Watchdog {
    pub patience: Patience,
    processes: Processes,
    key: String,
    waiting: watch::Receiver<BTreeSet<String>>,
    /// As of the last look.
    was_waiting: bool,
}

impl Watchdog {
    pub fn new(services: &Services, key: &str) -> Self {
        let settings = services.config.current();
        let patience = Patience {
            silence: Duration::from_secs(settings.silence_seconds),
            retries: Duration::from_secs(settings.retry_patience_seconds),
        };
        let (processes, waiting) = (services.processes.clone(), services.waiting.subscribe());
        Self { patience, processes, key: key.into(), waiting, was_waiting: false }
    }

    /// Whether it waits for a person, or has until now. Its silence is then no stall.
    pub fn has_excuse(&mut self) -> bool {
        let waits = self.waiting.borrow().contains(&self.key);
        std::mem::replace(&mut self.was_waiting, waits) || waits
    }

    pub fn is_waiting(&self) -> bool {
        self.was_waiting
    }

    /// Ends when a wait for a person has begun or ended since the last look.
    pub async fn wait_turned(&mut self) -> Option<()> {
        let has_turned = |keys: &BTreeSet<_>| keys.contains(&self.key) != self.was_waiting;
        self.waiting.wait_for(has_turned).await.ok().map(drop)
    }

    pub fn end_process(&self) {
        self.processes.end(&self.key, GRACE);
    }
}
