//! `canopy agent`

mod flags;
mod printing;

use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use canopy_protocol::Event;
use canopy_protocol::background::{
    AddAgent, AddWatchingAgent, AgentRun, BackgroundAgent, DisableAgent, EnableAgent, GetAgent,
    GetAgentRuns, ListAgents, RemoveAgent, RunAgent, RunResult, StopAgent, UpdateAgent,
};
use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::Incoming;

use self::flags::{Timing, Watching, Work};
use super::{Context, graph, output, spec};
use crate::background::view;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the background agents, with when each runs next
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show one, with its prompt and its last run
    Show {
        agent: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add one that runs on a schedule, or once at a time
    #[command(mut_group("Timing", |group| group.required(true)))]
    Add {
        /// What to call it
        name: String,
        /// What to tell it, or - for standard input
        #[arg(long, allow_hyphen_values = true)]
        prompt: String,
        #[command(flatten)]
        timing: Timing,
        #[command(flatten)]
        work: Work,
    },
    /// Add one that runs when a file, or the files of a folder, change
    Watch {
        /// What to call it
        name: String,
        /// What to watch, from the agent's folder. It need not exist yet
        #[arg(long)]
        path: String,
        /// What to tell it, or - for standard input. {{FILE_PATH}} is what changed
        #[arg(long, allow_hyphen_values = true)]
        prompt: String,
        #[command(flatten)]
        watching: Watching,
        #[command(flatten)]
        work: Work,
    },
    /// Change one. What you leave out stays as it is
    Edit {
        agent: String,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// What to tell it, or - for standard input
        #[arg(long, allow_hyphen_values = true)]
        prompt: Option<String>,
        /// Watch this instead
        #[arg(long, conflicts_with = "Timing")]
        path: Option<String>,
        #[command(flatten)]
        timing: Timing,
        #[command(flatten)]
        watching: Watching,
        #[command(flatten)]
        work: Work,
    },
    /// Run one now, whatever its trigger
    Run {
        agent: String,
        /// Wait for the run, print its last words, and exit with its result
        #[arg(long)]
        wait: bool,
    },
    /// End its run. It fires again as usual
    Stop { agent: String },
    /// List its runs, the newest last
    Logs {
        agent: String,
        /// How many of the latest to list, up to 200
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
        /// Print the latest run's prompt and transcript instead
        #[arg(long)]
        transcript: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Let it fire again
    Enable { agent: String },
    /// Keep it from firing. A run that has begun goes on
    Disable { agent: String },
    /// Stop it, and delete it with its history
    Remove {
        agent: String,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let changed = match command {
        Command::List { json } => {
            let agents = context.connect()?.call(&ListAgents {})?.agents;
            return done(if json { output::json(&agents) } else { printing::list(&agents) });
        }
        Command::Show { agent, json } => {
            let agent = get(context, agent)?;
            return done(if json { output::json(&agent) } else { printing::show(&agent) });
        }
        Command::Logs { agent, limit, transcript, json } => {
            return done(logs(context, agent, limit, transcript, json));
        }
        Command::Run { agent, wait } => return run_now(context, agent, wait),
        Command::Remove { agent, yes } => return done(remove(context, agent, yes)),
        Command::Add { name, prompt, timing, work } => {
            let (prompt, timing, work) = (spec::input::text(prompt)?, timing.into(), work.into());
            context.connect()?.call(&AddAgent { name, prompt, timing, work })?
        }
        Command::Watch { name, path, prompt, watching, work } => {
            let (prompt, watching, work) =
                (spec::input::text(prompt)?, watching.into(), work.into());
            context.connect()?.call(&AddWatchingAgent { name, prompt, path, watching, work })?
        }
        Command::Edit { agent: id, name, prompt, path, timing, watching, work } => {
            let prompt = prompt.map(spec::input::text).transpose()?;
            let (timing, watching, work) = (timing.into(), watching.into(), work.into());
            context.connect()?.call(&UpdateAgent {
                id,
                name,
                prompt,
                path,
                timing,
                watching,
                work,
            })?
        }
        Command::Stop { agent: id } => {
            let stopped = context.connect()?.call(&StopAgent { id })?;
            return done(output::line(&format!("Stopped the run of `{}`.", stopped.name)));
        }
        Command::Enable { agent: id } => context.connect()?.call(&EnableAgent { id })?,
        Command::Disable { agent: id } => context.connect()?.call(&DisableAgent { id })?,
    };
    changed.warnings.iter().for_each(|warning| output::note(warning));
    done(output::line(&printing::outlook(&changed)))
}

fn done(outcome: Result<()>) -> Result<ExitCode> {
    outcome.map(|()| ExitCode::SUCCESS)
}

fn get(context: &Context, id: String) -> Result<BackgroundAgent> {
    if let Some(mut connection) = context.connect_if_running()? {
        return Ok(connection.call(&GetAgent { id })?);
    }
    let Some(database) = graph::database(context)? else {
        bail!("there are no background agents yet; make one with `canopy agent add`");
    };
    let agent = view::agent(&database, view::find(&database, &id)?)?;
    output::note(
        "The daemon is not running, so nothing fires; start it with `canopy daemon start`.",
    );
    Ok(view::with_no_daemon(agent))
}

fn logs(context: &Context, id: String, limit: u32, transcript: bool, json: bool) -> Result<()> {
    let mut runs = context.connect()?.call(&GetAgentRuns { id, limit: Some(limit) })?.runs;
    if transcript {
        let run = runs.into_iter().find_map(|run| run.run_id);
        let run = run.context("only a headless run has a transcript, and it has had none")?;
        return graph::transcript::run(
            context,
            graph::transcript::Command::Transcript { run, json },
        );
    }
    runs.reverse();
    if json { output::json(&runs) } else { printing::runs(&runs) }
}

fn remove(context: &Context, id: String, yes: bool) -> Result<()> {
    let mut connection = context.connect()?;
    let BackgroundAgent { id, name, .. } = connection.call(&GetAgent { id })?;
    if !yes {
        output::confirm(
            &format!("this deletes `{name}` with its prompt and its history"),
            "--yes",
        )?;
    }
    connection.call(&RemoveAgent { id })?;
    output::line(&format!("Removed `{name}`."))
}

fn run_now(context: &Context, id: String, wait: bool) -> Result<ExitCode> {
    let mut connection = context.connect()?;
    let agent = connection.call(&RunAgent { id })?;
    let mut run = agent.last.clone().context("the run is not in its history")?;
    if wait {
        run = await_end(context, connection, &agent.id, run)?;
    }
    printing::result(&agent.name, &run)
}

/// Goes on through a restart of the daemon, as the run does.
fn await_end(
    context: &Context,
    mut connection: Connection,
    id: &str,
    mut run: AgentRun,
) -> Result<AgentRun> {
    while run.result == RunResult::Running {
        match look_again(&mut connection, id, &mut run) {
            Err(ClientError::Unreachable) => connection = context.connect()?,
            outcome => outcome?,
        }
    }
    Ok(run)
}

/// Unless the run has ended, returns when there may be news of it.
fn look_again(
    connection: &mut Connection,
    id: &str,
    run: &mut AgentRun,
) -> Result<(), ClientError> {
    let runs = connection.call(&GetAgentRuns { id: id.into(), limit: None })?.runs;
    if let Some(same) = runs.into_iter().find(|it| it.fired_at == run.fired_at) {
        *run = same;
    }
    if run.result != RunResult::Running {
        return Ok(());
    }
    while let Some(incoming) = connection.receive()? {
        let Incoming::Event(event) = incoming else { continue };
        if let Event::AgentRunEnded { .. } | Event::GraphRemoved { .. } | Event::Error(_) = event {
            break;
        }
    }
    Ok(())
}
