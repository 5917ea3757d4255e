//! `canopy host`

use anyhow::Result;

use super::{Context, output};
use crate::ssh::{self, Channel, Prompts, Saved, Server};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save a server for --host and the sidebar, and try to reach it
    Add {
        name: String,
        /// An alias of your SSH config, user@host or ssh://user@host:port [default: the name]
        #[arg(value_parser = ssh::checked_target)]
        target: Option<String>,
        /// Where the binary is on the server [default: it is looked for]
        #[arg(long, value_name = "PATH")]
        canopy: Option<String>,
        /// The server's folder in which commands run [default: your home there]
        #[arg(long)]
        folder: Option<String>,
    },
    /// List the saved hosts, without contacting them
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Forget a host; everything on it goes on running
    Remove { name: String },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    if !matches!(command, Command::List { .. }) {
        super::owner::refuse_agents("change the saved hosts")?;
    }
    match command {
        Command::Add { name, target, canopy, folder } => {
            let server = Server { target: target.unwrap_or(name.clone()), name, canopy, folder };
            Saved::edit(&context.home, |saved| saved.add(&server))?;
            // Under the TUI it cannot ask about its host key, so that is settled now.
            let reached = Channel::open(&server, Prompts::Allowed).map(Channel::close);
            output::note(&match reached {
                Ok(()) => format!("Saved. `canopy` now shows {} too.", server.name),
                Err(failure) => format!("Saved, but {failure}."),
            });
        }
        Command::List { json } => {
            let servers = Saved::read(&context.home)?.servers;
            if json {
                return output::json(&servers);
            }
            let rows = servers.into_iter().map(|Server { name, target, canopy, folder }| {
                [name, target, canopy.unwrap_or_default(), folder.unwrap_or_default()]
            });
            output::table(["name", "target", "canopy", "folder"], rows)?;
        }
        Command::Remove { name } => {
            Saved::edit(&context.home, |saved| saved.remove(&name))?;
            output::note("Removed. Nothing on it was stopped.");
        }
    }
    Ok(())
}
