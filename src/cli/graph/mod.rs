//! `canopy graph`

mod control;
mod documents;
mod edit;
mod info;
mod log;
mod progress;
mod schedule;
mod simulate;
mod standing;
mod takeover;
pub mod transcript;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use canopy_protocol::client::ClientError;
use canopy_protocol::graph::{
    GetGraph, Graph, GraphStatus, GraphSummary, ListGraphs, LogKind, ReadLog, ReportOnGraph,
    RunStatus, SpecStatus,
};
use rusqlite::Connection as Database;

use super::{Context, output};
use crate::cli::choice::one_of;
use crate::daemon::MIGRATIONS;
use crate::graph::view;
use crate::{git, id, store};
pub use log::{follow, latest_launch, print as print_log, wait};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the graphs, the most recently active first
    List {
        /// Only those of this folder
        #[arg(long)]
        workdir: Option<PathBuf>,
        /// Only those that are running
        #[arg(long)]
        running: bool,
        /// Also those that are archived
        #[arg(long)]
        archived: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a graph's state, its specs and its latest runs
    Info {
        graph: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print what has landed, what is parked and why, which limits were hit and what it cost
    Report {
        graph: String,
        /// Print JSON in place of Markdown
        #[arg(long)]
        json: bool,
    },
    #[command(flatten)]
    Transcript(transcript::Command),
    /// Print a graph's event log, oldest first
    Log {
        graph: String,
        /// From this RFC 3339 time, or this long ago, such as 2h
        #[arg(long)]
        since: Option<String>,
        /// Only events of this kind; may be repeated
        #[arg(long, value_parser = one_of(LogKind::ALL, LogKind::as_str))]
        kind: Vec<LogKind>,
        /// Only this spec's events
        #[arg(long)]
        spec: Option<String>,
        /// Keep printing until the graph stops
        #[arg(short, long, conflicts_with = "json")]
        follow: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    #[command(flatten)]
    Control(control::Command),
    #[command(flatten)]
    Takeover(takeover::Command),
    /// Show the route that some verdicts would take, with every other node passing; nothing runs
    Simulate(simulate::Arguments),
    #[command(flatten)]
    Schedule(schedule::Command),
    #[command(flatten)]
    Documents(documents::Command),
    #[command(flatten)]
    Edit(edit::Command),
}

pub fn run(context: &Context, mut command: Command) -> Result<ExitCode> {
    if let Command::Info { graph, .. }
    | Command::Report { graph, .. }
    | Command::Log { graph, .. } = &mut command
    {
        *graph = nearest(context, std::mem::take(graph));
    }
    match command {
        Command::Schedule(command) => return schedule::run(context, command),
        Command::Documents(command) => return documents::run(context, command),
        Command::Edit(command) => edit::run(context, command)?,
        Command::List { workdir, running, archived, json } => {
            list(context, workdir, [running, archived, json])?
        }
        Command::Info { graph, json: true } => output::json(&get(context, graph)?)?,
        Command::Info { graph, json: false } => info::print(&get(context, graph)?)?,
        Command::Report { graph: graph_id, json } => {
            let reply = context.connect()?.call(&ReportOnGraph { graph_id })?;
            if json {
                output::json(&reply.report)?
            } else {
                output::line(reply.markdown.trim_end())?
            }
        }
        Command::Transcript(command) => transcript::run(context, command)?,
        Command::Log { graph, since, kind, spec, follow, json } => {
            let since_ts = since.map(log::as_time);
            let (graph_id, kinds, spec_id) = (graph, kind, spec);
            let request = ReadLog { graph_id, since_ts, kinds, spec_id, ..ReadLog::default() };
            if json {
                log::print_json(context, request)?
            } else {
                log::print(context, request, follow)?
            }
        }
        Command::Takeover(command) => return takeover::run(context, command),
        Command::Simulate(arguments) => simulate::run(context, arguments)?,
        Command::Control(command) => return control::run(context, command),
    }
    Ok(ExitCode::SUCCESS)
}

/// Many repositories have a run called `tasks`, and the one of the current folder is meant.
/// A graph's file stands for the graph of its name.
pub fn nearest(context: &Context, mut wanted: String) -> String {
    if control::is_file(&wanted)
        && let Ok(document) = documents::document(context, wanted.as_ref())
    {
        wanted = document.name;
    }
    of_this_checkout(context).into_iter().find(|it| it.name == wanted).map_or(wanted, |it| it.id)
}

pub fn of_this_checkout(context: &Context) -> Vec<GraphSummary> {
    let folder = std::env::current_dir().unwrap_or_default();
    let Some(root) = git::checkout_holding(&folder) else {
        return Vec::new();
    };
    let workdir = Some(root.display().to_string());
    // Read even beside a daemon, whose restart would cut a request short. If it cannot be, the
    // name goes to the daemon as it is.
    let database = database(context).ok().flatten();
    database.and_then(|db| view::summaries(&db, workdir.as_deref()).ok()).unwrap_or_default()
}

/// What is stored, for when no daemon is running.
pub fn database(context: &Context) -> Result<Option<Database>> {
    store::open_read_only(&context.home.database(), MIGRATIONS)
}

/// With no daemon nothing runs, whatever was stored last.
fn stopped(status: GraphStatus) -> GraphStatus {
    if status == GraphStatus::Running { GraphStatus::Paused } else { status }
}

fn cut_short(mut graph: Graph) -> Graph {
    let state = &mut graph.state;
    (state.status, state.waiting) = (stopped(state.status), None);
    for run in state.runs.iter_mut().filter(|run| run.ended_at.is_none()) {
        (run.status, run.ended_at) = (RunStatus::Interrupted, Some(state.updated_at));
        state.nodes.remove(&run.node);
        if let Some(spec) = state.specs.iter_mut().find(|it| Some(&it.id) == run.spec_id.as_ref()) {
            spec.status = SpecStatus::Interrupted;
        }
    }
    graph
}

fn get(context: &Context, graph_id: String) -> Result<Graph> {
    if let Some(mut connection) = context.connect_if_running()? {
        return Ok(connection.call(&GetGraph { graph_id })?);
    }
    match database(context)? {
        Some(database) => view::graph(&database, &graph_id).map(cut_short),
        None => bail!("there are no graphs yet; make one with `canopy run`"),
    }
}

fn list(
    context: &Context,
    workdir: Option<PathBuf>,
    [running, archived, json]: [bool; 3],
) -> Result<()> {
    let whole = |path: PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path));
    let workdir = workdir.map(whole).transpose()?.map(|path| path.display().to_string());
    let mut graphs = match context.connect_if_running()? {
        Some(mut connection) => {
            let graphs = connection.call(&ListGraphs { workdir, include_archived: true })?.graphs;
            super::faults::tell_if_empty(&mut connection, graphs)
        }
        // A script that asks what is running must not be told what was.
        None if running || json => bail!(ClientError::Unreachable),
        None => {
            let stored = database(context)?.map(|db| view::summaries(&db, workdir.as_deref()));
            let mut graphs = stored.transpose()?.unwrap_or_default();
            graphs.iter_mut().for_each(|graph| graph.status = stopped(graph.status));
            graphs
        }
    };
    graphs.retain(|graph| archived || !graph.archived);
    graphs.retain(|graph| !running || graph.status == GraphStatus::Running);
    if json {
        return output::json(&graphs);
    }
    let rows = graphs.into_iter().map(|graph| {
        let progress = format!("{}/{}", graph.completed(), graph.total);
        [
            id::short(&graph.id).into(),
            graph.name,
            String::from(info::status(
                graph.status,
                graph.blocked,
                graph.waiting.is_some() || graph.awaits_answer,
            )) + if graph.archived { ", archived" } else { "" },
            progress,
            graph.current_spec.unwrap_or_default(),
            graph.current_node.unwrap_or_default(),
            graph.workdir,
        ]
    });
    output::table(["id", "name", "status", "done", "spec", "node", "folder"], rows)
}
