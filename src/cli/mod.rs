//! The command line: a thin remote control. A command sends requests and prints their replies.

mod background;
mod browser;
mod budget;
mod clean;
mod completions;
mod config;
mod context;
mod crew;
mod daemon;
mod diff;
mod doctor;
mod editor;
mod examples;
mod faults;
mod graph;
mod host;
mod inbox;
mod installing;
mod man;
mod mcp;
mod metrics;
mod missions;
mod models;
mod mutex;
mod nesting;
mod node;
mod notify;
mod output;
mod over_ssh;
mod overview;
mod owner;
mod permit;
mod person;
mod prompting;
mod queue;
mod rag;
mod registry;
mod relay;
mod remote;
mod report;
mod restore;
mod roster;
mod run;
mod sandbox;
mod service;
mod session;
mod setup;
mod shelf;
mod skill;
mod spec;
mod thread;
mod tui;
mod update;
mod waiting;
mod when;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::error::ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand};
use clap::{CommandFactory, Parser, Subcommand};

use crate::home::Home;
use crate::keeper::{self, Mode};
use crate::store::Trouble;
use crate::{redact, ssh};
use context::Context;

const EVERYWHERE: &str = "On every command";

const EXIT_USAGE: u8 = 2;
const EXIT_UNREACHABLE: u8 = 3;
const EXIT_PAUSED: u8 = 4;

/// The terminal multiplexer that finishes your backlog. With no command, it opens the TUI.
#[derive(Parser)]
#[command(name = "canopy", version, max_term_width = 100)]
struct Arguments {
    /// The port on which a daemon that this starts serves MCP [default: 7755, or a free one]
    #[arg(short, long, global = true, help_heading = EVERYWHERE)]
    port: Option<u16>,
    /// Do it on this server: a saved host, or whatever `ssh` takes. Paths are the server's
    #[arg(long, global = true, help_heading = EVERYWHERE, value_name = "SSH TARGET")]
    #[arg(value_parser = ssh::checked_target, allow_hyphen_values = true)]
    host: Option<String>,
    /// Do it in this folder, which with --host is one of the server's
    #[arg(short = 'C', global = true, help_heading = EVERYWHERE, value_name = "FOLDER")]
    start_in: Option<PathBuf>,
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

pub fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|misuse| leave_on(&misuse));
    // Parsing has built every command, which the keeper and the TUI would carry for life.
    crate::process::return_free_memory();
    let outcome = match arguments {
        Arguments { host: Some(host), command: Some(Command::Shelf(command)), .. }
            if command.carries_files() =>
        {
            shelf::run_against(&host, command).map(|()| ExitCode::SUCCESS)
        }
        Arguments {
            host: Some(host),
            command: Some(Command::Browser(browser::Command::Screenshot(picture))),
            ..
        } => over_ssh::near::connect(&host)
            .and_then(|connection| picture.save(connection))
            .map(|()| ExitCode::SUCCESS),
        Arguments { host: Some(host), .. } => over_ssh::near::run(&host),
        arguments => run_here(arguments),
    };
    outcome.unwrap_or_else(|failure| report(&failure))
}

/// Prints help or a usage error. That repeats what was typed, which may be a token.
fn leave_on(misuse: &clap::Error) -> ! {
    // Only help pays for its examples.
    if let DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand = misuse.kind()
        && let Err(help) =
            overview::grouped(examples::added_to(Arguments::command())).try_get_matches()
    {
        help.exit()
    }
    let mut text = misuse.to_string();
    redact::hide_tokens(&mut text);
    if text == misuse.to_string() {
        misuse.exit()
    }
    output::note(text.trim_end());
    std::process::exit(EXIT_USAGE.into())
}

fn run_here(Arguments { port, start_in, command, .. }: Arguments) -> Result<ExitCode> {
    let home = Home::locate();
    if let Some(folder) = start_in {
        let whole = crate::home::expand(&folder.to_string_lossy(), std::env::home_dir());
        std::env::set_current_dir(whole)
            .with_context(|| format!("cannot enter {}, which -C names", folder.display()))?;
    }
    match command {
        // A service's user may have no home, nor has whoever builds a package.
        Some(Command::Relay(arguments)) => relay::run(arguments).map(|()| ExitCode::SUCCESS),
        Some(Command::Completions { shell }) => {
            completions::print(shell).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Man) => man::print().map(|()| ExitCode::SUCCESS),
        command => run(&Context { home: home?, port }, command),
    }
}

