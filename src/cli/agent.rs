//! `canopy session signal`

use anyhow::Result;
use canopy_protocol::agent::SignalStatus;
use canopy_protocol::session::SessionStatus;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give an agent's status, from one of its hooks
    Signal {
        /// working, idle, blocked, done, failed or unknown
        status: SessionStatus,
        /// What it asks for, or why it failed
        #[arg(long, allow_hyphen_values = true)]
        detail: Option<String>,
        /// The id by which its conversation can be resumed
        #[arg(long)]
        conversation: Option<String>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Signal { status, detail, conversation } => {
            // The same hook also runs outside Canopy, where there is nobody to tell.
            if let Ok(id) = std::env::var("CANOPY_SESSION_ID") {
                context.connect()?.call(&SignalStatus { id, status, detail, conversation })?;
            }
        }
    }
    Ok(())
}
