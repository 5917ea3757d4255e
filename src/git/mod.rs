//! Git, through the `git` program. No name from outside can become an option, and nothing prompts.

mod changes;
mod counting;
pub mod debris;
mod diff;
mod history;
mod isolation;
mod locate;
mod notes;
mod rebase;
mod refs;
mod remote;
mod saving;
mod working_state;
mod worktrees;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

pub use changes::Change;
pub use diff::{Comparison, NewSide};
pub use history::Merge;
use isolation::{OWN_EMAIL, OWN_NAME, as_canopy};
pub use isolation::{SETTINGS, forget_repository, unattended};
pub use locate::{checkout_holding, locate};
pub use refs::{DatedRef, SAVED_REFS};

/// One checkout: a user's own, or a worktree.
#[derive(Debug, Clone)]
pub struct Repo {
    root: PathBuf,
    env: BTreeMap<String, String>,
}

impl Repo {
    /// The checkout that holds `folder`.
    pub async fn discover(folder: &Path, env: &BTreeMap<String, String>) -> Result<Self> {
        let shown = folder.display();
        if !folder.is_dir() {
            bail!(Error::not_found(format!("the folder {shown} does not exist; check the path")));
        }
        let mut repo = Self { root: folder.to_owned(), env: unattended(env.clone()) };
        let output = run(repo.command(["rev-parse", "--show-toplevel"]).env("LC_ALL", "C")).await?;
        if text(&output.stderr).contains("not a git repository") {
            bail!(Error::bad_request(format!(
                "{shown} is not in a git repository; go to your project, or run `git init` and commit"
            )));
        }
        repo.root = succeeded(output)?.into();
        Ok(repo)
    }

    /// Makes a throw-away repository of what is in `folder`, which the user's identity, signing
    /// key, hooks and line endings have no part in.
    pub async fn create_scratch(
        folder: &Path,
        env: &BTreeMap<String, String>,
        message: &str,
    ) -> Result<()> {
        let repo = Self { root: folder.to_owned(), env: unattended(env.clone()) };
        repo.git(["init", "--quiet", "--initial-branch=main"]).await?;
        for (key, value) in [
            ("user.name", OWN_NAME),
            ("user.email", OWN_EMAIL),
            ("commit.gpgsign", "false"),
            ("core.hooksPath", "/dev/null"),
            ("core.excludesFile", "/dev/null"),
            ("core.attributesFile", "/dev/null"),
            ("core.autocrlf", "false"),
        ] {
            repo.git(["config", key, value]).await?;
        }
        repo.git(["add", "--all"]).await?;
        repo.git(["commit", "--quiet", "-m", message]).await.map(drop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn command<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Command {
        // Left to search another PATH, the standard library forks, which stalls a large daemon.
        let found = crate::process::find_program("git", &self.env, &self.root);
        let mut command = Command::new(found.unwrap_or_else(|| "git".into()));
        command.args(SETTINGS).args(args).current_dir(&self.root).env_clear().envs(&self.env);
        // Outside the terminal's foreground group, a prompt cannot read from it.
        command.stdin(Stdio::null()).process_group(0);
        command
    }

    /// What git printed, or its complaint as an error.
    async fn git<const N: usize>(&self, args: [&str; N]) -> Result<String> {
        succeeded(run(&mut self.command(args)).await?)
    }

    /// For a question that git answers with exit code 1 when there is no such thing.
    async fn ask<const N: usize>(&self, args: [&str; N]) -> Result<Option<String>> {
        let output = run(&mut self.command(args)).await?;
        if output.status.code() == Some(1) { Ok(None) } else { succeeded(output).map(Some) }
    }
}

async fn run(command: &mut Command) -> Result<Output> {
    let folder = command.as_std().get_current_dir().map(Path::to_owned).unwrap_or_default();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| match folder.is_dir() {
        true => "cannot run git; install it, or add it to PATH".to_owned(),
        false => format!("the folder {} is gone", folder.display()),
    })?;
    let unfinished = Unfinished(child.id().and_then(|pid| Pid::from_raw(pid.try_into().ok()?)));
    let output = child.wait_with_output().await;
    std::mem::forget(unfinished);
    let output = output?;
    if output.status.code().is_none_or(|code| code > 128) {
        // If the machine is going down, the failure must not be stored as the work's own.
        tokio::time::sleep(crate::process::SHUTDOWN_SPREAD).await;
    }
    Ok(output)
}

/// Ends a git that nobody waits for any more. On TERM it removes its locks, and on KILL it cannot.
struct Unfinished(Option<Pid>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.map(|group| kill_process_group(group, Signal::TERM));
    }
}

fn succeeded(output: Output) -> Result<String> {
    if !output.status.success() {
        let said = text(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        let complaint = said.trim_start_matches("fatal: ").trim_start_matches("error: ");
        bail!("git: {}", as_one_line(complaint));
    }
    Ok(text(&output.stdout))
}

/// Git lists files on lines that begin with a tab, which would run into the next sentence.
fn as_one_line(complaint: &str) -> String {
    let lines = Vec::from_iter(complaint.lines());
    let parts = lines
        .chunk_by(|a, b| a.starts_with('\t') == b.starts_with('\t'))
        .map(|part| if part[0].starts_with('\t') { part.join(",") + ";" } else { part.join(" ") });
    let whole = Vec::from_iter(parts).join(" ");
    Vec::from_iter(whole.trim_end_matches(';').split_whitespace()).join(" ")
}

/// As `succeeded`, for what need not be UTF-8.
async fn raw_output(command: &mut Command) -> Result<Vec<u8>> {
    let output = run(command).await?;
    if output.status.success() { Ok(output.stdout) } else { succeeded(output).map(Vec::from) }
}

/// For git's standard input. A pipe would have to be fed while the output is read.
fn input(bytes: &[u8]) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes)).into_owned()
}

/// The entries of a listing that was asked for with `-z`.
fn entries(listing: &str) -> impl Iterator<Item = &str> {
    listing.split_terminator('\0')
}

#[cfg(test)]
mod tests;
