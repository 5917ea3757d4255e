//! Whole projects: the scratch repositories of demos, and those whose folder is gone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use canopy_protocol::Event;
use canopy_protocol::clean::Stale;
use rusqlite::Connection;

use super::files;
use super::sweep::Sweep;
use crate::backlog::queue;
use crate::git::Repo;
use crate::graph::{graphs, restored, retention};
use crate::sandbox;
use crate::wording::counted;

impl Sweep<'_> {
    pub async fn old_demos(&self) -> Vec<(PathBuf, u64)> {
        let folder = self.services.home.join("demos");
        let mut demos = files::entries(folder.canonicalize().unwrap_or(folder)).await;
        demos.retain(|path| path.is_dir() && !path.is_symlink());
        files::older_than(self.cutoff, demos).await
    }

    pub async fn demos(&mut self, old: Vec<(PathBuf, u64)>) {
        for (path, bytes) in old {
            match self.remove_demo(&path).await {
                Ok(()) => self.removed(Stale::Demo, format!("the demo {}", path.display()), bytes),
                Err(why) => self.kept(path.display(), format!("{why:#}")),
            }
        }
    }

    async fn remove_demo(&mut self, path: &Path) -> Result<()> {
        ensure!(path.join(".git").is_dir(), "it is no repository; look at it, then delete it");
        let repo = Repo::discover(path, &self.env).await?;
        let mut checkouts = Vec::from_iter(repo.recorded_heads().await?.into_keys());
        checkouts.retain(|checkout| checkout.exists());
        for checkout in &checkouts {
            let shown = checkout.display();
            ensure!(!self.has_session_in(checkout), "a session is open in {shown}");
            let (_, changes) = repo.other_checkout(checkout).changes().await?;
            ensure!(changes.is_empty(), "{shown} has uncommitted changes");
        }
        self.forget(path.into()).await?;
        for worktree in checkouts.iter().filter(|it| *it != path && !self.dry_run) {
            repo.remove_worktree(worktree).await?;
        }
        self.remove(path.into()).await
    }

    pub async fn lost_projects(&mut self) -> Result<()> {
        let mut folders = self.services.store.transact(|tx| workdirs(tx)).await?;
        // One that cannot be looked at is not known to be gone.
        folders.retain(|it| it.is_absolute() && matches!(it.try_exists(), Ok(false)));
        for folder in folders {
            let shown = folder.display();
            if !self.hard {
                self.kept(shown, "this project's folder is gone; --hard forgets the project");
                continue;
            }
            match self.forget(folder.clone()).await {
                Ok((0, 0)) => self.kept(shown, "graphs of other projects have its specs"),
                Ok((graphs, specs)) => {
                    let (graphs, specs) = (counted(graphs, "graph"), counted(specs, "spec"));
                    let what = format!("the project {shown}, with {graphs} and {specs}");
                    self.removed(Stale::Project, what, 0);
                }
                Err(why) => self.kept(shown, format!("{why:#}")),
            }
        }
        Ok(())
    }

    /// Gives how many graphs and specs went.
    async fn forget(&mut self, workdir: PathBuf) -> Result<(usize, usize)> {
        let (graph_ids, specs) = self.change(move |db| forget(db, &workdir)).await?;
        if !self.dry_run {
            let removed = graph_ids.iter().map(|id| Event::GraphRemoved { id: id.clone() });
            for event in removed.chain([Event::BacklogChanged, Event::SandboxesChanged]) {
                self.services.events.publish(event);
            }
        }
        Ok((graph_ids.len(), specs))
    }
}

fn workdirs(db: &Connection) -> Result<BTreeSet<PathBuf>> {
    let mut query = db.prepare("SELECT DISTINCT workdir FROM specs")?;
    let of_specs = query.query_map([], |row| row.get::<_, String>(0).map(PathBuf::from))?;
    let mut folders: BTreeSet<_> = of_specs.collect::<Result<_, _>>()?;
    folders.extend(graphs::with_background(db)?.iter().map(|graph| graph.workdir().to_owned()));
    Ok(folders)
}

/// A spec stays if a graph of another project has it in its queue, or has run it.
fn forget(db: &Connection, workdir: &Path) -> Result<(Vec<String>, usize)> {
    sandbox::forget_project(db, workdir)?;
    restored::forget_project(db, workdir)?;
    let (own, others): (Vec<_>, Vec<_>) =
        graphs::with_background(db)?.into_iter().partition(|graph| graph.workdir() == workdir);
    for graph in &own {
        graph.refuse_if_running()?;
        retention::delete_graph(db, &graph.id)?;
    }
    let used =
        BTreeSet::from_iter(others.iter().flat_map(|it| [it.queue_id(), &it.definition.queue_id]));
    let mut is_unlisted = db.prepare("SELECT 1 FROM queues WHERE id = ? AND NOT listed")?;
    for queue_id in own.iter().flat_map(|it| [it.queue_id(), &it.definition.queue_id]) {
        if !used.contains(queue_id) && is_unlisted.exists([queue_id])? {
            queue::delete(db, queue_id)?;
        }
    }
    let workdir = workdir.to_string_lossy();
    let specs = db.execute(
        "DELETE FROM specs WHERE workdir = ?
         AND NOT EXISTS (SELECT 1 FROM node_runs WHERE spec_id = specs.id)
         AND NOT EXISTS (SELECT 1 FROM queue_members WHERE spec_id = specs.id
                         AND queue_id IN (SELECT value FROM json_each(?)))",
        [&*workdir, &serde_json::to_string(&used)?],
    )?;
    Ok((own.into_iter().map(|graph| graph.id).collect(), specs))
}
