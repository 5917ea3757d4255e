//! How a graph comes to a stop.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind, SpecStatus};
use canopy_protocol::trigger::HookEvent;
use rusqlite::Connection;

use super::Driver;
use crate::backlog::queue;
use crate::graph::store::log::{self, Line};
use crate::graph::store::owed::{self, Occasion};
use crate::graph::store::{flights, graphs};
use crate::id;

pub enum Stop {
    Paused,
    Blocked(String),
    Failed(String),
    Completed(String),
}

impl Stop {
    fn store(&self, db: &Connection, id: &str, at: Option<(Option<String>, String)>) -> Result<()> {
        let (status, kind, message) = match self {
            Self::Paused => (GraphStatus::Paused, LogKind::GraphPaused, "paused"),
            Self::Blocked(why) => (GraphStatus::Paused, LogKind::GraphBlocked, why.as_str()),
            Self::Failed(why) => (GraphStatus::Failed, LogKind::GraphFailed, why.as_str()),
            Self::Completed(how) => (GraphStatus::Completed, LogKind::GraphCompleted, how.as_str()),
        };
        let blocker = matches!(self, Self::Blocked(_) | Self::Failed(_)).then_some(message);
        graphs::set_status(db, id, status, blocker)?;
        log::append(db, id, Line::new(kind, message))?;
        let event = match self {
            Self::Paused => return Ok(()),
            Self::Blocked(_) => HookEvent::Blocked,
            Self::Failed(_) => HookEvent::Failed,
            Self::Completed(_) => HookEvent::Completed,
        };
        let ((spec_id, node), blocker) = (at.unzip(), blocker.map(String::from));
        let occasion = Occasion { event, spec_id: spec_id.flatten(), node, blocker };
        owed::owe(db, &graphs::get(db, id)?, &occasion)
    }
}

impl Driver {
    /// Stores the stop in one transaction with the `work` that leads to it.
    pub(super) async fn stop<W>(&self, stop: Stop, work: W) -> Result<()>
    where
        W: FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    {
        // Removed first, since another driver may have the graph as soon as this is stored.
        for file in [self.spec_file(), self.notes_file()] {
            let _ = tokio::fs::remove_file(file).await;
        }
        let change = self.change(move |tx, id| {
            let at = flights::get(tx, id)?.map(|flight| (flight.spec_id, flight.machine.node));
            work(tx, id)?;
            stop.store(tx, id, at)
        });
        change.await
    }

    /// Ends a graph that has no spec left to take.
    /// Gives `false`, and leaves the graph running, if a spec has become ready after all.
    pub(super) async fn finish_queue(&mut self) -> Result<bool> {
        let queue_id = self.graph.queue_id().to_owned();
        let counted = self.services.store.transact(move |tx| {
            let counts = (queue::progress(tx, &queue_id)?, queue::summaries(tx, &queue_id)?);
            Ok(queue::next(tx, &queue_id)?.is_none().then_some(counts))
        });
        let Some(((done, total), specs)) = counted.await? else { return Ok(false) };
        let count = |status| specs.iter().filter(|spec| spec.status == status).count() as u32;
        let mut how = match total {
            0 => "the run is complete".into(),
            _ => format!("{} of {total} specs completed", done - count(SpecStatus::Skipped)),
        };
        let worktree = self.graph.worktree();
        how.extend(worktree.map(|worktree| format!(" on {}", worktree.branch)));
        let skipped = count(SpecStatus::Skipped);
        how.extend((skipped > 0).then(|| format!(", {skipped} skipped")));
        if done < total {
            let failed = count(SpecStatus::Failed);
            how.extend((failed > 0).then(|| format!(", and {failed} failed")));
            let held = total - done - failed;
            how.extend((held > 0).then(|| format!("; {held} held back by `after`")));
            return self
                .stop(Stop::Failed(self.with_next_step(&(how + "."))), |_, _| Ok(()))
                .await
                .map(|()| true);
        }
        if let (Some(workspace), Some(worktree)) = (&mut self.workspace, worktree) {
            let path = worktree.path.display();
            match workspace.remove_if_clean(worktree).await {
                Ok(true) => {}
                Ok(false) => how += &format!("; {path} is kept for its uncommitted work"),
                Err(cause) => how += &format!("; {path} could not be removed: {cause:#}"),
            }
        }
        self.stop(Stop::Completed(how), |_, _| Ok(())).await.map(|()| true)
    }

    pub(super) fn with_next_step(&self, why: &str) -> String {
        let id = id::short(&self.graph.id);
        format!("{why}\nSee `canopy graph info {id}`; `canopy graph continue {id}` tries again.")
    }
}
