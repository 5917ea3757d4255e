//! Starting again a session that has ended: an agent on its conversation, or what is offered.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::agent::{ListResumable, Resumable, Resumables, Resume};
use canopy_protocol::session::{SessionKind, Spawned};

use super::live::Live;
use super::records::{self, Record};
use super::spawning::Plan;
use super::{Sessions, show_banner, spawning};
use crate::dispatch::Call;
use crate::harness::{Harnesses, Profile};
use crate::id;
use crate::process::Environment;

const MOST_LISTED: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// With its conversation.
    GoOn,
    /// As it was first started.
    Anew,
}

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
        // In a task of its own, since a client that goes must not leave a launch half done.
        tokio::spawn(async move {
            let _alone = self.resuming.lock().await;
            let id = match self.find(&request.id) {
                Ok(live) => self.resume_listed(&live, call.environment()).await?,
                Err(_) => self.resume_ended(&request.id, call.environment()).await?,
            };
            Ok(Spawned { id })
        })
        .await?
    }

    async fn resume_listed(self: &Arc<Self>, live: &Arc<Live>, env: Environment) -> Result<String> {
        let record = live.state().record.clone();
        if record.item.exit_code.is_some() {
            self.relaunch(live, self.way_back(&record)?, env).await?;
        } else if let Some(line) = record.item.offer {
            // Ctrl+U first, for whatever has been half typed.
            live.write(format!("\x15{line}\r").as_bytes(), None)?;
            live.state().record.item.offer = None;
            live.announce();
            live.save();
        } else if record.item.kind == SessionKind::Terminal {
            let name = record.item.name;
            bail!(Error::bad_request(format!(
                "`{name}` is running, and offers nothing to run again"
            )));
        }
        Ok(live.id.clone())
    }

    async fn resume_ended(self: &Arc<Self>, wanted: &str, env: Environment) -> Result<String> {
        let mut record = self.find_ended(wanted).await?;
        self.way_back(&record)?;
        record.is_fresh = false;
        let plan = self.replan(record.clone(), env).await;
        self.launch_new(record, plan).await
    }

    fn way_back(&self, record: &Record) -> Result<Way> {
        let name = &record.item.name;
        if let Some(held) = &record.item.holds {
            bail!(Error::bad_request(format!(
                "`{name}` is a graph's conversation; open it again with `canopy graph take-over {} --spec {}`",
                id::short(&held.graph_id),
                id::short(&held.spec_id)
            )));
        }
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        match (resumer(&harnesses, record), &record.item.offer) {
            (Some(profile), Some(_)) if has_said_nothing(record, profile) => Ok(Way::Anew),
            (Some(_), _) => Ok(Way::GoOn),
            (None, Some(_)) => Ok(Way::Anew),
            (None, None) => bail!(Error::bad_request(format!(
                "`{name}` has no conversation to go back to; start another with `canopy new`"
            ))),
        }
    }

    /// Starts a listed session that has ended again, below what it has shown. A failure leaves it
    /// as it was.
    pub(super) async fn relaunch(
        self: &Arc<Self>,
        live: &Arc<Live>,
        way: Way,
        env: Environment,
    ) -> Result<()> {
        let before = Record { is_fresh: way == Way::Anew, ..live.state().record.clone() };
        self.release(&before).await;
        let started = async {
            let plan = self.replan(before.clone(), env).await?;
            anyhow::Ok((self.spawn_process(&plan).await?, plan))
        };
        let (process, Plan { mut record, mut banner, .. }) = match started.await {
            Ok(started) => started,
            Err(failure) => {
                self.release(&before).await;
                live.save();
                return Err(failure);
            }
        };
        if record.runs_a_shell() {
            record.item.offer = record.foreground.take();
            banner.push(match &record.item.offer {
                Some(line) => format!("A new shell. The last was running: {line}"),
                None => "A new shell.".into(),
            });
        }
        live.state().begin_anew(record);
        show_banner(live, &banner);
        self.run(live, process);
        live.save();
        live.announce();
        Ok(())
    }

    /// A shell goes on in its last folder, or the nearest that is left. Any other program needs the
    /// folder that it began in.
    async fn replan(&self, mut record: Record, env: Environment) -> Result<Plan> {
        let is_shell = record.runs_a_shell();
        let wanted = if is_shell { &record.item.workdir } else { &record.launched_in }.clone();
        let nearest = Path::new(&wanted).ancestors().find(|folder| folder.is_dir());
        record.item.workdir = match nearest {
            // It may yet be made again.
            _ if record.worktree.is_some() => wanted.clone(),
            Some(folder) if is_shell || folder == Path::new(&wanted) => {
                folder.display().to_string()
            }
            _ => bail!(Error::not_found(format!(
                "the folder {wanted} is gone; put it back, then resume `{}`",
                record.item.name
            ))),
        };
        let mut plan = spawning::replan(&self.services, record, env).await?;
        if !Path::new(&wanted).is_dir() {
            plan.banner.push(format!("The folder {wanted} is gone."));
            // It was meant for another folder.
            plan.record.foreground = None;
        }
        if !plan.record.is_fresh && !plan.record.command.is_empty() {
            plan.banner.push(format!("Resumed without: {}", plan.record.command.join(" ")));
        }
        Ok(plan)
    }

    fn profile_of(&self, live: &Live) -> Option<Profile> {
        let item = Some(live.item()).filter(|item| item.kind == SessionKind::Agent)?;
        Harnesses::load(&self.services.config.current().clis).ok()?.get(&item.cli).ok().cloned()
    }

    /// An agent saves no conversation in which nothing was said.
    pub(super) fn drop_empty_conversation(&self, live: &Live) {
        let Some(profile) = self.profile_of(live) else { return };
        let record = &mut live.state().record;
        if has_said_nothing(record, &profile) {
            record.conversation = None;
        }
    }

    /// An agent that leaves often says how to come back, and knows better than we do.
    pub(super) fn read_farewell(&self, live: &Live) {
        let Some(profile) = self.profile_of(live) else { return };
        self.drop_empty_conversation(live);
        let screen = live.text(false, false);
        profile.conversation_in(&screen).inspect(|id| live.note_conversation(id));
    }

    /// The newest first, with each conversation once.
    async fn resumable(&self) -> Result<Vec<Record>> {
        // One that was killed a moment ago is meant too.
        self.killed_ones_retired().await;
        let mut records = records::load_ended(&self.services.store).await?;
        records.retain(|record| !self.exists(&record.item.id));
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

/// As far as can be known: an agent that says nothing of itself may have taken any number of turns.
pub fn has_said_nothing(record: &Record, profile: &Profile) -> bool {
    // A hook may name the conversation and tell of no turn.
    let tells = profile.status.reports() || (record.has_spoken && record.conversation.is_none());
    record.is_fresh && !record.has_turns && tells
}
