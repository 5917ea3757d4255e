//! What other capabilities may know and ask of the sessions.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::session::{Session, Spawn};

use super::{Sessions, Worktree, place, spawning};
use crate::process::Environment;

impl Sessions {
    /// Starts one under an id that its caller has stored. A name that is taken gets a number.
    pub async fn start_as(
        self: &Arc<Self>,
        id: &str,
        spawn: Spawn,
        env: Environment,
    ) -> Result<()> {
        let mut record = spawning::describe(&self.services, &spawn, &env).await?;
        record.item.id = id.into();
        let plan = spawning::plan(&self.services, record.clone(), &spawn, env).await;
        self.launch_new(record, plan).await.map(drop)
    }

    /// Each with its own worktree, if it has one. Killed ones have been tidied away by then.
    pub async fn with_worktrees(&self) -> Result<Vec<(Session, Option<Worktree>)>> {
        self.closing.subscribe().wait_for(|&count| count == 0).await?;
        let open = self.open.lock().clone();
        Ok(open.iter().map(|live| (live.item(), live.state().record.worktree.clone())).collect())
    }

    /// A session with the folder that it is in at this moment, and whether it has a worktree.
    pub fn whereabouts(&self, wanted: &str) -> Result<(Session, bool), Error> {
        let live = self.find(wanted)?;
        let mut item = live.item();
        item.workdir = place::folder_now(&live).unwrap_or(item.workdir);
        let has_worktree = live.state().record.worktree.is_some();
        Ok((item, has_worktree))
    }
}
