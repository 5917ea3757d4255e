//! One binary, several roles: the command line, the TUI, the keeper and the daemon.
//! `docs/architecture.md` is the map.

mod agents;
mod authoring;
mod background;
mod backlog;
mod browser;
mod catalog;
mod cli;
mod clock;
mod config;
mod consent;
mod daemon;
mod data;
mod dispatch;
mod documents;
mod door;
mod embedded;
mod errand;
mod file_watch;
mod git;
mod github;
mod graph;
mod harness;
mod home;
mod id;
mod inbox;
mod keeper;
mod kept;
mod layout;
mod metrics;
mod missions;
mod notify;
mod own_graph;
mod permission;
mod planning;
mod preflight;
mod process;
mod project;
mod rag;
mod redact;
mod relay;
mod remote;
mod review;
mod risk;
mod roster;
mod run;
mod sandbox;
mod schedule;
mod scribe;
mod session;
mod settings;
mod shelf;
mod skills;
mod ssh;
mod standing;
mod store;
mod takeover;
mod terminal;
mod text;
mod thread;
mod trigger;
mod upkeep;
mod uplink;
mod upload;
mod vista;
mod web;
mod wording;

fn main() -> std::process::ExitCode {
    cli::main()
}
