//! What an earlier run of the same name got done, and which tasks that leaves.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphState, GraphStatus, SpecStatus};
use rusqlite::Connection;

use super::choices::BASE_CHECK;
use crate::backlog::import::{self, Known};
use crate::backlog::tasks::Task;
use crate::backlog::{Spec, queue, spec};
use crate::git::Repo;
use crate::graph::{Definition, Worktree, graphs, view};
use crate::id;
use crate::sandbox::DISCARDED_REFS;
use crate::wording::counted;

pub struct Earlier {
    pub graph_id: String,
    pub status: GraphStatus,
    /// It has none if it worked in place.
    pub worktree: Option<Worktree>,
    /// The specs that it was paused in the middle of.
    pub paused: Vec<Spec>,
    /// It is known if the run began by trying it.
    pub check: Option<String>,
    queue_id: String,
    /// In queue order.
    specs: Vec<Spec>,
    /// By the id of a spec, the commit that it landed as.
    commits: Vec<(String, String)>,
}

impl Earlier {
    /// Finds the run called `name` in a checkout. Refuses while that run is live, or any other
    /// that commits to `branch`, which is `None` for the checkout's own.
    pub fn find(
        db: &Connection,
        root: &Path,
        name: &str,
        branch: Option<&str>,
    ) -> Result<Option<Self>> {
        let mut found = None;
        let is_here = |it: &Definition| it.from_run && it.workdir == root;
        for graph in graphs::all(db)?.into_iter().filter(|graph| is_here(&graph.definition)) {
            let worktree = graph.definition.worktree.clone();
            let own = worktree.as_ref().map(|worktree| worktree.branch.as_str());
            if graph.status == GraphStatus::Running && (graph.name() == name || own == branch) {
                bail!(Error::busy(format!(
                    "`{}` is running on {}; let it end with `canopy graph wait {}`, then run again",
                    graph.name(),
                    own.unwrap_or("this checkout"),
                    id::short(&graph.id)
                )));
            }
            if graph.name() == name {
                let GraphState { lanes, specs, .. } = view::graph(db, &graph.id)?.state;
                let in_flight = lanes.into_iter().filter_map(|lane| lane.spec_id);
                let base_check =
                    graph.definition.preparation.iter().find(|it| it.name == BASE_CHECK);
                found = Some(Self {
                    check: base_check.map(|step| step.command.clone()),
                    paused: in_flight.map(|id| spec::get(db, &id)).collect::<Result<_>>()?,
                    specs: queue::members(db, &graph.definition.queue_id)?,
                    commits: specs.into_iter().filter_map(|it| Some((it.id, it.commit?))).collect(),
                    graph_id: graph.id,
                    status: graph.status,
                    worktree,
                    queue_id: graph.definition.queue_id,
                });
            }
        }
        Ok(found)
    }

    /// With its branch gone, takes the tasks whose commits were discarded for undone, and says so.
    /// Any others that the checkout lacks may have been merged as new commits, and get a warning.
    pub async fn recount(&mut self, repo: &Repo) -> Result<Option<String>> {
        let Some(Worktree { branch, .. }) = &self.worktree else { return Ok(None) };
        let Some((_, last)) = self.commits.last() else { return Ok(None) };
        if repo.branch_tip(branch).await?.is_some() {
            return Ok(None);
        }
        let gone = repo.commits_only_under(&format!("{DISCARDED_REFS}/*")).await?;
        let lost = self.commits.iter().filter(|(_, commit)| gone.contains(commit));
        let lost = HashSet::<_>::from_iter(lost.map(|(id, _)| id));
        for spec in self.specs.iter_mut().filter(|spec| lost.contains(&spec.id)) {
            spec.status = SpecStatus::Pending;
        }
        if !lost.is_empty() {
            return Ok(Some(format!(
                "{branch} was discarded, so the tasks on it count as undone."
            )));
        }
        Ok((!matches!(repo.count_commits("HEAD", last).await, Ok(0))).then(|| {
            format!("warning: {branch} is gone, and your checkout lacks its commits. Unless they were squashed or rebased in, start over with another --name.")
        }))
    }

    /// Whether it stopped with a task half done.
    pub fn has_unfinished_work(&self) -> bool {
        let begun = |spec: &Spec| !spec.is_done() && spec.status != SpecStatus::Pending;
        self.specs.iter().any(begun)
    }

    pub fn has_done(&self, tasks: &[Task]) -> bool {
        self.done(tasks).len() == tasks.len()
    }

    /// Says which of `tasks` will not start afresh.
    pub fn notes(&self, tasks: &[Task]) -> Vec<String> {
        let done = self.done(tasks);
        let mut notes =
            Vec::from_iter(done.iter().filter_map(|(task, spec)| import::too_late(task, spec)));
        if !done.is_empty() {
            notes.push(format!("{} done earlier will not run again.", counted(done.len(), "spec")));
        }
        notes.extend(
            self.paused.iter().map(|spec| format!("`{}` goes on where it stopped.", spec.name)),
        );
        notes
    }

    /// Leaves in the queue only what is done or paused, and makes the other specs of `tasks`
    /// pending. Gives the queue's id, and the specs that tasks may be known as.
    pub fn make_room(&self, db: &Connection, tasks: &[Task]) -> Result<(String, Known)> {
        let asked: HashSet<_> = tasks.iter().map(Task::origin).collect();
        for spec in self.specs.iter().filter(|spec| !spec.is_done()) {
            // One that was added to the queue by hand is no task's, and stays as it is.
            let Some(origin) = spec.origin.as_deref() else { continue };
            let is_paused = self.paused.contains(spec);
            if !is_paused {
                queue::remove(db, &self.queue_id, &spec.id)?;
                spec::set_commit(db, &spec.id, None)?;
            }
            if asked.contains(origin) {
                spec::set_attempts(db, &spec.id, 0)?;
                if graphs::holding(db, &spec.id)?.is_none() {
                    spec::set_status(db, &spec.id, SpecStatus::Pending, None)?;
                }
            }
        }
        let known = self.specs.iter().filter_map(|it| Some((it.origin.clone()?, it.id.clone())));
        Ok((self.queue_id.clone(), Known::new(known)))
    }

    fn done<'a>(&'a self, tasks: &'a [Task]) -> Vec<(&'a Task, &'a Spec)> {
        let done = self.specs.iter().filter(|spec| spec.is_done());
        let done: HashMap<_, _> = done.map(|spec| (&spec.origin, spec)).collect();
        tasks.iter().filter_map(|task| Some((task, *done.get(&task.spec.origin)?))).collect()
    }
}
