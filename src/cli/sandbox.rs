//! `canopy sandbox`

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::run::Landed;
use canopy_protocol::sandbox::{
    CommitSandbox, DiscardSandbox, GetSandbox, LandSandbox, ListSandboxes, RestoreSandbox, Sandbox,
    SandboxLanded, SandboxStatus,
};

use super::{Context, output};
use crate::wording::{counted, listed};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the worktrees and branches of graphs, runs and sessions, the newest first
    List {
        /// Only those of this checkout
        #[arg(long)]
        workdir: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Merge a sandbox's commits into the branch that it was made from
    Land {
        #[command(flatten)]
        named: Named,
        /// First commit its uncommitted work, with this message
        #[arg(long, value_name = "MESSAGE", allow_hyphen_values = true)]
        commit: Option<String>,
    },
    /// Save a sandbox's work under a git ref, then remove its worktree and branch
    Discard {
        #[command(flatten)]
        named: Named,
        /// Go ahead although it has commits that are on no other branch
        #[arg(long)]
        discard_unique_commits: bool,
    },
    /// Bring back a sandbox's worktree and branch, with the work that was saved
    Restore(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// Its id or branch, a session, or a graph for that graph's latest
    id: String,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut connection = context.connect()?;
    match command {
        Command::List { workdir, json } => {
            let workdir = workdir.map(std::path::absolute).transpose()?;
            let workdir = workdir.map(|path| path.display().to_string());
            let sandboxes = connection.call(&ListSandboxes { workdir })?.sandboxes;
            if json { output::json(&sandboxes) } else { list(&sandboxes) }
        }
        Command::Land { named: Named { id }, commit } => {
            if let Some(message) = commit {
                connection.call(&CommitSandbox { sandbox_id: id.clone(), message })?;
            }
            let SandboxLanded { landed, sandbox } =
                connection.call(&LandSandbox { sandbox_id: id })?;
            print_landed(&landed)?;
            note_remains(&sandbox);
            Ok(())
        }
        Command::Discard { named, discard_unique_commits: force } => {
            let before = connection.call(&GetSandbox { sandbox_id: named.id })?;
            let Sandbox { id, branch, status, saved_as, .. } =
                connection.call(&DiscardSandbox { sandbox_id: before.id, force })?;
            output::line(&match saved_as.filter(|it| Some(it) != before.saved_as.as_ref()) {
                Some(reference) => format!(
                    "Discarded {id}. Its work is saved as {reference}; `canopy sandbox restore {id}` brings it back."
                ),
                None if status == SandboxStatus::Kept => {
                    format!(
                        "{id} has no worktree left, and the branch {branch} is yours to delete."
                    )
                }
                None => format!("{id} is {status}, so there is nothing to discard."),
            })
        }
        Command::Restore(Named { id }) => {
            let Sandbox { branch, worktrees, .. } =
                connection.call(&RestoreSandbox { sandbox_id: id })?;
            output::line(&format!("Restored {branch} in {}.", listed(&worktrees)))
        }
    }
}

fn list(sandboxes: &[Sandbox]) -> Result<()> {
    if sandboxes.is_empty() {
        output::note("There are no sandboxes; `canopy graph run --sandbox` makes one.");
        return Ok(());
    }
    let rows = sandboxes.iter().map(|it| {
        let commits = (it.commits > 0).then(|| counted(it.commits as usize, "commit"));
        let edits = (!it.uncommitted.is_empty()).then(|| "uncommitted files".to_owned());
        let holds = commits.into_iter().chain(edits).collect::<Vec<_>>().join(", ");
        let Sandbox { id, name, status, branch, path, worktrees, .. } = it.clone();
        let lanes = (worktrees.len() > 1).then(|| format!(" and {} more", worktrees.len() - 1));
        [id, name, status.to_string(), branch, holds, path.into_iter().chain(lanes).collect()]
    });
    output::table(["id", "name", "status", "branch", "to land", "worktree"], rows)?;
    for Sandbox { id, problem, .. } in sandboxes {
        problem.iter().for_each(|problem| output::note(&format!("{id}: {problem}")));
    }
    Ok(())
}

pub fn print_landed(Landed { branch, into, commits, .. }: &Landed) -> Result<()> {
    output::line(&match commits {
        0 => format!("{into} has all of {branch}, so there is nothing to land."),
        _ => format!("Landed {} from {branch} on {into}.", counted(*commits as usize, "commit")),
    })
}

fn note_remains(sandbox: &Sandbox) {
    let Some(path) = &sandbox.path else { return };
    output::note(&match &sandbox.problem {
        Some(problem) => format!("{path} is kept: {problem}"),
        None if sandbox.status == SandboxStatus::Active => {
            let owner =
                if sandbox.session_id.is_some() { "session is open" } else { "graph is not done" };
            format!("Its {owner}; land again for what it adds.")
        }
        None if sandbox.uncommitted.is_empty() && sandbox.unique_commits > 0 => {
            format!(
                "It is kept for the commits of unfinished specs, in {}.",
                listed(&sandbox.worktrees)
            )
        }
        None if sandbox.uncommitted.is_empty() => {
            format!("{path} is kept, so that its graph can be continued.")
        }
        None => {
            format!("{path} is kept for its uncommitted work: {}.", listed(&sandbox.uncommitted))
        }
    });
}
