//! `canopy mcp`: Canopy's tools for an agent CLI that Canopy did not launch.

mod bridge;

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Context, output};
use crate::harness::{Harnesses, OwnServer, Profile};
use crate::process::{self, Environment};
use crate::upkeep::binary;
pub use bridge::serve as serve_stdio;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add Canopy's MCP server to agent CLIs' own settings, keeping the rest of each file
    Install {
        /// Such as claude, codex, opencode or gemini [default: each one that is installed]
        #[arg(value_name = "CLI")]
        clis: Vec<String>,
    },
    /// Take it out again
    Remove {
        /// [default: all of them]
        #[arg(value_name = "CLI")]
        clis: Vec<String>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    super::owner::refuse_agents("change an agent CLI's settings")?;
    let config = context.config()?;
    let (harnesses, env) = (Harnesses::load(&config.current().clis)?, process::own_environment());
    let (Command::Install { clis } | Command::Remove { clis }) = &command;
    let mut profiles = clis.iter().map(|name| harnesses.get(name)).collect::<Result<Vec<_>>>()?;
    if profiles.is_empty() {
        profiles.extend(harnesses.iter().filter(|profile| profile.mcp_settings.is_some()));
        if let Command::Install { .. } = command {
            profiles.retain(|profile| profile.installed(&env));
        } else {
            // A file that cannot be read is kept, so that its fault is told.
            profiles.retain(|it| {
                it.own_settings().and_then(|own| own.is_installed(&env)).unwrap_or(true)
            });
            if profiles.is_empty() {
                return output::line("nothing to remove");
            }
        }
    }
    ensure!(!profiles.is_empty(), "no agent CLI is installed; install one, or name one");
    let mut failures = Vec::new();
    for profile in profiles {
        let done = match command {
            Command::Install { .. } => install(context, profile, &env),
            Command::Remove { .. } => remove(profile, &env),
        };
        match done {
            Ok(what) => output::line(&format!("{}: {what}", profile.label))?,
            Err(cause) => failures.push(format!("{}: {cause:#}", profile.label)),
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\ncanopy: "));
    Ok(())
}

pub fn install(context: &Context, profile: &Profile, env: &Environment) -> Result<String> {
    let home = unusual_home(context);
    let server = OwnServer { program: &binary::lasting_path(&context.home)?, home };
    Ok(match profile.own_settings()?.install(&server, env)? {
        (file, true) => format!("added to {}", file.display()),
        (file, false) => format!("already in {}", file.display()),
    })
}

/// Canopy's home, if a server has to be told it.
pub fn unusual_home(context: &Context) -> Option<&Path> {
    let usual = std::env::home_dir().map(|home| home.join(".canopy"));
    Some(context.home.path()).filter(|home| Some(*home) != usual.as_deref())
}

fn remove(profile: &Profile, env: &Environment) -> Result<String> {
    let files = profile.own_settings()?.remove(env)?;
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    Ok(match files.is_empty() {
        true => "nothing to remove".into(),
        false => format!("removed from {}", files.join(" and ")),
    })
}
