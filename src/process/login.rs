//! The environment of the user's login shell, for work that no client asked for.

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
        Ok(env) => with_path_of(&bare, env),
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

/// Version managers extend PATH only in interactive shells, such as the one that started Canopy.
fn with_path_of(bare: &Environment, mut env: Environment) -> Environment {
    let mut folders = Vec::new();
    for folder in [&env, bare].iter().filter_map(|it| it.get("PATH")).flat_map(|it| it.split(':')) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    let path = folders.join(":");
    env.insert("PATH".into(), path);
    env
}
