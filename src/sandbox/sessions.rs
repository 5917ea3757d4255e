//! A session's worktree is a sandbox too, which is remembered after the session has gone.

use anyhow::Result;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};
use canopy_protocol::session::Session;

use super::Sandboxes;
use super::store::{self, Base, Owner, Record};
use crate::graph::Worktree;
use crate::{id, session};

impl Sandboxes {
    /// Records the worktrees of the sessions that are listed now, and gives those sessions.
    pub(super) async fn adopt_sessions(&self) -> Result<Vec<Session>> {
        let sessions = self.sessions.with_worktrees().await?;
        let own = |(item, worktree): &(_, Option<_>)| Some(record_of(item, worktree.as_ref()?));
        let records: Vec<_> = sessions.iter().filter_map(own).collect();
        if !records.is_empty() {
            let adopted = self.services.store.transact(move |tx| {
                records.into_iter().try_for_each(|fresh| match store::get(tx, &fresh.id)? {
                    Some(known) if known.session == fresh.session => Ok(()),
                    Some(renamed) => store::save(tx, &Record { session: fresh.session, ..renamed }),
                    None => store::save(tx, &fresh),
                })
            });
            adopted.await?;
        }
        Ok(sessions.into_iter().map(|(item, _)| item).collect())
    }

    pub(super) async fn forget_sessions_that_left_nothing(
        &self,
        listed: &mut Vec<Sandbox>,
    ) -> Result<()> {
        let is_gone = |id: &String| !self.sessions.exists(id);
        let is_empty = |it: &mut Sandbox| {
            it.status == SandboxStatus::Cleaned && it.session_id.as_ref().is_some_and(is_gone)
        };
        let ids: Vec<_> = listed.extract_if(.., is_empty).map(|sandbox| sandbox.id).collect();
        self.services
            .store
            .transact(move |tx| ids.iter().try_for_each(|id| store::remove(tx, id)))
            .await
    }
}

fn record_of(item: &Session, worktree: &session::Worktree) -> Record {
    let base = match worktree.base.strip_prefix("refs/heads/") {
        Some(branch) => Base { branch: Some(branch.into()), commit: None },
        None => Base { branch: None, commit: Some(worktree.base.clone()) },
    };
    let (withheld, subfolder, preparation) = Default::default();
    // Git's records have no links in them.
    let path = worktree.path.canonicalize().unwrap_or(worktree.path.clone());
    Record {
        id: id::short(&item.id).into(),
        graph_id: String::new(),
        session: Some(Owner { id: item.id.clone(), name: item.name.clone() }),
        workdir: worktree.origin.clone(),
        worktree: Worktree {
            path,
            branch: worktree.branch.clone(),
            withheld,
            subfolder,
            preparation,
        },
        base: Some(base),
        created_at: item.started_at,
        ending: None,
        saved: None,
        landing: None,
    }
}
