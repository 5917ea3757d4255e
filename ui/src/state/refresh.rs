//! Paces the fetching of something that may change far more often than it is worth fetching.

use jiff::{SignedDuration, Timestamp};

/// The least time from one answer to the next request, unless a person is waiting.
pub const REST: SignedDuration = SignedDuration::from_millis(250);

#[derive(Debug, Default)]
pub struct Refresh {
    /// Nothing has changed since it was last asked for.
    fresh: bool,
    unanswered: usize,
    resting_until: Option<Timestamp>,
    /// A person is waiting for it.
    urgent: bool,
    /// When to call `is_due` again.
    pub due: Option<Timestamp>,
}

impl Refresh {
    pub fn outdate(&mut self) {
        self.fresh = false;
    }

    pub fn hurry(&mut self) {
        (self.fresh, self.urgent) = (false, true);
    }

    pub fn is_due(&mut self, now: Timestamp) -> bool {
        let wanted = !self.fresh && self.unanswered == 0;
        self.due = self.resting_until.filter(|&until| wanted && !self.urgent && now < until);
        wanted && self.due.is_none()
    }

    pub fn asked(&mut self) {
        (self.fresh, self.urgent, self.due) = (true, false, None);
        self.unanswered += 1;
    }

    /// `is_due` and, if it is, `asked`.
    pub fn begin(&mut self, now: Timestamp) -> bool {
        let is_due = self.is_due(now);
        if is_due {
            self.asked();
        }
        is_due
    }

    pub fn answered(&mut self, now: Timestamp) {
        self.unanswered = self.unanswered.saturating_sub(1);
        self.resting_until = now.checked_add(REST).ok();
    }

    pub fn is_awaited(&self) -> bool {
        self.unanswered > 0
    }
}
