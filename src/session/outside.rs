//! What other capabilities may know of the sessions.

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::session::Session;

use super::{Sessions, Worktree, place};

impl Sessions {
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
