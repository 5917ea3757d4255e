//! The command line: a thin remote control. A command sends requests and prints their replies.

mod agent;
mod budget;
mod config;
mod context;
mod crew;
mod daemon;
mod diff;
mod editor;
mod graph;
mod installing;
mod mcp;
mod mutex;
mod nesting;
mod node;
mod output;
mod queue;
mod report;
mod roster;
mod run;
mod sandbox;
mod session;
mod spec;
mod tui;
mod when;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::home::Home;
use crate::keeper::{self, Mode};
use context::Context;

const EXIT_UNREACHABLE: u8 = 3;

/// The terminal multiplexer that finishes your backlog. With no command, it opens the TUI.
#[derive(Parser)]
#[command(name = "canopy", version, max_term_width = 100)]
struct Arguments {
    /// The port on which a daemon that this starts serves MCP [default: 7755, or a free one]
    #[arg(short, long, global = true, display_order = 100)]
    port: Option<u16>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Take tasks through implement, check, review and commit, onto a branch
    Run(run::Run),
    /// Merge a run's branch into the branch that is checked out
    Land {
        /// The run's name or id [default: this repository's latest]
        graph: Option<String>,
    },
    /// Show what a run, a spec, a sandbox or a session has changed
    Diff(diff::Diff),
    /// Watch a run in a scratch repository, with no agent CLI needed
    Demo(run::Watch),
    /// Start a shell, an agent or a command, and open the TUI on it
    New(session::New),
    /// Open the TUI as it was left, or on a session
    Attach { session: Option<String> },
    /// Start, read, type into and end sessions
    #[command(subcommand)]
    Session(session::Command),
    /// Make, run, inspect and steer graphs
    #[command(subcommand)]
    Graph(graph::Command),
    /// Write, import and inspect specs, the tasks that graphs work on
    #[command(subcommand)]
    Spec(spec::Command),
    /// Order and group specs
    #[command(subcommand)]
    Queue(queue::Command),
    /// List, install and remove reusable nodes
    #[command(subcommand)]
    Node(node::Command),
    /// See and say which agents are available
    #[command(subcommand)]
    Roster(roster::Command),
    /// Keep named lists of agents
    #[command(subcommand)]
    Crew(crew::Command),
    /// See who holds each mutex
    #[command(subcommand)]
    Mutex(mutex::Command),
    /// List, land, discard and restore the worktrees of graphs and sessions
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Add Canopy's tools to an agent CLI's own settings, or remove them
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Serve Canopy's MCP tools on standard input and output
    #[command(visible_alias = "bridge")]
    Stdio,
    /// Give a node's verdict, from inside its process
    Report {
        verdict: report::Verdict,
        /// What was done or found; after a fail, what must change
        #[arg(long, allow_hyphen_values = true)]
        summary: Option<String>,
        /// Details for the next node
        #[arg(long, allow_hyphen_values = true)]
        output: Option<String>,
        /// What a review found, as `severity[:file[:line]]: text`; may be repeated
        #[arg(long)]
        finding: Vec<canopy_protocol::graph::Finding>,
    },
    /// Read and change settings
    #[command(subcommand)]
    Config(config::Command),
    /// Start, stop and inspect the daemon
    #[command(subcommand)]
    Daemon(daemon::Command),

    /// The demo's agent
    #[command(hide = true)]
    StandIn {
        #[arg(long)]
        has_limit: bool,
    },
    /// The keeper's role, in the background
    #[command(hide = true)]
    Keeper,
    /// The daemon's role, under a keeper
    #[command(hide = true)]
    Serve {
        #[arg(long)]
        foreground: bool,
    },
}

pub fn main() -> ExitCode {
    let Arguments { port, command } = Arguments::parse();
    let outcome = Home::locate().and_then(|home| run(&Context { home, port }, command));
    outcome.unwrap_or_else(|failure| report(&failure))
}

fn run(context: &Context, command: Option<Command>) -> Result<ExitCode> {
    let Some(command) = command else { return tui::resume(context).map(|()| ExitCode::SUCCESS) };
    match command {
        Command::Run(arguments) => return run::run(context, arguments),
        Command::Land { graph } => run::land(context, graph)?,
        Command::Diff(arguments) => diff::run(context, arguments)?,
        Command::Demo(watch) => return run::demo(context, &watch),
        Command::StandIn { has_limit } => run::stand_in(context, has_limit)?,
        Command::New(new) => session::open_new(context, new)?,
        Command::Attach { session } => session::attach(context, session)?,
        Command::Session(command) => session::run(context, command)?,
        Command::Graph(command) => return graph::run(context, command),
        Command::Spec(command) => spec::run(context, command)?,
        Command::Queue(command) => queue::run(context, command)?,
        Command::Node(command) => node::run(context, command)?,
        Command::Roster(command) => roster::run(context, command)?,
        Command::Crew(command) => crew::run(context, command)?,
        Command::Mutex(command) => mutex::run(context, command)?,
        Command::Sandbox(command) => sandbox::run(context, command)?,
        Command::Mcp(command) => mcp::run(context, command)?,
        Command::Stdio => mcp::serve_stdio(context)?,
        Command::Report { verdict, summary, output, finding } => {
            report::send(context, verdict, summary.unwrap_or_default(), output, finding)?
        }
        Command::Config(command) => config::run(context, command)?,
        Command::Daemon(command) => return daemon::run(context, command),
        Command::Keeper => keeper::run(&context.home, context.port, Mode::Background)?,
        Command::Serve { foreground } => crate::daemon::run(context.home.clone(), foreground)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn report(failure: &anyhow::Error) -> ExitCode {
    if failure.is::<output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    if context::is_unreachable(failure) {
        output::note(&match failure.downcast_ref::<context::OutOfOrder>() {
            Some(why) => format!("canopy: daemon not reachable: {why}"),
            None => "canopy: daemon not reachable; start it with `canopy daemon start`".into(),
        });
        return ExitCode::from(EXIT_UNREACHABLE);
    }
    output::note(&format!("canopy: {failure:#}"));
    ExitCode::FAILURE
}
