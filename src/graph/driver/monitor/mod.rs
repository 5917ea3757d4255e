//! Stays with a node's process until it ends, keeping what the machine needs of its output.

mod digest;
mod health;
mod tail;
mod watchdog;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::spawn_blocking;

use crate::graph::machine::{Exit, Printed};
use crate::graph::transcript::RunFolder;
use crate::process::Process;
use crate::process::output::Growth;
pub use digest::Digest;

/// Watching a folder costs more than a quick check does, so it starts only after this long.
/// It is also the least time between two looks at the output.
const PACE: Duration = Duration::from_millis(25);
/// For when the system has no watch left to give. Unread output would fill the disk.
const UNWATCHED_PACE: Duration = Duration::from_millis(250);

/// `process` is the live one, or else what became of it.
pub async fn monitor(
    process: Result<Process, Exit>,
    folder: RunFolder,
    mut digest: Digest,
) -> Result<(Exit, Printed)> {
    let exit = match process {
        Err(exit) => exit,
        Ok(process) => {
            let mut growth = None;
            loop {
                tokio::select! {
                    biased;
                    code = process.wait() => break Exit::Code(code),
                    () = more_output(&mut growth, &folder) => {}
                    () = until(digest.due()) => {}
                    Some(()) = digest.wait_turned() => {}
                }
                digest = spawn_blocking(move || digest.look().map(|()| digest)).await??;
            }
        }
    };
    // With nothing to read, another thread would cost more than the work.
    let is_empty = |file: PathBuf| file.metadata().is_ok_and(|found| found.len() == 0);
    if is_empty(folder.stdout()) && is_empty(folder.stderr()) {
        return digest.finish(&exit).map(|printed| (exit, printed));
    }
    spawn_blocking(move || digest.finish(&exit).map(|printed| (exit, printed))).await?
}

async fn more_output(growth: &mut Option<notify::Result<Growth>>, folder: &RunFolder) {
    tokio::time::sleep(PACE).await;
    match growth {
        None => *growth = Some(Growth::watch(folder.path())),
        Some(Ok(growth)) => growth.written().await,
        Some(Err(_)) => tokio::time::sleep(UNWATCHED_PACE).await,
    }
}

/// This clock stands still while the machine sleeps, so that time is no silence.
async fn until(due: Option<Instant>) {
    match due {
        Some(due) => tokio::time::sleep_until(due.into()).await,
        None => std::future::pending().await,
    }
}

#[cfg(test)]
mod tests;
