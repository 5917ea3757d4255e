//! The message that takes the place of the hints.

use jiff::{SignedDuration, Timestamp};

use super::State;
use crate::theme::Role;

pub const NEWS_LASTS: SignedDuration = SignedDuration::from_secs(5);

/// A message in place of the hints, until the next key.
#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub role: Role,
    pub text: String,
    /// Mere news goes away by itself.
    pub until: Option<Timestamp>,
    /// Keys leave it until then, so that someone who is typing gets to read it.
    pub firm_until: Option<Timestamp>,
}

impl Notice {
    pub(super) fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), until: None, firm_until: None }
    }
}

impl State {
    pub fn notify(&mut self, role: Role, text: impl Into<String>) {
        self.notice = Some(Notice::new(role, text));
        self.dirty = true;
    }

    pub fn announce(&mut self, role: Role, text: impl Into<String>) {
        let until = self.now.checked_add(NEWS_LASTS).ok();
        self.notice = Some(Notice { until, ..Notice::new(role, text) });
        self.dirty = true;
    }

    /// For what the person has lost, and may not be looking for.
    pub fn insist(&mut self, role: Role, text: impl Into<String>) {
        let firm_until = self.now.checked_add(NEWS_LASTS).ok();
        self.notice = Some(Notice { firm_until, ..Notice::new(role, text) });
        self.dirty = true;
    }

    pub fn dismiss_notice(&mut self) {
        let is_firm = |notice: &Notice| notice.firm_until.is_some_and(|until| self.now < until);
        self.dirty |= self.notice.take_if(|notice| !is_firm(notice)).is_some();
    }
}
