//! Asking another program a short question, such as its version.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Environment;

const PATIENCE: Duration = Duration::from_secs(30);
/// A helper that it leaves running holds its pipes open, so their end is not waited for.
const LAST_WORDS: Duration = Duration::from_millis(200);
const MAX_ANSWER_BYTES: u64 = 256 << 10;

/// What it prints, or what it prints as errors if there is nothing else. If it fails, the error
/// is its last word.
pub async fn ask(program: &Path, args: &[impl AsRef<OsStr>], env: &Environment) -> Result<String> {
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(env).current_dir("/").process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("it cannot be started")?;
    let mut said = [Vec::new(), Vec::new()];
    let Ok(status) = timeout(PATIENCE, listen(&mut child, &mut said)).await else {
        if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            rustix::process::kill_process_group(group, Signal::KILL)?;
        }
        bail!("it gave no answer in {} s", PATIENCE.as_secs());
    };
    let [output, errors] = said.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match (status?, errors.lines().rfind(|line| !line.trim().is_empty())) {
        (status, _) if status.success() => {
            Ok(if output.trim().is_empty() { errors } else { output })
        }
        (_, Some(line)) => bail!("{:.300}", line.trim()),
        (status, None) => bail!("it ended with {status}"),
    }
}

async fn listen(child: &mut Child, [output, errors]: &mut [Vec<u8>; 2]) -> Result<ExitStatus> {
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let mut reading =
        std::pin::pin!(async { tokio::join!(read(stdout, output), read(stderr, errors)) });
    tokio::select! {
        _ = &mut reading => {}
        _ = child.wait() => drop(timeout(LAST_WORDS, reading).await),
    }
    Ok(child.wait().await?)
}

/// Closes the pipe at the limit, which ends a program that would go on for ever.
async fn read(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        let _ = pipe.take(MAX_ANSWER_BYTES).read_to_end(into).await;
    }
}