fn run(context: &Context, command: Option<Command>) -> Result<ExitCode> {
    let Some(command) = command else { return tui::resume(context).map(|()| ExitCode::SUCCESS) };
    if let Command::OverSsh | Command::Keeper | Command::Serve { .. } = command {
        owner::refuse_agents("take one of Canopy's own roles")?;
    }
    match command {
        Command::Run(arguments) => return run::run(context, arguments),
        Command::Land { graph } => run::land(context, graph)?,
        Command::Diff(arguments) => diff::run(context, arguments)?,
        Command::Demo(watch) => return run::demo(context, &watch),
        Command::StandIn { has_limit } => run::stand_in(context, has_limit)?,
        Command::New(new) => session::open_new(context, new)?,
        Command::Attach { session } => session::attach(context, session)?,
        Command::Ls(list) => session::run(context, session::Command::List(list))?,
        Command::Inbox(arguments) => return inbox::run(context, arguments),
        Command::Autonomy(arguments) => inbox::autonomy(context, arguments)?,
        Command::Notify(command) => return notify::run(context, command),
        Command::Ask(arguments) => return thread::ask(context, arguments),
        Command::Thread(arguments) => return thread::run(context, arguments),
        Command::Session(command) => session::run(context, command)?,
        Command::Agent(command) => return background::run(context, command),
        Command::Shelf(command) => shelf::run(context, command)?,
        Command::Rag(command) => rag::run(context, command)?,
        Command::ReadPdf { seconds } => output::raw(&crate::rag::pdf::answer(seconds)?)?,
        Command::Browser(command) => browser::run(context, command)?,
        Command::Graph(command) => return graph::run(context, command),
        Command::Spec(command) => spec::run(context, command)?,
        Command::Queue(command) => queue::run(context, command)?,
        Command::Node(command) => node::run(context, command)?,
        Command::Skill(command) => return skill::run(context, command),
        Command::Roster(command) => roster::run(context, command)?,
        Command::Models(arguments) => models::list(context, arguments)?,
        Command::Probe(arguments) => return models::probe(context, arguments),
        Command::Crew(command) => crew::run(context, command)?,
        Command::Mutex(command) => mutex::run(context, command)?,
        Command::Sandbox(command) => sandbox::run(context, command)?,
        Command::Mcp(command) => mcp::run(context, command)?,
        Command::Stdio => mcp::serve_stdio(context)?,
        Command::Report { verdict, summary, output, finding } => {
            report::send(context, verdict, summary.unwrap_or_default(), output, finding)?
        }
        Command::Remote(command) => remote::run(context, command)?,
        Command::Host(command) => host::run(context, command)?,
        Command::Metrics { json } => metrics::print(context, json)?,
        Command::Permit { harness } => permit::run(context, harness),
        Command::OverSsh => return over_ssh::far::serve(),
        Command::Missions(arguments) => missions::run(context, arguments)?,
        Command::Clean(arguments) => clean::run(context, arguments)?,
        Command::Config(command) => config::run(context, command)?,
        Command::Daemon(command) => return daemon::run(context, command),
        Command::Setup(arguments) => setup::run(context, arguments)?,
        Command::Doctor(arguments) => return doctor::run(context, arguments),
        Command::Update(arguments) => return update::run(context, arguments),
        Command::Registry(registry::Command::Refresh(how)) => registry::refresh(context, how)?,
        Command::Relay(arguments) => relay::run(arguments)?,
        Command::Completions { shell } => completions::print(shell)?,
        Command::Man => man::print()?,
        Command::Keeper => keeper::run(&context.home, context.port, Mode::Background)?,
        Command::Serve { foreground } => crate::daemon::run(context.home.clone(), foreground)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// For the few commands that do the work themselves, since they must work with no daemon.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

fn report(failure: &anyhow::Error) -> ExitCode {
    if failure.is::<output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    if context::is_unreachable(failure) {
        output::note(&match failure.downcast_ref::<context::OutOfOrder>() {
            Some(why) => format!("canopy: daemon not reachable: {why}"),
            None if Home::locate().is_ok_and(|home| keeper::standing(&home).is_some()) => {
                "canopy: daemon not reachable: it went away before it answered; the request was \
                 not sent again, so see whether it took effect"
                    .into()
            }
            None => "canopy: daemon not reachable; start it with `canopy daemon start`".into(),
        });
        return ExitCode::from(EXIT_UNREACHABLE);
    }
    // A command that reads the database itself may be the first to meet a bad page.
    let trouble = Home::locate().ok().and_then(|home| Trouble::behind(failure, &home.database()));
    output::note(&match trouble {
        Some(damage @ Trouble::Damaged(_)) if failure.is::<rusqlite::Error>() => {
            format!("canopy: {damage}")
        }
        _ => format!("canopy: {failure:#}"),
    });
    if failure.is::<ssh::Unreachable>() {
        ExitCode::from(EXIT_UNREACHABLE)
    } else {
        ExitCode::FAILURE
    }
}
