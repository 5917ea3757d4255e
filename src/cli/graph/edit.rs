//! The commands of `canopy graph` that change a stored graph.

use anyhow::Result;
use canopy_protocol::authoring::{ArchiveGraph, RemoveSpec, RestoreGraph};
use canopy_protocol::crew::{Assignment, ListAssignments};

use super::nearest;
use crate::cli::{Context, crew, output};
use crate::id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show which agents work at each node and hook
    Crew {
        graph: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Unbind a spec from its graph; it stays in the backlog
    #[command(allow_missing_positional = true)]
    RemoveSpec {
        /// Needed only when several graphs have such a spec
        graph: Option<String>,
        spec: String,
    },
    /// Hide a stopped graph from lists, and silence its trigger
    Archive { graph: String },
    /// Bring an archived graph back
    Restore { graph: String },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut connection = context.connect()?;
    let near = |graph| nearest(context, graph);
    match command {
        Command::Crew { graph, json } => {
            let all = connection.call(&ListAssignments { graph_id: near(graph) })?.assignments;
            if json {
                return output::json(&all);
            }
            output::table(["node", "kind", "crew", "agents"], all.into_iter().map(row))?;
        }
        Command::RemoveSpec { graph, spec } => {
            let spec = connection.call(&RemoveSpec { spec_id: spec, graph_id: graph.map(near) })?;
            output::note(&format!("Unbound `{}`. It stays in `canopy spec list`.", spec.name));
            crew::warn(&spec.warnings);
        }
        Command::Archive { graph } => {
            let graph = connection.call(&ArchiveGraph { graph_id: near(graph) })?;
            let undo = format!("canopy graph restore {}", id::short(&graph.id));
            output::note(&format!("Archived `{}`. `{undo}` brings it back.", graph.name));
        }
        Command::Restore { graph } => {
            let graph = connection.call(&RestoreGraph { graph_id: near(graph) })?;
            output::note(&format!("Restored `{}`.", graph.name));
        }
    }
    Ok(())
}

fn row(post: Assignment) -> [String; 4] {
    let crew = post.crew.as_ref().map(|crew| match post.crew_version {
        Some(version) => format!("{crew} v{version}"),
        None => format!("{crew} (missing)"),
    });
    [crew::place(&post), post.kind, crew.unwrap_or_default(), crew::labels(&post.members)]
}
