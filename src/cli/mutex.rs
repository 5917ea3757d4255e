//! `canopy mutex`

use anyhow::Result;
use canopy_protocol::roster::ListMutexes;

use super::when::local;
use super::{Context, output};
use crate::id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the runs that hold or wait for each mutex
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(context: &Context, Command::List { json }: Command) -> Result<()> {
    let mutexes = context.connect()?.call(&ListMutexes {})?.mutexes;
    if json {
        return output::json(&mutexes);
    }
    let rows = mutexes.into_iter().flat_map(|mutex| {
        let holder = mutex.holder.into_iter().map(|run| ("holds", run));
        holder.chain(mutex.waiting.into_iter().map(|run| ("waits", run))).map(
            move |(state, run)| {
                let id = id::short(&run.run_id).into();
                [mutex.name.clone(), state.into(), run.graph, run.node, id, local(run.since)]
            },
        )
    });
    output::table(["mutex", "state", "graph", "node", "run", "since"], rows)
}
