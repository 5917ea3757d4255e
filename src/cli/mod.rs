//! The command line: a thin remote control. A command sends requests and prints their replies.

mod arguments;
mod background;
mod browser;
mod budget;
mod choice;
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
mod exit;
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

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::Parser;

use crate::home::Home;
use crate::keeper::{self, Mode};
use arguments::{Arguments, Command};
use context::Context;
use exit::{EXIT_PAUSED, EXIT_UNREACHABLE};

pub fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|misuse| exit::leave_on(&misuse));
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
    outcome.unwrap_or_else(|failure| exit::report(&failure))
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
