//! The commands and the flags that all of them take. Each command's own are beside its code.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::{
    background, browser, clean, config, crew, daemon, diff, doctor, graph, host, inbox, mcp,
    missions, models, mutex, node, notify, permit, queue, rag, registry, relay, remote, report,
    roster, run, sandbox, session, setup, shelf, skill, spec, thread, update,
};
use crate::ssh;

const EVERYWHERE: &str = "On every command";

/// The terminal multiplexer that finishes your backlog. With no command, it opens the TUI.
#[derive(Parser)]
#[command(name = "canopy", version, max_term_width = 100)]
pub struct Arguments {
    /// The port on which a daemon that this starts serves MCP [default: 7755, or a free one]
    #[arg(short, long, global = true, help_heading = EVERYWHERE)]
    pub port: Option<u16>,
    /// Do it on this server: a saved host, or whatever `ssh` takes. Paths are the server's
    #[arg(long, global = true, help_heading = EVERYWHERE, value_name = "SSH TARGET")]
    #[arg(value_parser = ssh::checked_target, allow_hyphen_values = true)]
    pub host: Option<String>,
    /// Do it in this folder, which with --host is one of the server's
    #[arg(short = 'C', global = true, help_heading = EVERYWHERE, value_name = "FOLDER")]
    pub start_in: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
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
    /// List the sessions
    Ls(session::List),
    /// See and answer what waits for you
    Inbox(inbox::Inbox),
    /// Show or set how much agents may do unasked
    Autonomy(inbox::Autonomy),
    /// Try the way by which you are told when you are away
    #[command(subcommand)]
    Notify(notify::Command),
    /// Ask Canopy about your runs, or have it queue work, and print the answer
    Ask(thread::Ask),
    /// Keep conversations with Canopy, and escalate them to full sessions
    Thread(thread::Arguments),
    /// Start, read, type into and end sessions
    #[command(subcommand)]
    Session(session::Command),
    /// Run a prompt on a schedule, at a time, or when files change
    #[command(subcommand)]
    Agent(background::Command),
    /// Pass files to and from agents
    #[command(subcommand)]
    Shelf(shelf::Command),
    /// Search your documents, and the notes that agents keep
    #[command(subcommand)]
    Rag(rag::Command),
    /// See, take over and stop the tabs that agents drive in a browser
    #[command(subcommand)]
    Browser(browser::Command),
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
    /// List the skills that nodes can be given, and fetch those that come from git
    #[command(subcommand)]
    Skill(skill::Command),
    /// See and say which agents are available
    #[command(subcommand)]
    Roster(roster::Command),
    /// List the models that each agent CLI offers
    Models(models::Models),
    /// Try whether agents answer, with a one-line prompt; exit 1 if one does not
    Probe(models::Probe),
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
    /// Reach Canopy from a phone: pair browsers, and trust guests
    #[command(subcommand)]
    Remote(remote::Command),
    /// Save the servers that the TUI shows beside this machine
    #[command(subcommand)]
    Host(host::Command),
    /// Show how hard the machine is working, and the CPU and memory of each session
    Metrics {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the missions that teach Canopy, and how to do those that are left
    Missions(missions::Arguments),
    /// Remove output, logs, uploads, demos and worktrees that are past their retention
    Clean(clean::Clean),
    /// Read and change settings
    #[command(subcommand)]
    Config(config::Command),
    /// Start, stop and inspect the daemon
    #[command(subcommand)]
    Daemon(daemon::Command),
    /// Find the agent CLIs, and offer the optional steps
    Setup(setup::Setup),
    /// Check each part of Canopy, and name the fix for what is wrong
    Doctor(doctor::Doctor),
    /// Install the latest release from update.url; sessions and graphs go on
    Update(update::Update),
    /// Take harness profiles from a registry
    #[command(subcommand)]
    Registry(registry::Command),
    /// Be a relay, through which browsers find hosts from anywhere
    Relay(relay::Relay),
    /// Print the script with which a shell completes commands and flags
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,

    /// The demo's agent
    #[command(hide = true)]
    StandIn {
        #[arg(long)]
        has_limit: bool,
    },
    /// A harness's hook for its permission prompts
    #[command(hide = true)]
    Permit { harness: permit::Harness },
    /// The indexer's reader of the PDF on standard input
    #[command(hide = true)]
    ReadPdf { seconds: u64 },
    /// The server's side of --host
    #[command(hide = true)]
    OverSsh,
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
