//! Specs, the tasks that graphs work on, and the queues that order them.
//!
//! Every function works inside its caller's transaction. Nothing here knows what a graph is.

pub mod queue;
pub mod spec;

pub use spec::{NewSpec, Spec};

pub const SCHEMA: &str = include_str!("schema.sql");
