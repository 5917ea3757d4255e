//! How a conductor brings its graph to a stop.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind, SpecStatus, SpecSummary};

use super::conductor::Conductor;
use super::spawn::lane_files;
use crate::backlog::queue;
use crate::graph::store::log::{self, Line};
use crate::graph::store::stopping::{self, Stop};
use crate::graph::store::{graphs, lanes, parked};
use crate::graph::workspace::Workspace;

impl Conductor {
    /// What a lane has asked for goes before `stop`.
    pub(super) async fn stop(&self, stop: Stop) -> Result<()> {
        // Removed first, since another conductor may have the graph as soon as this is stored.
        for lane in self.lanes().await? {
            for file in lane_files(&self.services.home, &self.graph.id, lane) {
                let _ = tokio::fs::remove_file(file).await;
            }
        }
        // Trouble with the database may have come between a stop and the news that it is stored.
        self.change(move |db, id| match graphs::get(db, id)?.status {
            GraphStatus::Running => stopping::carry_out(db, id, stop),
            _ => Ok(()),
        })
        .await
    }

    pub(super) async fn warn_of(&self, warning: Option<String>) -> Result<()> {
        let Some(warning) = warning else { return Ok(()) };
        self.change(|db, id| log::append(db, id, Line::new(LogKind::Warning, warning))).await
    }

    /// Ends a graph that has no spec left to take.
    /// Gives `false`, and leaves the graph running, if a spec has become ready after all.
    pub(super) async fn finish_queue(&mut self) -> Result<bool> {
        let (id, queue_id) = (self.graph.id.clone(), self.graph.queue_id().to_owned());
        let counted = self.services.store.transact(move |tx| {
            let counts = (queue::progress(tx, &queue_id)?, queue::summaries(tx, &queue_id)?);
            Ok(queue::next(tx, &queue_id)?
                .is_none()
                .then_some((counts, parked::spec_ids(tx, &id)?)))
        });
        let Some((((done, total), specs), aside)) = counted.await? else { return Ok(false) };
        let count = |status| specs.iter().filter(|spec| spec.status == status).count() as u32;
        let mut how = match total {
            0 => "the run is complete".into(),
            _ => format!("{} of {total} specs completed", done - count(SpecStatus::Skipped)),
        };
        how.extend(self.graph.worktree().map(|worktree| format!(" on {}", worktree.branch)));
        let skipped = count(SpecStatus::Skipped);
        how.extend((skipped > 0).then(|| format!(", {skipped} skipped")));
        if done < total {
            let failed = count(SpecStatus::Failed);
            let is_left =
                |it: &SpecSummary| it.status == SpecStatus::Failed && !aside.contains(&it.id);
            let word = if specs.iter().any(is_left) { "failed" } else { "parked" };
            how.extend((failed > 0).then(|| format!(", and {failed} {word}")));
            let held = total - done - failed;
            how.extend((held > 0).then(|| format!("; {held} held back by `after`")));
            return self.stop(Stop::drained(&self.graph.id, &how)).await.map(|()| true);
        }
        for lane in self.lanes().await? {
            how.extend(self.remove_worktree(lane).await);
        }
        self.stop(Stop::Completed(how)).await.map(|()| true)
    }

    /// Says why not, if it stays.
    async fn remove_worktree(&self, lane: u32) -> Option<String> {
        let graph = self.graph_in(lane);
        let worktree = graph.worktree()?;
        let removed = async {
            let (id, mut removed) = (graph.id.clone(), !worktree.path.exists());
            if !removed && let Some(mut workspace) = Workspace::open(&graph, &self.env).await? {
                removed = workspace.remove_if_clean(worktree).await?;
            }
            if removed {
                let store = &self.services.store;
                store.transact(move |db| lanes::set_prepared(db, &id, lane, false)).await?;
            }
            anyhow::Ok(removed)
        };
        let path = worktree.path.display();
        match removed.await {
            Ok(true) => None,
            Ok(false) => Some(format!("; {path} is kept for its uncommitted work")),
            Err(cause) => Some(format!("; {path} could not be removed: {cause:#}")),
        }
    }

    async fn lanes(&self) -> Result<Vec<u32>> {
        let id = self.graph.id.clone();
        self.services.store.transact(move |db| lanes::numbers(db, &id)).await
    }
}
