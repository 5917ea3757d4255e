//! The graph engine: it takes the specs of a queue through a graph of agents, checks and commits.
//!
//! `machine` decides and has no I/O. `driver` stores each decision, then carries it out.

mod admission;
pub mod background;
pub mod budget;
mod control;
mod definition;
mod directed;
mod driver;
mod engine;
mod environments;
mod holding;
mod machine;
mod operations;
pub mod presets;
mod prompt;
pub mod proof;
pub mod report;
pub mod restored;
pub mod shape;
pub mod simulation;
mod steering;
mod store;
mod strays;
pub mod template;
pub mod transcript;
mod veil;
mod watch;
mod workspace;

pub use control::reset;
pub use definition::{Course, Definition, Firing, Preparation, Worktree};
pub use driver::RUN_TRAILER;
pub use driver::monitor::{Digest, monitor};
pub use engine::{Engine, Launch, Resumption, checked_lanes};
pub use holding::{Held, Parting, held_run};
pub use machine::{Exit, NO_AGENT, Printed};
pub use store::{
    SCHEMA, graphs, history, intake, log, owed, parked, retention, runs, spend, stuck, view,
};
pub use workspace::only_work;
