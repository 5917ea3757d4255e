//! Which threads a REST client follows, and so may be the panel of. It has no connection to go by,
//! so it counts for a while after each request.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::dispatch::Call;

/// Longer than any one wait for rows.
const MEMORY: Duration = Duration::from_secs(90);

#[derive(Default)]
pub struct Followers(Mutex<HashMap<String, Instant>>);

impl Followers {
    pub fn note(&self, call: &Call, thread_id: &str) {
        if call.client.is_none() {
            let mut seen = self.0.lock();
            seen.retain(|_, at| at.elapsed() < MEMORY);
            seen.insert(thread_id.into(), Instant::now());
        }
    }

    pub fn has_any(&self, thread_id: &str) -> bool {
        self.0.lock().get(thread_id).is_some_and(|at| at.elapsed() < MEMORY)
    }
}
