//! `run`, `demo` and `land`: the main job, and the demo's stand-in agent.

use std::io;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use canopy_protocol::client::Connection;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::run::{Land, RunBacklog, RunDemo, RunStarted};
use clap::Args;

use super::budget::BudgetFlags;
use super::context::{Context, current_folder};
use super::report::{self, Verdict};
use super::tui::{self, Start};
use super::{graph, output, person};
use crate::run::stand_in;

#[derive(Args)]
pub struct Run {
    /// A folder of Markdown files, one such file, or a task in a sentence
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<String>,
    #[command(flatten)]
    choices: Choices,
    /// Go on although the check fails before any work is done
    #[arg(long)]
    allow_red_base: bool,
    /// Run again under the same name to take only new and unfinished tasks [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Run this many tasks at once, each in a worktree [default: 1]
    #[arg(long, value_name = "N")]
    lanes: Option<u32>,
    /// Where the commits go [default: canopy/NAME]
    #[arg(long)]
    branch: Option<String>,
    /// Work in this checkout and commit to its branch, with no worktree
    #[arg(long, conflicts_with = "branch")]
    in_place: bool,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    watch: Watch,
}

/// What a template is filled with, here and in `graph new`.
#[derive(Args)]
pub struct Choices {
    /// Who implements; several are tried in order [default: the first agent CLI that is installed]
    #[arg(long, value_name = "CLI[/MODEL],…")]
    pub agent: Vec<String>,
    /// Who reviews; several take turns [default: the agents]
    #[arg(long, value_name = "CLI[/MODEL],…")]
    pub reviewer: Vec<String>,
    /// The graph that each task goes through; see `canopy graph templates` [default: gated-implement]
    #[arg(long)]
    pub template: Option<String>,
    /// The shell command that each change must pass [default: the project's tests]
    #[arg(long, value_name = "COMMAND")]
    pub check: Option<String>,
    /// How long the check may take [default: 30]
    #[arg(long, value_name = "MINUTES")]
    pub check_timeout: Option<u32>,
    /// Turn all of the agents' approvals off
    #[arg(long)]
    pub yolo: bool,
}

/// The agents of a flag that may be repeated, as a request lists them.
pub fn team(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| names.join(","))
}

#[derive(Args)]
pub struct Watch {
    /// Print progress instead of opening the TUI, and exit with the result
    #[arg(long)]
    wait: bool,
}

pub fn run(context: &Context, run: Run) -> Result<ExitCode> {
    let Choices { agent, reviewer, template, check, check_timeout, yolo } = run.choices;
    let request = RunBacklog {
        workdir: current_folder()?.display().to_string(),
        tasks: run.tasks,
        agent: team(&agent),
        reviewer: team(&reviewer),
        template,
        in_place: run.in_place,
        check,
        check_timeout_minutes: check_timeout,
        allow_red_base: run.allow_red_base,
        name: run.name,
        lanes: run.lanes,
        branch: run.branch,
        budget: run.budget.typed()?,
        yolo,
    };
    let mut connection = context.connect_or_start()?;
    let started = connection.call(&request)?;
    follow(context, connection, started, &run.watch)
}

pub fn demo(context: &Context, watch: &Watch) -> Result<ExitCode> {
    let mut connection = context.connect_or_start()?;
    let started = connection.call(&RunDemo {})?;
    follow(context, connection, started, watch)
}

fn follow(
    context: &Context,
    connection: Connection,
    started: RunStarted,
    watch: &Watch,
) -> Result<ExitCode> {
    let RunStarted { graph_id, name, notes, launched, in_place } = started;
    notes.iter().for_each(|note| output::note(note));
    if !launched {
        return Ok(ExitCode::SUCCESS);
    }
    if !watch.wait && person::terminal().can_show_tui() {
        tui::open(context, connection, Start::Graph { id: graph_id, notes })?;
        return Ok(ExitCode::SUCCESS);
    }
    if person::terminal().errors {
        output::note("Ctrl+C only stops the watching; the run goes on.");
    }
    let farewell = format!("Land it with `canopy land {}`.", shlex::try_quote(&name)?);
    graph::follow(
        context,
        connection,
        graph::latest_launch(&graph_id),
        (!in_place).then_some(farewell),
    )
}

pub fn land(context: &Context, wanted: Option<String>) -> Result<()> {
    let mut connection = context.connect()?;
    let mut here = graph::of_this_checkout(context).into_iter();
    let nearest = here.find(|graph| wanted.as_ref().is_none_or(|name| *name == graph.name));
    let is_running = nearest.as_ref().is_some_and(|graph| graph.status == GraphStatus::Running);
    let graph = (nearest.map(|graph| graph.id).or(wanted))
        .context("this repository has no run; start one with `canopy run`, or name one")?;
    let landed = connection.call(&Land { graph })?;
    if is_running {
        output::note("The run is still going; land again for what it adds.");
    }
    super::sandbox::print_landed(&landed)
}

pub fn stand_in(context: &Context, has_limit: bool) -> Result<()> {
    let reviewing = std::env::var("CANOPY_NODE_NAME").is_ok_and(|node| node == "review");
    let verdict = stand_in::play(reviewing, has_limit, &io::read_to_string(io::stdin())?)?;
    let word = if verdict.passed { Verdict::Pass } else { Verdict::Fail };
    report::send(context, word, verdict.summary, None, Vec::new())
}
