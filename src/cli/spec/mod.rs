//! `canopy spec`

pub mod input;
pub(super) mod show;

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::backlog::{
    CreateSpec, DeleteSpec, GetNotes, GetSection, GetSpec, ImportSpecs, ListSpecs, SetSpecStatus,
    UpdateSpec, WriteNote,
};
use canopy_protocol::client::Connection;
use canopy_protocol::graph::SpecStatus;
use clap::{Args, Subcommand};

use super::context::{Context, current_folder};
use super::output;
use crate::cli::choice::one_of;
use crate::git;
use crate::wording::counted;

#[derive(Subcommand)]
pub enum Command {
    /// Make a spec, and print its id
    Create(Create),
    /// Make specs from Markdown files, checklists or the JSON of `gh issue list`
    Import {
        /// A file or a folder of Markdown files; - for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Add them to this queue, which is made if it is new
        #[arg(long)]
        queue: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// List specs, oldest first
    List {
        /// Only those of this project
        #[arg(long)]
        workdir: Option<PathBuf>,
        /// Only the specs with this status
        #[arg(long, value_parser = one_of(SpecStatus::ALL, SpecStatus::as_str))]
        status: Option<SpecStatus>,
        #[arg(long, value_name = "TYPE")]
        spec_type: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Print a spec with its body
    Show {
        /// Its id, code or name [default inside a graph node: its own]
        spec: Option<String>,
        /// Only this section, by its tag or heading
        #[arg(long)]
        section: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Change a spec; with no flag, open its body in $EDITOR
    Edit(Edit),
    /// Print a spec's notes, or write your own
    Notes {
        /// Its id, code or name [default inside a graph node: its own]
        spec: Option<String>,
        /// Replace your note, or the node's; - reads standard input, and "" removes it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        write: Option<String>,
        #[arg(long, conflicts_with = "write")]
        json: bool,
    },
    /// Mark a spec as done outside Canopy
    Complete(ByHand),
    /// Mark a spec as not to be done; those that come after it go ahead
    Skip(ByHand),
    /// Make a spec pending again
    Reopen(ByHand),
    /// Delete a spec with its notes
    Delete {
        spec: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct Create {
    /// The title; one like "fix(ui): wrap long rows" also sets the type and scope
    #[arg(long, allow_hyphen_values = true)]
    name: String,
    /// The body, as Markdown or tagged sections; - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: String,
    #[command(flatten)]
    labels: Labels,
    /// Add it to this queue
    #[arg(long)]
    queue: Option<String>,
    /// Its group in that queue
    #[arg(long, requires = "queue")]
    group: Option<String>,
}

#[derive(Args)]
pub struct Edit {
    spec: String,
    #[arg(long, allow_hyphen_values = true)]
    name: Option<String>,
    /// The new body; - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    #[command(flatten)]
    labels: Labels,
    /// Let it wait for no other spec
    #[arg(long, conflicts_with = "after")]
    clear_after: bool,
}

#[derive(Args)]
struct Labels {
    /// The project that it belongs to [default for a new spec: this one]
    #[arg(long)]
    workdir: Option<PathBuf>,
    /// feat, fix, docs, style, refactor, perf, test, build, ci, chore or revert
    #[arg(long, value_name = "TYPE")]
    spec_type: Option<String>,
    #[arg(long, value_name = "SCOPE")]
    spec_scope: Option<String>,
    /// Specs that must be completed or skipped first
    #[arg(long, value_name = "SPEC", num_args = 1..)]
    after: Vec<String>,
}

#[derive(Args)]
pub struct ByHand {
    spec: String,
    /// Why; it is kept with the spec
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let daemon = &mut context.connect()?;
    match command {
        Command::Create(arguments) => create(daemon, arguments),
        Command::Import { paths, queue, json } => {
            let (paths, piped) = input::files(paths)?;
            let workdir = current_folder()?.display().to_string();
            show::imported(
                &daemon.call(&ImportSpecs { workdir, paths, piped, queue_id: queue })?,
                json,
            )
        }
        Command::List { workdir, status, spec_type, json } => {
            let filter = ListSpecs { workdir: absolute(workdir)?, status, spec_type };
            let specs = daemon.call(&filter)?.specs;
            let specs = super::faults::tell_if_empty(daemon, specs);
            if json { output::json(&specs) } else { show::list(&specs) }
        }
        Command::Show { spec, section: None, json } => {
            let spec = daemon.call(&GetSpec { spec_id: spec })?;
            if json { output::json(&spec) } else { show::detail(&spec) }
        }
        Command::Show { spec, section: Some(section), json } => {
            let section = daemon.call(&GetSection { spec_id: spec, section })?;
            if json { output::json(&section) } else { show::body(&section.content) }
        }
        Command::Edit(arguments) => edit(context, daemon, arguments),
        Command::Notes { spec, write: None, json } => {
            let notes = daemon.call(&GetNotes { spec_id: spec })?.notes;
            if json { output::json(&notes) } else { show::notes(&notes) }
        }
        Command::Notes { spec, write: Some(body), .. } => {
            let note = WriteNote { body: input::text(body)?, spec_id: spec, run_id: None };
            let note = daemon.call(&note)?;
            output::line(&match note.chars {
                0 => format!("Removed the note of {}.", note.owner),
                chars => format!("Wrote {} as {}.", counted(chars, "character"), note.owner),
            })
        }
        Command::Complete(arguments) => set_status(daemon, arguments, SpecStatus::Completed),
        Command::Skip(arguments) => set_status(daemon, arguments, SpecStatus::Skipped),
        Command::Reopen(arguments) => set_status(daemon, arguments, SpecStatus::Pending),
        Command::Delete { spec, yes } => {
            let spec = daemon.call(&GetSpec { spec_id: Some(spec) })?.spec;
            if !yes {
                output::confirm(&format!("this deletes `{}` and its notes", spec.name), "--yes")?;
            }
            daemon.call(&DeleteSpec { spec_id: spec.id })?;
            output::line(&format!("Deleted `{}`.", spec.name))
        }
    }
}

fn create(daemon: &mut Connection, arguments: Create) -> Result<()> {
    let Create { name, description, labels, queue, group } = arguments;
    let Labels { mut workdir, spec_type, spec_scope, after } = labels;
    // A node may run in a worktree, and the daemon knows its project.
    if workdir.is_none() && std::env::var_os("CANOPY_NODE_RUN_ID").is_none() {
        let here = current_folder()?;
        workdir = Some(git::checkout_holding(&here).unwrap_or(&here).to_owned());
    }
    let (description, workdir, queue_id) = (input::text(description)?, absolute(workdir)?, queue);
    let new =
        CreateSpec { name, description, workdir, spec_type, spec_scope, after, queue_id, group };
    output::line(&daemon.call(&new)?.id)
}

fn edit(context: &Context, daemon: &mut Connection, arguments: Edit) -> Result<()> {
    let Edit { spec, name, description, labels, clear_after } = arguments;
    let Labels { workdir, spec_type, spec_scope, after } = labels;
    let change = UpdateSpec {
        spec_id: String::new(),
        name,
        description: description.map(input::text).transpose()?,
        workdir: absolute(workdir)?,
        spec_type,
        spec_scope,
        after: (clear_after || !after.is_empty()).then_some(after),
    };
    let saved = if change == UpdateSpec::default() {
        let old = daemon.call(&GetSpec { spec_id: Some(spec) })?;
        let instead = "say what to change, as with --description";
        super::editor::in_editor(&old.description, ".md", instead, |body| {
            let change = UpdateSpec { spec_id: old.spec.id, description: Some(body), ..change };
            // The daemon may have been restarted while the editor was open.
            Ok(context.connect()?.call(&change)?)
        })?
    } else {
        daemon.call(&UpdateSpec { spec_id: spec, ..change })?
    };
    output::line(&format!("Saved `{}`.", saved.name))
}

fn set_status(daemon: &mut Connection, arguments: ByHand, status: SpecStatus) -> Result<()> {
    let ByHand { spec, reason } = arguments;
    let spec = daemon.call(&SetSpecStatus { spec_id: spec, status: status.to_string(), reason })?;
    output::line(&format!("`{}` is {}.", spec.name, spec.status))
}

fn absolute(folder: Option<PathBuf>) -> Result<Option<String>> {
    Ok(folder.map(std::path::absolute).transpose()?.map(|path| path.display().to_string()))
}
