//! `canopy registry`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use canopy_protocol::upkeep::ReloadUpkeep;

use super::owner::refuse_agents;
use super::{Context, block_on, output};
use crate::upkeep::registry::{self, Consent, Outcome, Source};
use crate::wording;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take harness profiles from registry.url; what you have set under [[clis]] stays in force
    Refresh(Refresh),
}

#[derive(Default, clap::Args)]
pub struct Refresh {
    /// Read the registry from this folder instead
    #[arg(long, value_name = "DIR")]
    local_registry: Option<PathBuf>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn refresh(
    context: &Context,
    Refresh { local_registry, dry_run, json }: Refresh,
) -> Result<()> {
    refuse_agents("change the harnesses")?;
    let config = context.config()?;
    let source = match local_registry {
        Some(folder) => Source::Folder(folder),
        None => Source::web(&config.address("registry.url")?)?,
    };
    let consent = if dry_run { Consent::Withheld } else { Consent::Given };
    let changes = block_on(registry::refresh(&context.home, &source, &config.current(), consent))?;
    if !dry_run && let Err(cause) = tell_daemon(context) {
        output::note(&format!("canopy: the daemon has not taken this up: {cause:#}"));
    }
    match json {
        true => output::json(&changes)?,
        false => changes.iter().try_for_each(|change| output::line(&change.to_string()))?,
    }
    if dry_run {
        output::note("Nothing was changed; without --dry-run, this is taken.");
    } else if changes.is_empty() {
        output::note("The registry lists no platform.");
    }
    let failed = changes.iter().filter(|change| change.outcome == Outcome::Failed).count();
    let failures = wording::counted(failed, "platform");
    ensure!(failed == 0, "{failures} of {} failed; tell whoever keeps the registry", changes.len());
    Ok(())
}

fn tell_daemon(context: &Context) -> Result<()> {
    if let Some(mut connection) = context.connect_if_running()? {
        connection.call(&ReloadUpkeep {})?;
    }
    Ok(())
}
