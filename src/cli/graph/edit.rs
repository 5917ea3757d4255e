//! The commands of `canopy graph` that change a stored graph.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use canopy_protocol::authoring::{ArchiveGraph, RemoveSpec, RestoreGraph};
use canopy_protocol::crew::{Assignment, ListAssignments};
use canopy_protocol::editing::{GetRevision, ReplaceGraph, Replaced, Revision};

use super::nearest;
use crate::cli::{Context, crew, editor, output, person};
use crate::documents::file;
use crate::{id, text};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Edit a graph as TOML in $VISUAL or $EDITOR; its nodes keep their history
    Edit {
        graph: String,
        /// Take the new text from this file instead
        #[arg(long)]
        file: Option<PathBuf>,
    },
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
        Command::Edit { graph, file } => {
            let before = connection.call(&GetRevision { graph_id: near(graph) })?;
            let (now, warnings) = match file {
                Some(path) => from_file(context, &before, &path)?,
                None => in_editor(context, &before)?,
            };
            let name = &now.document.name;
            output::note(&match now.toml == before.toml {
                true => format!("`{name}` is as it was."),
                false => format!("Saved `{name}`."),
            });
            crew::warn(&warnings);
        }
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

/// On a connection of its own, since the daemon may have restarted while the editor was open.
fn replace(context: &Context, before: &Revision, text: String) -> Result<Replaced> {
    if text.trim_end() == before.toml.trim_end() {
        return Ok(Replaced::Saved { now: before.clone().into(), warnings: Vec::new() });
    }
    let (graph_id, revision) = (before.graph_id.clone(), before.revision.clone());
    let request = ReplaceGraph { graph_id, revision, document: None, text: Some(text) };
    Ok(context.connect()?.call(&request)?)
}

fn from_file(context: &Context, before: &Revision, path: &Path) -> Result<(Revision, Vec<String>)> {
    let (bytes, source) = (file::bytes_of(path)?, path.display().to_string());
    let limit = file::MAX_BYTES;
    ensure!(
        bytes.len() <= limit,
        "{source} is over {} MiB; move long prompts into presets",
        limit >> 20
    );
    match replace(context, before, text::decode(&bytes, &source)?)? {
        Replaced::Saved { now, warnings } => Ok((*now, warnings)),
        Replaced::Rejected { message, .. } => bail!("{source}: {message}"),
    }
}

/// Opens the text again, with its faults marked, until it is sound or the person gives up.
fn in_editor(context: &Context, before: &Revision) -> Result<(Revision, Vec<String>)> {
    let mut text = before.toml.clone();
    loop {
        let save = |edited| {
            let again =
                format!("`canopy graph edit {} --file` takes it", id::short(&before.graph_id));
            let replaced = replace(context, before, edited).context(again.clone())?;
            if let Replaced::Rejected { message, .. } = &replaced {
                output::note(message);
                let answer = person::ask("Open it again? [Y/n] ")?;
                let agrees = answer.is_some_and(|it| !it.trim().to_lowercase().starts_with('n'));
                ensure!(agrees, "{again} once it is mended");
            }
            Ok(replaced)
        };
        match editor::in_editor(&text, ".toml", "give the new text with --file", save)? {
            Replaced::Saved { now, warnings } => return Ok((*now, warnings)),
            Replaced::Rejected { text: marked, .. } => text = marked,
        }
    }
}

fn row(post: Assignment) -> [String; 4] {
    let crew = post.crew.as_ref().map(|crew| match post.crew_version {
        Some(version) => format!("{crew} v{version}"),
        None => format!("{crew} (missing)"),
    });
    [crew::place(&post), post.kind, crew.unwrap_or_default(), crew::labels(&post.members)]
}
