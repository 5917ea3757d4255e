//! What an earlier run of the same name got done, and which tasks that leaves.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, SpecStatus};
use rusqlite::Connection;

use crate::backlog::{NewSpec, Spec, queue, spec};
use crate::graph::{Worktree, graphs, view};
use crate::id;
use crate::wording::counted;

pub struct Earlier {
    pub graph_id: String,
    pub status: GraphStatus,
    pub worktree: Worktree,
    /// The spec that it was paused in the middle of.
    pub paused: Option<Spec>,
    queue_id: String,
    /// In queue order.
    specs: Vec<Spec>,
}

impl Earlier {
    /// Finds the run called `name` in a checkout. Refuses while that run is live, or any other
    /// that commits to `branch`.
    pub fn find(db: &Connection, root: &Path, name: &str, branch: &str) -> Result<Option<Self>> {
        let mut found = None;
        for graph in graphs::all(db)?.into_iter().filter(|graph| graph.definition.workdir == root) {
            let Some(worktree) = graph.definition.worktree.clone() else { continue };
            if graph.status == GraphStatus::Running
                && (graph.name() == name || worktree.branch == branch)
            {
                bail!(Error::busy(format!(
                    "`{}` is running on {}; let it end with `canopy graph wait {}`, then run again",
                    graph.name(),
                    worktree.branch,
                    id::short(&graph.id)
                )));
            }
            if graph.name() == name {
                let in_flight = view::graph(db, &graph.id)?.state.current_spec_id;
                found = Some(Self {
                    paused: in_flight.map(|id| spec::get(db, &id)).transpose()?,
                    specs: queue::members(db, &graph.definition.queue_id)?,
                    graph_id: graph.id,
                    status: graph.status,
                    worktree,
                    queue_id: graph.definition.queue_id,
                });
            }
        }
        Ok(found)
    }

    /// Takes the finished tasks out of `tasks`, and says so.
    pub fn sift(&self, tasks: &mut Vec<NewSpec>) -> Vec<String> {
        let (known, asked) = (self.by_origin(), tasks.len());
        let mut notes = Vec::new();
        tasks.retain(|task| {
            let Some(done) = known.get(&task.origin).filter(|spec| is_done(spec)) else {
                return true;
            };
            if done.description != task.description {
                let origin = task.origin.as_deref().unwrap_or_default();
                notes.push(format!(
                    "{origin} changed after it was done; put the change in a new task."
                ));
            }
            false
        });
        if tasks.len() < asked {
            notes.push(format!(
                "{} done earlier will not run again.",
                counted(asked - tasks.len(), "task")
            ));
        }
        notes.extend(
            self.paused.iter().map(|spec| format!("`{}` goes on where it stopped.", spec.name)),
        );
        notes
    }

    /// Refills the queue: what is done, the paused spec, then `tasks` as they now read. An
    /// unfinished spec that is no longer asked for is dropped from it. Gives the queue's id.
    pub fn requeue(&self, db: &Connection, tasks: &[NewSpec]) -> Result<String> {
        let known = self.by_origin();
        queue::clear(db, &self.queue_id)?;
        for kept in self.specs.iter().filter(|spec| is_done(spec)).chain(&self.paused) {
            queue::add(db, &self.queue_id, &kept.id)?;
        }
        for task in tasks {
            let Some(&known) = known.get(&task.origin) else {
                queue::add(db, &self.queue_id, &spec::create(db, task)?)?;
                continue;
            };
            spec::rewrite(db, known, task)?;
            spec::set_attempts(db, &known.id, 0)?;
            if self.paused.as_ref() != Some(known) {
                spec::set_status(db, &known.id, SpecStatus::Pending, None)?;
                queue::add(db, &self.queue_id, &known.id)?;
            }
        }
        Ok(self.queue_id.clone())
    }

    fn by_origin(&self) -> HashMap<&Option<String>, &Spec> {
        self.specs.iter().map(|spec| (&spec.origin, spec)).collect()
    }
}

fn is_done(spec: &Spec) -> bool {
    matches!(spec.status, SpecStatus::Completed | SpecStatus::Skipped)
}
