//! `canopy graph take-over` and `hand-back`.

use std::process::ExitCode;

use anyhow::Result;
use canopy_protocol::takeover::{HandBack, Handback, TakeOver};

use super::{nearest, wait};
use crate::cli::choice::one_of;
use crate::cli::tui::{self, Start};
use crate::cli::{Context, output, person};
use crate::id;
use crate::takeover::TAKEN_OVER_VARIABLE;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open the conversation of a running, failed or parked node in the agent's own interface
    TakeOver {
        graph: String,
        /// [default: the only one that is taken over, running or parked]
        #[arg(long)]
        spec: Option<String>,
        /// The run of a node or of an ensemble's member [default: the spec's last run of an agent]
        #[arg(long)]
        run: Option<String>,
        /// Start a new conversation, for when the old one cannot be opened
        #[arg(long)]
        fresh: bool,
    },
    /// End a take-over and its session, and let the graph go on
    HandBack {
        graph: String,
        /// The node's verdict, or retry to have its agent go on
        #[arg(value_parser = one_of(Handback::ALL, Handback::as_str))]
        answer: Handback,
        /// [default: the only one that is taken over]
        #[arg(long)]
        spec: Option<String>,
        /// What to tell the next agent
        #[arg(long, allow_hyphen_values = true)]
        note: Option<String>,
        /// Print progress, and exit as `graph wait` does
        #[arg(long)]
        wait: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let mut connection = context.connect()?;
    match command {
        Command::TakeOver { graph, spec: spec_id, run: run_id, fresh } => {
            let graph_id = nearest(context, graph.clone());
            let taken = connection.call(&TakeOver { graph_id, spec_id, run_id, fresh })?;
            taken.notes.iter().for_each(|note| output::note(note));
            output::note(&format!(
                "You have `{}`. Give it back with `canopy graph hand-back {} pass|fail|retry --spec {}`.",
                taken.node,
                shlex::try_quote(&graph)?,
                id::short(&taken.spec_id)
            ));
            if person::terminal().can_show_tui() {
                tui::open(context, connection, Start::Session(taken.session_id))?;
            } else {
                output::line(&taken.session_id)?;
            }
        }
        Command::HandBack { graph, answer, spec, note, wait: follows } => {
            let spec_id = spec.or_else(|| std::env::var(TAKEN_OVER_VARIABLE).ok());
            let request = HandBack { graph_id: nearest(context, graph), spec_id, answer, note };
            let graph_id = connection.call(&request)?.graph_id;
            if follows {
                return wait(context, connection, &graph_id);
            }
            let graph = id::short(&graph_id);
            output::note(&format!("Handed back. Follow it with `canopy graph wait {graph}`."));
        }
    }
    Ok(ExitCode::SUCCESS)
}
