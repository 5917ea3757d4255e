//! `canopy mcp`

use anyhow::Result;

use crate::cli::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_context: &Context, command: Command) -> Result<()> {
    match command {}
}

pub fn serve_stdio(_context: &Context) -> Result<()> {
    anyhow::bail!("not built yet")
}
