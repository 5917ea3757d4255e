//! Other machines, reached through the system's OpenSSH, with Canopy at the far end.

mod channel;
mod client;
mod failure;
mod invocation;
mod saved;
mod server;

pub use channel::{Channel, GREETING, read_message, write_message};
pub use client::end_all;
pub use failure::Unreachable;
pub use invocation::Prompts;
pub use saved::Saved;
pub use server::{Server, checked_target};
