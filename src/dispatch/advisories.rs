//! Standing facts that a person should see. Any capability may raise one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use canopy_protocol::Event;
use canopy_protocol::advisory::{Advisory, Level};
use parking_lot::Mutex;

use super::Events;

pub struct Advisories {
    by_topic: Mutex<BTreeMap<String, Advisory>>,
    events: Events,
}

impl Advisories {
    pub fn new(events: Events) -> Self {
        Self { by_topic: Mutex::default(), events }
    }

    /// Replaces whatever was said on `topic`. Clients hear only of a change.
    pub fn set(&self, topic: &str, level: Level, text: impl Into<String>) {
        let advisory = Advisory { topic: topic.into(), level, text: text.into() };
        let mut by_topic = self.by_topic.lock();
        if by_topic.insert(topic.into(), advisory.clone()) != Some(advisory) {
            self.events.publish(Event::AdvisoriesChanged { items: by_urgency(&by_topic) });
        }
    }

    pub fn clear(&self, topic: &str) {
        let mut by_topic = self.by_topic.lock();
        if by_topic.remove(topic).is_some() {
            self.events.publish(Event::AdvisoriesChanged { items: by_urgency(&by_topic) });
        }
    }

    pub fn list(&self) -> Vec<Advisory> {
        by_urgency(&self.by_topic.lock())
    }
}

fn by_urgency(by_topic: &BTreeMap<String, Advisory>) -> Vec<Advisory> {
    let mut items: Vec<_> = by_topic.values().cloned().collect();
    items.sort_by_key(|advisory| Reverse(advisory.level));
    items
}
