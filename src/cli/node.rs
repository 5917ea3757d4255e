//! `canopy node`. Kept nodes are files, so none of this needs the daemon.

use anyhow::Result;

use super::{Context, installing, output};
use crate::documents::{install, library, writing};
use crate::process;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in and installed nodes
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a node as a JSON file
    Show { name: String },
    /// Show a node's commands and prompts, ask, and then keep it
    Install {
        /// A file, or slug, owner/repo/slug or <git URL>#slug, each with an optional @git-ref
        #[arg(value_name = "REF")]
        reference: String,
        /// Keep it, and its preset, under this name
        #[arg(long = "as", value_name = "NAME")]
        renamed: Option<String>,
        /// Overwrite the node and the preset of the same name
        #[arg(long)]
        replace: bool,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
    /// Remove an installed node; graphs keep their copies of it
    Remove { name: String },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let home = &context.home;
    if let Command::Install { .. } | Command::Remove { .. } = command {
        super::owner::refuse_agents("change the library but through the `node` tool")?;
    }
    match command {
        Command::List { json } => {
            let library = library::list(home);
            library.warnings.iter().for_each(|it| output::note(&format!("warning: {it}")));
            if json {
                return output::json(&library.nodes);
            }
            let rows = library.nodes.into_iter().map(|node| {
                [
                    node.name,
                    node.kind.to_string(),
                    node.source,
                    node.description.unwrap_or_default(),
                ]
            });
            output::table(["name", "kind", "source", "description"], rows)
        }
        Command::Show { name } => output::raw(
            writing::pretty(&library::as_file(&library::find(home, &name)?)?)?.as_bytes(),
        ),
        Command::Install { reference, renamed, replace, yes } => {
            let (wanted, settings) =
                (installing::whole(&reference)?, installing::settings(context));
            let env = process::own_environment();
            let (node, review) = super::block_on(install::offered_node(&wanted, &settings, &env))?;
            installing::ask(&review, yes)?;
            output::line(&library::install(home, node, renamed.as_deref(), replace)?)
        }
        Command::Remove { name } => library::remove(home, &name),
    }
}
