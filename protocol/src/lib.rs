//! What Canopy's daemon and its clients say to each other.
//!
//! Each capability has a module that declares its operations and the data they carry. Nothing
//! here knows how the daemon does the work or how a client shows it.

#[macro_use]
mod operation;

pub mod advisory;
pub mod agent;
pub mod authoring;
pub mod background;
pub mod backlog;
pub mod browser;
pub mod clean;
pub mod client;
pub mod consent;
pub mod crew;
pub mod daemon;
pub mod documents;
pub mod editing;
mod error;
mod event;
pub mod excerpt;
pub mod frame;
#[cfg(test)]
mod fuzz;
pub mod graph;
pub mod inbox;
pub mod input;
pub mod layout;
pub mod metrics;
pub mod mission;
pub mod moment;
pub mod notify;
pub mod permission;
pub mod preflight;
pub mod rag;
pub mod remote;
pub mod review;
pub mod roster;
pub mod run;
pub mod sandbox;
pub mod screen;
pub mod session;
pub mod settings;
pub mod shelf;
pub mod skew;
pub mod takeover;
pub mod thread;
pub mod tools;
pub mod trigger;
pub mod upkeep;
pub mod upload;
pub mod vista;

pub use error::{Error, ErrorCode};
pub use event::Event;
pub use operation::{Declaration, Done, Operation, Risk, Role};

/// The `proto` of the first frame. Additions are announced as features and leave it alone.
pub const PROTOCOL_VERSION: u32 = 2;

/// The largest frame that either side accepts.
pub const MAX_FRAME_BYTES: usize = 64 << 20;
