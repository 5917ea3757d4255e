//! The commands of `canopy graph` that start, stop and redirect a graph.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use canopy_protocol::graph::{
    Continuation, ContinueGraph, PauseGraph, ResetGraph, RetrySpec, RunGraph,
};
use canopy_protocol::trigger::ScheduleRun;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{documents, nearest, schedule, wait};
use crate::cli::budget::BudgetFlags;
use crate::cli::{Context, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Launch a graph on a queue, an idea or its own specs
    Run {
        /// A graph, or the path of its file
        graph: String,
        /// The queue to drain
        #[arg(long)]
        queue: Option<String>,
        /// Free text to run as the only spec
        #[arg(long, conflicts_with = "queue", allow_hyphen_values = true)]
        idea: Option<String>,
        /// Work in this folder, in place of the graph's own
        #[arg(long)]
        workdir: Option<PathBuf>,
        /// Start at this node, reusing the outputs of those before it
        #[arg(long, value_name = "NODE")]
        from: Option<String>,
        /// Work in a new worktree, on a branch of its own
        #[arg(long)]
        sandbox: bool,
        /// Run this many specs at once, each in a worktree; more than one implies --sandbox
        #[arg(long, value_name = "N")]
        lanes: Option<u32>,
        #[command(flatten)]
        budget: BudgetFlags,
        /// Launch it then, such as 2am or "in 2h"; `graph autorun --cancel` calls that off
        #[arg(long, value_name = "TIME", conflicts_with = "wait")]
        at: Option<String>,
        /// Print progress, and exit as `graph wait` does
        #[arg(long)]
        wait: bool,
    },
    /// Print progress until a graph stops; exit 0 if it completed, 1 if it failed, 4 if it is paused
    Wait { graph: String },
    /// Pause a graph once its running node ends
    Pause {
        graph: String,
        /// End that node now
        #[arg(long)]
        interrupt: bool,
    },
    /// Go on where a graph stopped, at the first node without a verdict
    Continue {
        /// A graph, or the path of its file, whose edits are then taken up
        graph: String,
        /// Run the last node again, even if it had finished
        #[arg(long, group = "how")]
        retry_current_node: bool,
        /// Skip the current spec
        #[arg(long, group = "how")]
        skip_next_spec: bool,
        /// Start at this node, reusing the outputs of those before it
        #[arg(long, group = "how", value_name = "NODE")]
        from: Option<String>,
        /// Do that to this spec, even while the graph runs
        #[arg(long, requires = "how")]
        spec: Option<String>,
        #[command(flatten)]
        budget: BudgetFlags,
        /// Print progress, and exit as `graph wait` does
        #[arg(long)]
        wait: bool,
    },
    /// Send a parked, running or landed spec back to its implementer, with the work done so far
    Retry {
        graph: String,
        spec: String,
        /// What to tell the implementer
        #[arg(long, allow_hyphen_values = true)]
        hint: Option<String>,
        /// Print progress, and exit as `graph wait` does
        #[arg(long)]
        wait: bool,
    },
    /// Make a stopped graph a draft again, and its unfinished specs pending; no file is touched
    Reset {
        graph: String,
        /// Exactly these specs, finished or not, with their attempts back at zero
        #[arg(long, num_args = 1.., value_name = "SPEC")]
        specs: Vec<String>,
        /// Also delete those specs' notes
        #[arg(long)]
        clear_notes: bool,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let steered = steered(&command).unwrap_or_default();
    let (graph_id, follows) = match command {
        Command::Run {
            graph,
            queue: queue_id,
            idea,
            workdir,
            from,
            sandbox,
            lanes,
            budget,
            at,
            wait,
        } => {
            let at = at.as_deref().map(schedule::to_come).transpose()?;
            let start = at.unwrap_or_else(Timestamp::now).to_zoned_datetime(TimeZone::system());
            let (budget, graph_id) = (budget.typed_for(&start)?, loaded(context, graph)?);
            let workdir = workdir.map(std::path::absolute).transpose()?;
            let workdir = workdir.map(|path| path.display().to_string());
            let request = RunGraph {
                graph_id,
                queue_id,
                idea,
                workdir,
                sandbox,
                start_node_id: from,
                lanes,
                budget,
            };
            if let Some(at) = at {
                let later = ScheduleRun { at: at.to_string(), run: request };
                output::line(&context.connect()?.call(&later)?.message)?;
                return Ok(ExitCode::SUCCESS);
            }
            let warnings = context.connect()?.call(&request)?.warnings;
            warnings
                .iter()
                .filter(|_| !wait)
                .for_each(|it| output::note(&format!("warning: {it}")));
            (request.graph_id, wait)
        }
        Command::Wait { graph } => {
            return wait(context, context.connect()?, &nearest(context, graph));
        }
        Command::Pause { graph, interrupt } => {
            let request = PauseGraph { graph_id: nearest(context, graph), interrupt };
            let message = context.connect()?.call(&request)?.message;
            let usual = if interrupt { "Pausing now." } else { "It pauses when its node ends." };
            output::note(message.as_deref().unwrap_or(usual));
            return Ok(ExitCode::SUCCESS);
        }
        Command::Continue {
            graph,
            retry_current_node,
            skip_next_spec,
            from,
            spec,
            budget,
            wait,
        } => {
            let action = (retry_current_node.then_some(Continuation::RetryCurrentNode))
                .or(skip_next_spec.then_some(Continuation::SkipNextSpec));
            let (budget, graph_id) = (budget.typed()?, loaded(context, graph)?);
            let request = ContinueGraph { graph_id, action, node_id: from, spec_id: spec, budget };
            context.connect()?.call(&request)?;
            (request.graph_id, wait)
        }
        Command::Retry { graph, spec: spec_id, hint, wait } => {
            let request = RetrySpec { graph_id: nearest(context, graph), spec_id, hint };
            context.connect()?.call(&request)?;
            (request.graph_id, wait)
        }
        Command::Reset { graph, specs, clear_notes, yes } => {
            let mut connection = context.connect()?;
            let notes = if clear_notes { ", and deletes its specs' notes" } else { "" };
            if !yes {
                output::confirm(
                    &format!("this makes `{graph}` forget where it stopped{notes}"),
                    "--yes",
                )?;
            }
            connection.call(&ResetGraph {
                graph_id: nearest(context, graph),
                specs,
                clear_notes,
            })?;
            output::note("Reset. No file was touched.");
            return Ok(ExitCode::SUCCESS);
        }
    };
    super::log::say_budget(context, &graph_id)?;
    if follows {
        return wait(context, context.connect()?, &graph_id);
    }
    let is_id = uuid::Uuid::try_parse(&graph_id).is_ok();
    let shown = shlex::try_quote(if is_id { crate::id::short(&graph_id) } else { &graph_id })?;
    output::note(&format!("{steered}Running. Follow it with `canopy graph wait {shown}`."));
    Ok(ExitCode::SUCCESS)
}

/// What a command does to one spec, as the start of its answer.
fn steered(command: &Command) -> Option<String> {
    let (spec, deed) = match command {
        Command::Retry { spec, .. } => (Some(spec), "is sent back"),
        Command::Continue { skip_next_spec: true, spec, .. } => (spec.as_ref(), "is skipped"),
        Command::Continue { retry_current_node: true, spec, .. } => {
            (spec.as_ref(), "runs its last node again")
        }
        _ => return None,
    };
    let spec = spec.map_or("The current spec".into(), |spec| format!("`{spec}`"));
    Some(format!("{spec} {deed}. "))
}

fn loaded(context: &Context, graph: String) -> Result<String> {
    if is_file(&graph) {
        documents::load(context, Path::new(&graph))
    } else {
        Ok(nearest(context, graph))
    }
}

/// A graph may be named like a folder that lies here, so only a document's ending makes a path.
pub fn is_file(graph: &str) -> bool {
    let ending = Path::new(graph).extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("toml") || ending.eq_ignore_ascii_case("json")
}
