//! The graph engine: it takes the specs of a queue through a graph of agents, checks and commits.
//!
//! `machine` decides and has no I/O. `driver` stores each decision, then carries it out.

mod definition;
mod driver;
mod engine;
mod machine;
mod operations;
mod prompt;
mod redact;
mod shape;
mod store;
mod template;
mod transcript;
mod watch;
mod workspace;

pub use definition::{Definition, OnSpecFailure, Preparation, Worktree};
pub use engine::Engine;
pub use store::runs::as_duration;
pub use store::{SCHEMA, graphs, view};
