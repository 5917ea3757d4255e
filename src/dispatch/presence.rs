//! When a person last typed. A connection alone is no person, whoever holds it.

use jiff::Timestamp;
use parking_lot::Mutex;

#[derive(Default)]
pub struct Presence(Mutex<Option<Timestamp>>);

impl Presence {
    pub fn note_typing(&self) {
        *self.0.lock() = Some(Timestamp::now());
    }

    pub fn typed_at(&self) -> Option<Timestamp> {
        *self.0.lock()
    }
}
