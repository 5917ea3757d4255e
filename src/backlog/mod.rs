//! Specs, the tasks that graphs work on, with their notes and the queues that order them.
//!
//! Each function that takes a connection works inside its caller's transaction. Nothing here knows what a graph is.

pub mod after;
mod heading;
pub mod import;
pub mod notes;
pub mod order;
pub mod queue;
pub mod sections;
pub mod spec;
pub mod tasks;
pub mod view;
pub mod window;

pub use heading::TYPES;
pub use spec::{NewSpec, Spec, SpecChange};

pub const SCHEMA: &str = include_str!("schema.sql");

#[cfg(test)]
mod tests;
