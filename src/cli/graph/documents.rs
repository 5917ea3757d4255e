//! The commands of `canopy graph` that read and write documents.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use canopy_protocol::ErrorCode;
use canopy_protocol::client::ClientError;
use canopy_protocol::documents::{
    ExportGraph, Format, ImportGraph, Imported, InstallGraph, Installation, LoadGraph, NewGraph,
    Problem,
};
use canopy_protocol::graph::GraphDocument;
use serde_json::Value;

use crate::cli::budget::BudgetFlags;
use crate::cli::choice::one_of;
use crate::cli::context::current_folder;
use crate::cli::run::{Choices, team};
use crate::cli::{Context, installing, output};
use crate::documents::file::{self, File};
use crate::documents::validation::{self, Judged};
use crate::documents::{schema, templates, writing};
use crate::git;
use crate::wording::{counted, listed};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a graph from a built-in template, and print its id
    New {
        name: String,
        #[command(flatten)]
        choices: Choices,
        /// Have `graph run` take this many specs at once, each in a worktree [default: 1]
        #[arg(long, value_name = "N")]
        lanes: Option<u32>,
        #[command(flatten)]
        budget: BudgetFlags,
        /// Where its nodes run [default: this checkout]
        #[arg(long)]
        workdir: Option<PathBuf>,
    },
    /// List the built-in templates
    Templates {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List every problem of a graph or node file; exit 1 if it has an error
    Validate {
        path: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of graph files, for an editor
    Schema,
    /// Print a graph as a file, without its ids, folder or history
    Export {
        graph: String,
        /// Write this file instead
        #[arg(short, long)]
        output: Option<PathBuf>,
        /// [default: by the output's extension, else json]
        #[arg(long, value_parser = one_of(Format::ALL, Format::as_str))]
        format: Option<Format>,
    },
    /// Make a new graph from a JSON or TOML file, and print its id
    Import {
        path: PathBuf,
        #[command(flatten)]
        placing: Placing,
    },
    /// Show a published graph's commands and prompts, ask, and then import it
    Install {
        /// slug, owner/repo/slug or <git URL>#slug, each with an optional @git-ref
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        placing: Placing,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Placing {
    /// Where its nodes run [default: this checkout]
    #[arg(long)]
    workdir: Option<PathBuf>,
    /// In place of the document's
    #[arg(long)]
    name: Option<String>,
    /// For every node and member that names none
    #[arg(long, value_name = "CLI[/MODEL]")]
    agent: Option<String>,
    /// Keep its presets as PREFIX-name, apart from yours
    #[arg(long = "as", value_name = "PREFIX")]
    prefix: Option<String>,
    /// Overwrite your presets of the same names
    #[arg(long)]
    replace: bool,
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::Validate { path, json } => return validate(context, &path, json),
        Command::Templates { json: true } => output::json(&templates::all()?)?,
        Command::Templates { json: false } => {
            let rows = templates::all()?.into_iter().map(|it| [it.name.into(), it.description]);
            output::table(["name", "description"], rows)?;
        }
        Command::Schema => output::raw(writing::pretty(&schema::graph_file())?.as_bytes())?,
        Command::New { name, choices, lanes, budget, workdir } => {
            let Choices { agent, reviewer, template, check, check_timeout, yolo } = choices;
            announce(context.connect()?.call(&NewGraph {
                name,
                workdir: folder(workdir)?,
                template,
                agent: team(&agent),
                reviewer: team(&reviewer),
                check,
                check_timeout_minutes: check_timeout,
                yolo,
                lanes,
                budget: budget.unread(),
            })?)?;
        }
        Command::Export { graph, output, format } => export(context, graph, output, format)?,
        Command::Import { path, placing } => {
            let Placing { workdir, name, agent, prefix, replace } = placing;
            let (document, workdir) = (read(context, &path)?.0, folder(workdir)?);
            let request = ImportGraph { document, workdir, name, agent, r#as: prefix, replace };
            announce(context.connect()?.call(&request)?)?;
        }
        Command::Install { reference, placing, yes } => install(context, &reference, placing, yes)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Makes or updates the graph that is kept in a file, and gives its id.
pub fn load(context: &Context, path: &Path) -> Result<String> {
    let (document, workdir) = (read(context, path)?.0, folder(None)?);
    let path = path.canonicalize().unwrap_or_else(|_| path.into()).display().to_string();
    let loaded = match context.connect()?.call(&LoadGraph { document, workdir, path }) {
        Err(ClientError::Refused(parked)) if parked.code == ErrorCode::Pending => anyhow::bail!(
            "{parked}. That only reads the file: afterwards, give this command the graph's name"
        ),
        loaded => loaded?,
    };
    warn(&loaded.warnings, &loaded.nodes_missing_platform, &loaded.missing_crews);
    Ok(loaded.graph.id)
}

/// The graph that a file holds. It needs no daemon, and stores nothing.
pub fn document(context: &Context, path: &Path) -> Result<GraphDocument> {
    Ok(read(context, path)?.1)
}

/// A file is judged here before the daemon sees it, since only here are its lines known.
fn read(context: &Context, path: &Path) -> Result<(Value, GraphDocument)> {
    let source = path.display().to_string();
    let file = File::parse(&file::bytes_of(path)?, path);
    let file = file.map_err(|problem| validation::refusal(&source, &[problem]))?;
    let judged = Judged::of(&file, &context.home, &installing::settings(context));
    Ok((file.fields.into(), judged.accept(&source)?.0.document))
}

fn folder(given: Option<PathBuf>) -> Result<String> {
    let here = current_folder()?;
    let folder = match given {
        Some(given) => here.join(given),
        None => git::checkout_holding(&here).unwrap_or(&here).into(),
    };
    Ok(folder.display().to_string())
}

fn announce(imported: Imported) -> Result<()> {
    let Imported { graph, nodes_missing_platform, missing_crews, warnings } = imported;
    let (name, nodes) = (&graph.document.name, counted(graph.document.nodes.len(), "node"));
    output::note(&format!("Made `{name}`, with {nodes}, in {}.", graph.workdir));
    if let Some(trigger) = &graph.document.trigger {
        let what = trigger.path.as_ref().or(trigger.schedule.as_ref());
        what.inspect(|what| output::note(&format!("Its {} trigger is {what}", trigger.kind)));
    }
    warn(&warnings, &nodes_missing_platform, &missing_crews);
    output::line(&graph.id)
}

fn warn(warnings: &[String], unbound: &[String], crews: &[String]) {
    warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    if !unbound.is_empty() {
        output::note(&format!("These need an agent before it can run: {}.", listed(unbound)));
    }
    if !crews.is_empty() {
        output::note(&format!("Make these crews with `canopy crew create`: {}.", listed(crews)));
    }
}

fn validate(context: &Context, path: &Path, json: bool) -> Result<ExitCode> {
    let file = File::parse(&file::bytes_of(path)?, path);
    let found = validation::validate(file, &context.home, &installing::settings(context));
    let code = if found.valid { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    if json {
        return output::json(&found).map(|()| code);
    }
    for (severity, problems) in [("error", &found.errors), ("warning", &found.warnings)] {
        for problem in problems {
            // As a compiler writes it, so that an editor can go to the line.
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            let problem = Problem { line: None, ..problem.clone() }.to_string().replace('\n', " ");
            output::line(&format!("{}{line}: {severity}: {problem}", path.display()))?;
        }
    }
    if !found.needs_harness.is_empty() {
        output::line(&format!("needs_harness: {}", listed(&found.needs_harness)))?;
    }
    if found.valid {
        output::line(&format!("{} is valid.", path.display()))?;
    }
    Ok(code)
}

fn export(
    context: &Context,
    graph: String,
    target: Option<PathBuf>,
    format: Option<Format>,
) -> Result<()> {
    let by_name = || match target.as_ref()?.extension()?.to_str()? {
        "mmd" => Some(Format::Mermaid),
        extension => extension.to_lowercase().parse().ok(),
    };
    let (graph_id, format) = (super::nearest(context, graph), format.or_else(by_name));
    let exported = context.connect()?.call(&ExportGraph { graph_id, format })?;
    let text = match exported.document {
        Some(document) => writing::pretty(&document)?,
        None => exported.text.unwrap_or_default(),
    };
    let Some(target) = target else { return output::raw(text.as_bytes()) };
    std::fs::write(&target, text).with_context(|| format!("cannot write {}", target.display()))
}

fn install(context: &Context, reference: &str, placing: Placing, yes: bool) -> Result<()> {
    let Placing { workdir, name, agent, prefix, replace } = placing;
    let (r#ref, workdir) = (installing::whole(reference)?, folder(workdir)?);
    let request =
        InstallGraph { r#ref, workdir, name, agent, r#as: prefix, replace, ..Default::default() };
    let review = context.connect()?.call(&request)?.review.context("the daemon gave no review")?;
    installing::ask(&review, yes)?;
    let accepted = InstallGraph { accept: true, digest: Some(review.digest), ..request };
    let Installation { id, name, nodes_missing_platform, missing_crews, .. } =
        context.connect()?.call(&accepted)?;
    output::note(&format!("Installed `{}` in {}.", name.unwrap_or_default(), accepted.workdir));
    warn(&[], &nodes_missing_platform, &missing_crews);
    output::line(&id.unwrap_or_default())
}
