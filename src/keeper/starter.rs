//! Starting a keeper in the background, and hearing from it once the daemon is ready.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::AlreadyRunning;
use crate::home::{HOME_VARIABLE, Home};
use crate::process::family;

const READY: &str = "ready";

/// Returns once the daemon is ready, or with the reason why it cannot be.
pub fn start_in_background(home: &Home, port: Option<u16>) -> Result<()> {
    let (mut report, writer) = std::io::pipe()?;
    let mut command = Command::new(crate::process::own_program()?);
    command.arg("keeper").args(port.map(|port| format!("--port={port}")));
    // Started from a pane of another Canopy, it must not end with that pane.
    command.env(HOME_VARIABLE, home.path()).env_remove(family::MARK).current_dir("/");
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    // SAFETY: between fork and exec this makes one system call.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    let mut keeper = command.spawn().context("cannot start the daemon")?;
    drop(command);

    let mut said = String::new();
    report.read_to_string(&mut said)?;
    if said == READY {
        return Ok(());
    }
    keeper.wait()?;
    match said.trim().trim_start_matches("canopy: ") {
        reason if reason == AlreadyRunning.to_string() => bail!(AlreadyRunning),
        "" => bail!("the daemon ended as it started; see `canopy daemon logs`"),
        reason => bail!("{reason}"),
    }
}

/// Tells whoever started this keeper, and lets go of their pipe.
pub(super) fn announce_ready() -> Result<()> {
    // They may have gone, which is no reason to stop.
    let _ = write!(std::io::stdout(), "{READY}").and_then(|()| std::io::stdout().flush());
    let nowhere = File::options().write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdout(&nowhere)?;
    Ok(rustix::stdio::dup2_stderr(&nowhere)?)
}
