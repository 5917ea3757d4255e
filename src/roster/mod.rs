//! Who can work: usage limits, the roster that remembers them, crews and mutexes.

mod arbiter;
pub mod crews;
mod desk;
mod entries;
mod line;
mod marks;

pub use arbiter::{Arbiter, Ticket};
pub use desk::{RosterDesk, entry_of};
pub use entries::{Absence, Roster};
pub use line::Claim;
pub use marks::{LOGIN_REJECTED, forget, forgive, lift, mark_trouble, needs_paying, note_success};

pub const SCHEMA: &str = include_str!("schema.sql");

#[cfg(test)]
mod tests;
