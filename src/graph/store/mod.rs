//! The engine's tables. Every function works inside its caller's transaction.

pub mod flights;
pub mod graphs;
pub mod history;
pub mod intake;
pub mod journal;
pub mod lanes;
pub mod lease;
pub mod left_dirty;
pub mod log;
pub mod owed;
pub mod parked;
pub mod retention;
pub mod runs;
pub mod spend;
pub mod staff;
pub mod stopping;
pub mod stuck;
pub mod view;

pub const SCHEMA: &str = include_str!("schema.sql");
