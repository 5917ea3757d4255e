//! Git, through the `git` program. No name from outside can become an option, and nothing prompts.

mod changes;
mod counting;
pub mod debris;
mod diff;
mod history;
mod locate;
mod notes;
mod rebase;
mod refs;
mod remote;
mod saving;
mod working_state;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

pub use changes::Change;
pub use diff::{Comparison, NewSide};
pub use history::Merge;
pub use locate::{checkout_holding, locate};
pub use refs::DatedRef;

/// Who makes the commits that are Canopy's own rather than the user's.
const OWN_NAME: &str = "Canopy";
const OWN_EMAIL: &str = "canopy@localhost";

/// Git syncs neither loose objects nor refs unless told to, and a power cut would leave them empty.
pub const DURABLE: [&str; 2] = ["-c", "core.fsync=objects,reference"];

/// Left by a hook or an alias that Canopy was started from, these would aim git elsewhere.
/// With `GPG_TTY`, a passphrase prompt would appear on the terminal that the run came from.
const UNWANTED_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GPG_TTY",
];

/// The environment for anything that runs git with nobody watching.
pub fn unattended(mut env: BTreeMap<String, String>) -> BTreeMap<String, String> {
    env.retain(|name, _| !UNWANTED_VARIABLES.contains(&name.as_str()));
    let quiet = [("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", "true"), ("GIT_OPTIONAL_LOCKS", "0")];
    env.extend(quiet.map(|(name, value)| (name.to_owned(), value.to_owned())));
    env
}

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
    /// key and hooks have no part in.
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
        ] {
            repo.git(["config", key, value]).await?;
        }
        repo.git(["add", "--all"]).await?;
        repo.git(["commit", "--quiet", "-m", message]).await.map(drop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Adds a worktree with no branch checked out, so that every branch stays free for plain git.
    pub async fn add_worktree(&self, path: &Path, commit: &str) -> Result<Self> {
        let mut add = self.worktree_add(path)?;
        succeeded(run(add.args(["--force", "--detach", "--"]).arg(path).arg(commit)).await?)?;
        Ok(self.other_checkout(path))
    }

    /// Adds a worktree on `branch`, which starts at `base` if it is new.
    pub async fn add_branch_worktree(&self, path: &Path, branch: &str, base: &str) -> Result<Self> {
        let is_new = self.branch_tip(branch).await?.is_none();
        let mut add = self.worktree_add(path)?;
        match is_new {
            true => add.args(["--no-track", "-b", branch, "--"]).arg(path).arg(base),
            false => add.arg("--").arg(path).arg(branch),
        };
        succeeded(run(&mut add).await?)?;
        Ok(self.other_checkout(path))
    }

    /// Git would make the folders above the worktree as open as the umask lets it.
    fn worktree_add(&self, path: &Path) -> Result<Command> {
        crate::home::create_private_folder(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot make a folder for {}", path.display()))?;
        Ok(self.command(["worktree", "add", "--quiet"]))
    }

    /// Gives `false` if git will not: the worktree has edits, new files or submodules.
    pub async fn remove_clean_worktree(&self, path: &Path) -> Result<bool> {
        let mut remove =
            self.command(["-c", "status.showUntrackedFiles=normal", "worktree", "remove", "--"]);
        Ok(run(remove.arg(path)).await?.status.success())
    }

    /// One of this repository's worktrees.
    pub fn other_checkout(&self, path: &Path) -> Self {
        Self { root: path.to_owned(), env: self.env.clone() }
    }

    /// Removes a worktree with all that is in it: save its work first.
    pub async fn remove_worktree(&self, path: &Path) -> Result<()> {
        let mut remove = self.command(["worktree", "remove", "--force", "--"]);
        succeeded(run(remove.arg(path)).await?).map(drop)
    }

    fn command<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Command {
        // Left to search another PATH, the standard library forks, which stalls a large daemon.
        let found = crate::process::find_program("git", &self.env, &self.root);
        let mut command = Command::new(found.unwrap_or_else(|| "git".into()));
        command.args(DURABLE).args(args).current_dir(&self.root).env_clear().envs(&self.env);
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
        bail!("git: {}", complaint.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    Ok(text(&output.stdout))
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
