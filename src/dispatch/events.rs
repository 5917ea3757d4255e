//! What every client and every capability may hear of.

use std::sync::Arc;

use canopy_protocol::Event;
use tokio::sync::broadcast;

/// A listener that falls this far behind is told that it missed some.
const BACKLOG: usize = 1024;

#[derive(Clone)]
pub struct Events(broadcast::Sender<Arc<Event>>);

impl Default for Events {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Events {
    pub fn publish(&self, event: Event) {
        // It is fine that nobody listens.
        let _ = self.0.send(Arc::new(event));
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Event>> {
        self.0.subscribe()
    }
}
