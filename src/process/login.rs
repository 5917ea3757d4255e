//! The environment of the user's login shell, for work that no client asked for.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Environment, own_environment};

const PATIENCE: Duration = Duration::from_secs(10);
/// Parts the variables from whatever a profile prints.
const FENCE: &str = "--canopy-environment--";
/// What a login is handed before its shell reads any profile.
const HANDED_ON: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PATH",
    "LANG",
    "TZ",
    "TMPDIR",
    "SSH_AUTH_SOCK",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
];

/// Asks the shell each time, so an edited profile counts. If it fails, no profile counts.
pub async fn login_environment() -> Environment {
    let mut bare = own_environment();
    bare.retain(|name, _| HANDED_ON.contains(&name.as_str()));
    match ask_shell(&bare).await {
        Ok(mut env) => {
            // Version managers extend PATH only in interactive shells, such as Canopy's starter.
            env.insert("PATH".into(), joined_path([&env, &bare]));
            env
        }
        Err(cause) => {
            tracing::warn!("the login shell's environment cannot be read: {cause:#}");
            bare
        }
    }
}

async fn ask_shell(bare: &Environment) -> Result<Environment> {
    let mut shell = tokio::process::Command::new(bare.get("SHELL").map_or("/bin/sh", |it| it));
    // A file, since a program that a profile leaves running would hold a pipe open.
    let printed = tempfile::NamedTempFile::new()?;
    shell.args(["-l", "-c", &format!("echo {FENCE}; /usr/bin/env -0")]).env_clear().envs(bare);
    shell.stdin(Stdio::null()).stdout(printed.reopen()?).stderr(Stdio::null()).kill_on_drop(true);
    tokio::time::timeout(PATIENCE, shell.status()).await??;
    let printed = String::from_utf8_lossy(&tokio::fs::read(printed.path()).await?).into_owned();
    let (_, variables) = printed.split_once(&format!("{FENCE}\n")).context("it printed none")?;
    let variables = variables.split('\0').filter_map(|variable| variable.split_once('='));
    Ok(variables.map(|(name, value)| (name.into(), value.into())).collect())
}

/// The folders of one's PATH and then of the other's, each once.
pub fn joined_path(both: [&Environment; 2]) -> String {
    let mut seen = HashSet::new();
    let folders = both.into_iter().filter_map(|it| it.get("PATH")).flat_map(|it| it.split(':'));
    Vec::from_iter(folders.filter(|folder| seen.insert(*folder))).join(":")
}
