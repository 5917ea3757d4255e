//! `canopy mcp`: Canopy's tools for an agent CLI that Canopy did not launch.

mod bridge;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::{Context, output};
use crate::config::Config;
use crate::harness::{Harnesses, OwnServer, Profile};
use crate::process::{self, Environment};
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
    let config = Config::new(context.home.config());
    config.reload()?;
    let (harnesses, env) = (Harnesses::load(&config.current().clis)?, process::own_environment());
    let (Command::Install { clis } | Command::Remove { clis }) = &command;
    let mut profiles = clis.iter().map(|name| harnesses.get(name)).collect::<Result<Vec<_>>>()?;
    if profiles.is_empty() {
        profiles.extend(harnesses.iter().filter(|profile| profile.mcp_settings.is_some()));
        if let Command::Install { .. } = command {
            profiles.retain(|profile| profile.installed(&env));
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

fn install(context: &Context, profile: &Profile, env: &Environment) -> Result<String> {
    let usual_home = std::env::home_dir().map(|home| home.join(".canopy"));
    let home = Some(context.home.path()).filter(|home| Some(*home) != usual_home.as_deref());
    let server = OwnServer { program: &own_program(context.home.path())?, home };
    Ok(match profile.own_settings()?.install(&server, env)? {
        (file, true) => format!("added to {}", file.display()),
        (file, false) => format!("already in {}", file.display()),
    })
}

fn remove(profile: &Profile, env: &Environment) -> Result<String> {
    let files = profile.own_settings()?.remove(env)?;
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    Ok(match files.is_empty() {
        true => "nothing to remove".into(),
        false => format!("removed from {}", files.join(" and ")),
    })
}

/// By its name on PATH if it has one, since a package manager's link outlives an upgrade.
fn own_program(home: &Path) -> Result<PathBuf> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize());
    let own = own.context("cannot tell where this program is")?;
    let mut on_path = which::which_all("canopy").into_iter().flatten();
    let is_own = |found: &PathBuf| {
        found.is_absolute()
            && !found.starts_with(home)
            && found.canonicalize().is_ok_and(|it| it == own)
    };
    Ok(on_path.find(is_own).unwrap_or(own))
}
