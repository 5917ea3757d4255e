//! The interface from bytes typed to bytes painted, read back by an independent terminal.

mod advisories;
mod agents;
mod arranging;
mod backlog;
mod behaviour;
mod copying;
mod diagrams;
mod diffs;
mod files;
mod fixtures;
mod forms;
mod fuzz;
mod graph_editor;
mod graphs;
mod hosts;
mod hub;
mod inbox;
mod input;
mod offers;
mod outages;
mod painting;
mod rig;
mod roster;
mod session_text;
mod uploads;
mod views;
