//! Making a graph's folders fit for git again, after whatever cut its last conductor off.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use canopy_protocol::graph::LogKind;
use tokio::task::spawn_blocking;

use super::conductor::Conductor;
use crate::git::{self, debris};
use crate::graph::store::log::{self, Line};
use crate::graph::workspace::clear_unfinished;
use crate::process::family::{self, Stranger};

/// How long the last daemon's own git commands get to finish.
const OWN_GIT_PATIENCE: Duration = Duration::from_secs(120);
/// Anybody else's may be waiting for an editor.
const OTHER_GIT_PATIENCE: Duration = Duration::from_secs(3);

/// What a new daemon found, before it ran any git itself.
pub struct Aftermath {
    time: SystemTime,
    gits: Vec<Stranger>,
}

impl Aftermath {
    pub fn survey() -> Arc<Self> {
        Arc::new(Self { time: SystemTime::now(), gits: family::all_named("git") })
    }
}

impl Conductor {
    pub(super) async fn recover(&self, aftermath: Option<Arc<Aftermath>>) -> Result<()> {
        let lanes = Vec::from_iter((1..=self.graph.lanes()).map(|lane| self.graph_in(lane)));
        if let Some(aftermath) = aftermath {
            let folders = lanes.iter().map(|lane| lane.folder()).chain([self.graph.workdir()]);
            let checkouts = folders.filter_map(git::checkout_holding);
            let checkouts = Vec::from_iter(checkouts.flat_map(|it| it.canonicalize()));
            let (lanes, branch) = (lanes.clone(), self.branch_name());
            let removed = spawn_blocking(move || {
                let mut gits = aftermath.gits.clone();
                gits.retain(|git| checkouts.iter().any(|it| git.folder.starts_with(it)));
                let own = Vec::from_iter(gits.iter().filter(|git| git.is_of_last_daemon).cloned());
                family::await_end(&own, OWN_GIT_PATIENCE);
                let locks = |folder| debris::locks(folder, branch.as_deref(), aftermath.time);
                let mut locks = Vec::from_iter(lanes.iter().flat_map(|lane| locks(lane.folder())));
                if locks.is_empty() || !family::await_end(&gits, OTHER_GIT_PATIENCE) {
                    return Vec::new();
                }
                // One that is made again meanwhile is somebody's.
                let is_old = |made| made < aftermath.time;
                locks.retain(|lock| lock.metadata().and_then(|it| it.modified()).is_ok_and(is_old));
                locks.retain(|lock| std::fs::remove_file(lock).is_ok());
                locks
            });
            for lock in removed.await? {
                let message = format!("removed {}, which a killed git had left", lock.display());
                self.change(|db, id| log::append(db, id, Line::new(LogKind::Warning, message)))
                    .await?;
            }
        }
        for lane in &lanes {
            clear_unfinished(lane).await?;
        }
        Ok(())
    }

    fn branch_name(&self) -> Option<String> {
        match self.graph.worktree() {
            Some(worktree) => Some(worktree.branch.clone()),
            None => git::locate(self.graph.folder())?.branch,
        }
    }
}
