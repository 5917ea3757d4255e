//! The commands of `canopy graph` that read and write documents.

use anyhow::Result;

use crate::cli::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_context: &Context, command: Command) -> Result<std::process::ExitCode> {
    match command {}
}

/// Makes or updates the graph that is kept in a file, and gives its id.
pub fn load(_context: &Context, _path: &std::path::Path) -> Result<String> {
    anyhow::bail!("not built yet")
}
