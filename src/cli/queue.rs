//! `canopy queue`

use anyhow::Result;

use crate::cli::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_context: &Context, command: Command) -> Result<()> {
    match command {}
}
