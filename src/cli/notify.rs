//! `canopy notify`

use std::process::ExitCode;

use anyhow::Result;
use canopy_protocol::notify::TestNotifying;

use super::{Context, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send a test message to notifications.webhook and notifications.command
    Test {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(context: &Context, Command::Test { json }: Command) -> Result<ExitCode> {
    let channels = context.connect()?.call(&TestNotifying {})?.channels;
    if json {
        output::json(&channels)?;
    }
    for channel in channels.iter().filter(|_| !json) {
        output::line(&match &channel.failure {
            None => format!("{} took the message.", channel.setting),
            Some(failure) => format!("{} failed: {failure}", channel.setting),
        })?;
    }
    let has_failed = channels.iter().any(|channel| channel.failure.is_some());
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
