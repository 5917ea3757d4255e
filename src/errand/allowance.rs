//! An errand's time, which stands still while the errand waits for a person.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout};

use crate::dispatch::Services;

/// What the keeper remembers of an errand that has waited, for the next daemon.
#[derive(Serialize, Deserialize)]
enum Clock {
    Stopped { left: Duration },
    Running { due: Timestamp },
}

fn key(id: &str) -> String {
    format!("errand/{id}/clock")
}

/// What the errand has left, if it has ever waited. The time since its start then says nothing.
pub fn recall(services: &Services, id: &str) -> Option<Duration> {
    Some(match serde_json::from_str(&services.processes.recall(&key(id))?).ok()? {
        Clock::Stopped { left } => left,
        Clock::Running { due } => {
            Timestamp::now().duration_until(due).try_into().unwrap_or_default()
        }
    })
}

pub fn forget(services: &Services, id: &str) {
    services.processes.remember(&key(id), None);
}

/// Ends when the errand has been at work for `left`.
pub async fn run_out(services: &Services, id: &str, mut left: Duration) {
    let remember =
        |clock: Clock| services.processes.remember(&key(id), serde_json::to_string(&clock).ok());
    let mut waiting = services.waiting.subscribe();
    let mut has_waited = recall(services, id).is_some();
    loop {
        if has_waited {
            let due = Timestamp::now().checked_add(left).unwrap_or(Timestamp::MAX);
            remember(Clock::Running { due });
        }
        let began = Instant::now();
        if timeout(left, waiting.wait_for(|keys| keys.contains(id))).await.is_err() {
            return;
        }
        left = left.saturating_sub(began.elapsed());
        remember(Clock::Stopped { left });
        drop(waiting.wait_for(|keys| !keys.contains(id)).await);
        has_waited = true;
    }
}
