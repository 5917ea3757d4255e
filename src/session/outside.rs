//! What other capabilities may know and ask of the sessions.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::input::Input;
use canopy_protocol::session::{Session, Spawn};

use super::{Sessions, Worktree, place, records, spawning, status};
use crate::process::Environment;

/// How an agent's harness was told to treat its own approval prompts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Approvals {
    On,
    /// It has the grants of the node that it took over.
    Granted,
    Off,
    /// It was started in a shell, or with arguments of the person's own.
    Unknown,
}

impl Sessions {
    /// Also of a session that has ended, for as long as it is remembered.
    pub async fn approvals(&self, id: &str) -> Result<Option<Approvals>> {
        let record = match self.find(id).map(|live| live.state().record.clone()) {
            Ok(record) => Some(record),
            Err(_) => records::get_ended(&self.services.store, id.into()).await?,
        };
        Ok(record.map(|record| match record {
            _ if record.yolo => Approvals::Off,
            _ if record.item.holds.is_some() => Approvals::Granted,
            _ if record.is_shell || !record.command.is_empty() => Approvals::Unknown,
            _ => Approvals::On,
        }))
    }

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
        self.killed_ones_retired().await;
        let open = self.open.lock().clone();
        Ok(open.iter().map(|live| (live.item(), live.state().record.worktree.clone())).collect())
    }

    /// With the kind that it is of at this moment, since an agent may just have left its shell.
    pub fn item(&self, wanted: &str) -> Result<Session, Error> {
        let live = self.find(wanted)?;
        status::look(&live);
        Ok(live.item())
    }

    pub fn paste(&self, wanted: &str, text: String) -> Result<(), Error> {
        self.find(wanted)?.send(&[Input::Paste(text)], None)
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
