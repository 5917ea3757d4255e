//! Going back to the conversation of an agent that has ended.

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::agent::{ListResumable, Resumable, Resumables, Resume};
use canopy_protocol::session::{SessionKind, Spawned};

use super::live::{Live, State};
use super::records::{self, Record};
use super::{Sessions, spawning};
use crate::dispatch::Call;
use crate::harness::{Harnesses, Profile};
use crate::id;

const MOST_LISTED: usize = 50;

impl Sessions {
    pub(super) async fn list_resumable(
        self: Arc<Self>,
        _: Call,
        _: ListResumable,
    ) -> Result<Resumables> {
        let sessions =
            self.resumable().await?.into_iter().map(|Record { item, conversation, .. }| {
                let (id, name, cli, workdir) = (item.id, item.name, item.cli, item.workdir);
                let has_conversation = conversation.is_some();
                Resumable { id, name, cli, workdir, started_at: item.started_at, has_conversation }
            });
        Ok(Resumables { sessions: sessions.collect() })
    }

    pub(super) async fn resume(self: Arc<Self>, call: Call, request: Resume) -> Result<Spawned> {
        let _alone = self.resuming.lock().await;
        let listed = self.find(&request.id).ok();
        let record = match &listed {
            Some(live) if live.item().exit_code.is_none() => {
                return Ok(Spawned { id: live.id.clone() });
            }
            Some(live) => live.state().record.clone(),
            None => self.find_ended(&request.id).await?,
        };
        let (id, name) = (record.item.id.clone(), &record.item.name);
        if let Some(held) = &record.item.holds {
            bail!(Error::bad_request(format!(
                "`{name}` is a graph's conversation; open it again with `canopy graph take-over {} --spec {}`",
                id::short(&held.graph_id),
                id::short(&held.spec_id)
            )));
        }
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        let Some(profile) = resumer(&harnesses, &record) else {
            bail!(Error::bad_request(format!(
                "`{name}` has no conversation to go back to; start another with `canopy new`"
            )));
        };
        // Found missing now, it would cost the ended session its screen.
        profile.program(&call.environment(), record.item.workdir.as_ref())?;
        if let Some(live) = listed {
            self.unlist(&live);
            self.release(&record).await;
        }
        let plan = spawning::replan(&self.services, record.clone(), call.environment()).await;
        if let Err(failure) = async { self.launch(plan?).await }.await {
            self.retire(record).await;
            return Err(failure);
        }
        Ok(Spawned { id })
    }

    /// An agent that leaves often says how to come back, and knows better than we do.
    pub(super) fn read_farewell(&self, live: &Live) {
        if live.item().kind != SessionKind::Agent {
            return;
        }
        let Ok(harnesses) = Harnesses::load(&self.services.config.current().clis) else { return };
        let Ok(profile) = harnesses.get(&live.item().cli) else { return };
        {
            // An agent saves no conversation in which nothing was said.
            let State { record, tracker, .. } = &mut *live.state();
            let is_empty = record.is_fresh && tracker.stirs == 0 && profile.status.reports();
            record.conversation.take_if(|_| is_empty);
        }
        let screen = live.text(false, false);
        profile.conversation_in(&screen).inspect(|id| live.note_conversation(id));
    }

    /// The newest first, with each conversation once.
    async fn resumable(&self) -> Result<Vec<Record>> {
        // One that was killed a moment ago is meant too.
        self.closing.subscribe().wait_for(|&count| count == 0).await?;
        let mut records = records::load(&self.services.store, true).await?;
        let listed: Vec<_> =
            self.open.lock().iter().map(|live| live.state().record.clone()).collect();
        let (ended, live): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|it| it.item.exit_code.is_some());
        let mut known: Vec<_> = live.into_iter().filter_map(|record| record.conversation).collect();
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        records.extend(ended);
        records.reverse();
        records.retain(|record| {
            let is_repeat = record.conversation.as_ref().is_some_and(|id| known.contains(id));
            known.extend(record.conversation.clone());
            !is_repeat && resumer(&harnesses, record).is_some()
        });
        records.truncate(MOST_LISTED);
        Ok(records)
    }

    /// Of several with one name, the newest.
    async fn find_ended(&self, wanted: &str) -> Result<Record> {
        let records = self.resumable().await?;
        if let Some(named) = records.iter().find(|record| record.item.name == wanted) {
            return Ok(named.clone());
        }
        let found = id::resolve("session", wanted, records, |it| (&it.item.id, &it.item.name));
        Ok(found.map_err(|mut error| {
            error.message = error.message.replace("session list`", "session list --ended`");
            error
        })?)
    }
}

/// The harness that can go on with a session's conversation.
fn resumer<'a>(harnesses: &'a Harnesses, record: &Record) -> Option<&'a Profile> {
    let profile = harnesses.get(&record.item.cli).ok()?;
    let can = profile.can_resume_in_a_pane(record.conversation.is_some());
    // A graph may be going on with the conversation of a session that took a spec over.
    (can && record.item.kind == SessionKind::Agent && record.item.holds.is_none())
        .then_some(profile)
}
