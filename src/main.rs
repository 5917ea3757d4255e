//! One binary, several roles: the command line, the TUI, the keeper and the daemon.
//! `docs/architecture.md` is the map.

mod browser;
mod cli;
mod daemon;
mod door;
mod keeper;

mod agents;
mod authoring;
mod catalog;
mod consent;
mod data;
mod documents;
mod inbox;
mod metrics;
mod missions;
mod notify;
mod own_graph;
mod permission;
mod planning;
mod preflight;
mod rag;
mod remote;
mod review;
mod risk;
mod run;
mod sandbox;
mod standing;
mod trigger;
mod upkeep;
mod uplink;
mod upload;

mod errand;

mod background;
mod backlog;
mod graph;
mod layout;
mod redact;
mod roster;
mod session;
mod settings;
mod skills;

mod dispatch;

mod clock;
mod config;
mod embedded;
mod file_watch;
mod git;
mod github;
mod harness;
mod home;
mod id;
mod kept;
mod process;
mod project;
mod relay;
mod schedule;
mod scribe;
mod shelf;
mod ssh;
mod store;
mod takeover;
mod terminal;
mod text;
mod thread;
mod vista;
mod web;
mod wording;

fn main() -> std::process::ExitCode {
    cli::main()
}
