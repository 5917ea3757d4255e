//! `graph_run` with `sandbox`: making the worktree, and handing it to the engine.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::SpecStatus;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;

use super::store::{self, Base, Record};
use super::{DISCARDED_REFS, Sandboxes};
use crate::backlog::{queue, spec};
use crate::git::Repo;
use crate::graph::{Launch, Preparation, Worktree, graphs};
use crate::process::Environment;
use crate::project::{BRANCH_PREFIX, FILE, Project, SETUP_TIMEOUT};
use crate::{home, id};

impl Sandboxes {
    /// A refusal leaves nothing made.
    pub(super) async fn launch(
        &self,
        graph_id: String,
        mut launch: Launch,
        env: Environment,
    ) -> Result<()> {
        let wanted = graph_id.clone();
        let read = move |tx: &rusqlite::Transaction| {
            Ok((graphs::adopt(tx, &wanted)?, store::all(tx, &[])?))
        };
        let (graph, entries) = self.services.store.transact(read).await?;
        // The graph of a `canopy run` has a worktree of its own.
        if graph.definition.worktree.is_some() {
            return self.engine.run(graph_id, launch, env).await;
        }
        let workdir = launch.course.workdir.as_ref().unwrap_or(&graph.definition.workdir);
        let repo = Repo::discover(workdir, &env).await?;
        // The specs that it has completed are committed there, and would be missing from a new one.
        let unfinished = entries.into_iter().filter(|it| {
            let is_own = it.record.graph_id == graph_id && it.record.workdir == repo.root();
            is_own && it.graph_status.is_some() && it.is_wanted()
        });
        let earlier = launch.course.worktree.take().into_iter();
        let mut earlier = earlier.chain(unfinished.map(|it| it.record.worktree));
        if let Some(worktree) = earlier.find(|worktree| worktree.path.exists()) {
            launch.course.worktree = Some(worktree);
            return self.engine.run(graph_id, launch, env).await;
        }
        graph.refuse_if_running()?;
        let inside = tokio::fs::canonicalize(workdir).await?.strip_prefix(repo.root())?.to_owned();

        let start = repo.head().await?;
        let base = Base { branch: repo.current_branch().await?, commit: Some(start.clone()) };
        let id = id::short(&id::new()).to_owned();
        let branch = format!("{BRANCH_PREFIX}sandbox-{id}");
        repo.check_room_for(&branch).await?;
        let (root, worktrees) = (repo.root().to_owned(), self.services.home.join("worktrees"));
        let prepare = move || anyhow::Ok((Project::read(&root)?, folder_for(&root, &worktrees)?));
        let (project, folder) = spawn_blocking(prepare).await??;
        let path = folder.join(&id);
        let subfolder = (inside != Path::new("")).then(|| path.join(&inside));
        let mut record = Record {
            graph_id: graph_id.clone(),
            workdir: repo.root().to_owned(),
            worktree: Worktree {
                path: path.clone(),
                branch: branch.clone(),
                withheld: vec![],
                subfolder,
                preparation: vec![],
            },
            base: Some(base),
            created_at: Timestamp::now(),
            ending: None,
            saved: None,
            session: None,
            landing: None,
            id: id.clone(),
        };
        // First, so that a crash leaves nothing that is not listed.
        self.store(record.clone()).await?;
        let launched = async {
            let worktree = repo.add_worktree(&path, &start).await?;
            ensure!(
                record.worktree.folder().is_dir(),
                Error::bad_request(format!(
                    "{} has no committed file, so a sandbox would lack it; commit it first",
                    inside.display()
                ))
            );
            repo.move_branch(&branch, None, &start).await?;
            let copied = project.copy_ignored_files(&repo, &worktree).await?;
            record.worktree.withheld =
                copied.iter().map(|file| file.trim_start_matches("./").into()).collect();
            record.worktree.preparation =
                (1..).zip(project.setup_commands(&worktree).await?).map(setup_step).collect();
            launch.course.worktree = Some(record.worktree.clone());
            self.store(record).await?;
            let queue_id =
                launch.course.queue_id.clone().unwrap_or(graph.definition.queue_id.clone());
            self.reopen_discarded(&repo, queue_id).await?;
            self.engine.run(graph_id, launch, env).await
        };
        let launched = launched.await;
        if launched.is_err() {
            let _ = repo.remove_worktree(&path).await;
            let _ = repo.delete_branch(&branch, &start).await;
            self.services.store.transact(move |tx| store::remove(tx, &id)).await?;
        }
        launched
    }

    /// A new sandbox lacks what was discarded with an earlier one, so those specs are to do again.
    async fn reopen_discarded(&self, repo: &Repo, queue_id: String) -> Result<()> {
        let gone = repo.commits_only_under(&format!("{DISCARDED_REFS}/*")).await?;
        let reopened = self.services.store.transact(move |tx| {
            for member in queue::summaries(tx, &queue_id)? {
                if member.commit.is_some_and(|commit| gone.contains(&commit)) {
                    spec::set_commit(tx, &member.id, None)?;
                    spec::set_status(tx, &member.id, SpecStatus::Pending, None)?;
                }
            }
            Ok(())
        });
        reopened.await
    }
}

fn setup_step((number, command): (u32, String)) -> Preparation {
    Preparation {
        name: format!("set-up {number}"),
        on_failure: format!(
            "The set-up `{command}` failed; fix it, or set `setup` in {FILE} and start a new sandbox."
        ),
        command: format!("cd \"$(git rev-parse --show-toplevel)\" || exit\n{command}"),
        timeout: SETUP_TIMEOUT,
    }
}

/// Where a project's sandboxes go. The path has no links in it, since git's records have none.
fn folder_for(project: &Path, worktrees: &Path) -> Result<PathBuf> {
    let folder = worktrees.join(hex::encode(&Sha256::digest(project.as_os_str().as_bytes())[..6]));
    home::create_private_folder(&folder)?;
    Ok(folder.canonicalize()?)
}
