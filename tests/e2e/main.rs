//! Canopy through its real binary, each test in a home of its own.

// A failed unwrap is a failed test, in the support code too.
#![allow(clippy::unwrap_used)]

#[macro_use]
mod support;

mod agents;
mod agents_live;
mod bridge;
mod browser;
mod command_line;
mod config;
mod daemon;
mod demo;
mod doors;
mod fidelity;
mod fuzz;
mod graph;
mod harnesses;
mod hosts;
mod hub;
mod inbox;
mod keeper;
mod manual;
mod mcp_settings;
mod metrics;
mod missions;
mod pane_limits;
mod panels;
mod panes;
mod permissions;
mod phone;
mod prompts;
mod protocol;
mod rag;
mod relay;
mod remote;
mod replay;
mod resume;
mod review;
mod run;
mod session;
mod shelf;
mod status;
mod surviving;
mod thread;
mod tui;
mod tui_inbox;
mod tui_outages;
mod upkeep;
mod uplink;
mod upload;
mod waiting;
mod worktree;
