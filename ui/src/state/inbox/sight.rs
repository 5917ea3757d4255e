//! Whether the person can have seen the item that a key would answer.

use jiff::{SignedDuration, Timestamp};

/// Longer than a reaction takes, and than the pause before a held key starts to repeat.
const GLANCE: SignedDuration = SignedDuration::from_millis(750);

#[derive(Debug, Default)]
pub struct Sight {
    /// Since when the selected item has been on screen as it is.
    shown_at: Option<Timestamp>,
    /// Since when keys have gone to it too. Before that they were meant for another pane.
    focused_at: Option<Timestamp>,
    /// When an answer was last tried, so that a key that is held never gets through.
    pressed_at: Option<Timestamp>,
    /// Repeats pile up while a slow frame is drawn, so that time does not count as a pause.
    is_press_undrawn: bool,
}

/// How the selected item was drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Showing {
    pub has_focus: bool,
    /// A dialog hides it, but does not undo an earlier look.
    pub is_covered: bool,
}

impl Sight {
    pub fn lose(&mut self) {
        (self.shown_at, self.focused_at) = (None, None);
    }

    pub fn drawn(&mut self, showing: Option<Showing>, now: Timestamp) {
        if std::mem::take(&mut self.is_press_undrawn) {
            self.pressed_at = Some(now);
        }
        let Some(Showing { has_focus, is_covered }) = showing else { return self.lose() };
        let start = (!is_covered).then_some(now);
        self.shown_at = self.shown_at.or(start);
        self.focused_at = self.focused_at.or(start).filter(|_| has_focus);
    }

    /// A click is aimed at what it hits, wherever the focus was.
    pub fn clicked(&mut self) {
        self.focused_at = self.shown_at;
    }

    pub fn is_shown(&self) -> bool {
        self.shown_at.is_some()
    }

    /// From when keys answer, taking what has not begun yet to begin `now`.
    pub fn ready_at(&self, now: Timestamp) -> Timestamp {
        let since = self.focused_at.unwrap_or(now);
        since.max(self.pressed_at.unwrap_or(since)).checked_add(GLANCE).unwrap_or(Timestamp::MAX)
    }

    /// Tells whether a key that was pressed `at` may answer.
    pub fn press(&mut self, at: Timestamp) -> bool {
        let is_ready = self.ready_at(at) <= at;
        (self.pressed_at, self.is_press_undrawn) = (Some(at), true);
        is_ready
    }

    pub fn has_just_pressed(&self, at: Timestamp) -> bool {
        self.pressed_at.is_some_and(|pressed| at.duration_since(pressed) < GLANCE)
    }
}
