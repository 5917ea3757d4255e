//! Takes a thread's prompts one at a time, and takes up those that an earlier daemon left.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::thread::{RowBody, Thread, Tier};
use futures_util::future::OptionFuture;

use super::prompts::{self, Prompt, State};
use super::scribe::Scribe;
use super::{FOLDER, Threads, records, wording};
use crate::dispatch::Scope;
use crate::store::Trouble;

pub const KILL_GRACE: Duration = Duration::from_secs(3);
const STOPPED: &str = "it was stopped";

impl Threads {
    /// Sees to it that the thread's prompts get taken.
    pub(super) fn drive(self: &Arc<Self>, id: &str) {
        if self.driven.lock().insert(id.into(), true).is_some() {
            return;
        }
        let (threads, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            while threads.has_more(&id) {
                if let Err(cause) = threads.take_all(&id).await {
                    tracing::warn!("thread {id} stands still: {cause:#}");
                    threads.end_process(&id);
                    tokio::spawn(threads.clone().drive_after_trouble(id.clone()));
                }
            }
        });
    }

    /// With no more, the thread no longer counts as driven.
    fn has_more(&self, id: &str) -> bool {
        let mut driven = self.driven.lock();
        let has_more = driven.get_mut(id).is_some_and(std::mem::take);
        if !has_more {
            driven.remove(id);
            self.written.send_replace(());
        }
        has_more
    }

    async fn drive_after_trouble(self: Arc<Self>, id: String) {
        let mut trouble = self.services.store.trouble();
        if trouble.borrow().is_some() && trouble.wait_for(Option::is_none).await.is_ok() {
            self.drive(&id);
        }
    }

    async fn take_all(self: &Arc<Self>, id: &str) -> Result<()> {
        while let Some((thread, prompt)) = self.next(id).await? {
            match (prompt.state, thread.tier) {
                (State::Waiting, Tier::B) => self.pass_on(&thread, prompt).await?,
                (State::Waiting, Tier::A) => {
                    let _seat = self.room.acquire().await?;
                    if let Some(prompt) = self.write(id, begin).await? {
                        self.answer(id, prompt, true).await?;
                    }
                }
                (State::Passed, _) => {
                    self.write(id, move |db, id| prompt.end(db, id, None)).await?
                }
                (State::Running | State::Stopped, _) => self.answer(id, prompt, false).await?,
            }
        }
        Ok(())
    }

    async fn next(&self, id: &str) -> Result<Option<(Thread, Prompt)>> {
        let id = id.to_owned();
        let read = move |tx: &rusqlite::Transaction| {
            Ok(records::get(tx, &id)?.zip(prompts::first(tx, &id)?))
        };
        self.services.store.transact(read).await
    }

    async fn answer(self: &Arc<Self>, id: &str, prompt: Prompt, is_new: bool) -> Result<()> {
        let ran = self.run(id, &prompt, is_new).await;
        let scribe = self.scribes.lock().remove(id);
        let spent = OptionFuture::from(scribe.as_deref().map(Scribe::spent)).await.flatten();
        self.note_asks().await?;
        let (folder, error) = (self.prompt_folder(id, &prompt), ran.err());
        let ended = self.write(id, move |db, id| {
            let is_stopped = prompts::first(db, id)?.is_some_and(|it| it.state == State::Stopped);
            let error = error.map(|cause| match is_stopped {
                true => STOPPED.into(),
                false => format!("{cause:#}"),
            });
            // With the end, so that no later daemon counts the turn again.
            spent.map_or(Ok(()), |(usage, until)| records::charge(db, id, usage, until))?;
            prompt.end(db, id, error)
        });
        ended.await?;
        self.end_process(id);
        // One that is left goes with its thread.
        let _ = tokio::fs::remove_dir_all(folder).await;
        Ok(())
    }

    async fn pass_on(self: &Arc<Self>, thread: &Thread, prompt: Prompt) -> Result<()> {
        let text = if prompt.is_users { prompt.text.clone() } else { wording::inert(&prompt.text) };
        let marked = prompt.clone();
        let mark = move |db: &rusqlite::Connection| {
            anyhow::ensure!(marked.change(db, State::Waiting, State::Passed)?, STOPPED);
            Ok(())
        };
        let error = match self.sessions.exists(&thread.session_id) {
            true => self.sessions.leave_prompt(&thread.session_id, &text, mark).await.err(),
            false => Some(anyhow::anyhow!("its session has ended; escalate again to open another")),
        };
        let error = error.map(|cause| format!("{cause:#}"));
        self.write(&thread.thread_id, move |db, id| prompt.end(db, id, error)).await
    }

    /// Drops the prompts that wait, and returns once none of them runs.
    pub(super) async fn stop_all(self: &Arc<Self>, id: &str) -> Result<()> {
        let marked = self.write(id, |db, id| {
            for prompt in prompts::of(db, id)?.iter().filter(|it| it.state == State::Waiting) {
                prompt.end(db, id, Some(STOPPED.into()))?;
            }
            Ok(())
        });
        marked.await?;
        self.stop_running(id).await
    }

    pub(super) async fn stop_running(self: &Arc<Self>, id: &str) -> Result<()> {
        let mut written = self.written.subscribe();
        let marked = self.write(id, |db, id| {
            let running = prompts::first(db, id)?.filter(|it| it.state != State::Waiting);
            running.as_ref().map(|it| it.change(db, State::Running, State::Stopped)).transpose()?;
            Ok(running)
        });
        let Some(running) = marked.await? else { return Ok(()) };
        self.services.processes.end(id, KILL_GRACE);
        self.drive(id);
        loop {
            // First, since the driver may store the end and leave while the turn is being read.
            let is_driven = self.driven.lock().contains_key(id);
            if self.next(id).await?.is_none_or(|(_, first)| first.id != running.id) {
                return Ok(());
            }
            anyhow::ensure!(is_driven, "the turn's end cannot be stored; see `canopy daemon logs`");
            written.changed().await?;
        }
    }

    pub(super) async fn recover_turns(self: &Arc<Self>) -> Result<()> {
        // What a damaged database does not list may well be in use.
        if let Some(damage @ Trouble::Damaged(_)) = self.services.store.trouble().borrow().clone() {
            return Err(damage.into());
        }
        let threads = self.services.store.transact(|tx| records::all(tx)).await?;
        self.ids.lock().extend(threads.iter().map(|thread| thread.thread_id.clone()));
        // A crash can leave a process whose end is stored, and a restore, a thread that is not.
        if let Ok(mut folders) = tokio::fs::read_dir(self.services.home.join(FOLDER)).await {
            let unclaimed = self.services.processes.unclaimed();
            while let Some(folder) = folders.next_entry().await? {
                let id = folder.file_name().to_string_lossy().into_owned();
                let is_idle = |it: &Thread| it.thread_id == id && it.running_turn_id.is_none();
                if !self.exists(&id) {
                    self.clear_away(&id).await;
                } else if unclaimed.contains(&id) && threads.iter().any(is_idle) {
                    self.end_process(&id);
                }
            }
        }
        let busy = threads.iter().filter(|it| it.running_turn_id.is_some() || it.waiting_turns > 0);
        busy.for_each(|thread| self.drive(&thread.thread_id));
        Ok(())
    }

    /// Removes what a thread has outside the database.
    pub(super) async fn clear_away(&self, id: &str) {
        self.end_process(id);
        self.services.set_thread_environment(id, None);
        // One that is left is removed at the next start.
        let _ = tokio::fs::remove_dir_all(self.folder(id)).await;
    }

    pub(super) fn end_process(&self, id: &str) {
        self.services.processes.end(id, KILL_GRACE);
        self.services.processes.forget(id);
        self.services.tokens.revoke(&Scope::Thread(id.into()));
    }
}

/// Gives the prompt that now runs. The thread may have been stopped or escalated meanwhile.
fn begin(db: &rusqlite::Connection, id: &str) -> Result<Option<Prompt>> {
    let is_confined = records::get(db, id)?.is_some_and(|thread| thread.tier == Tier::A);
    let Some(prompt) = prompts::first(db, id)?.filter(|_| is_confined) else { return Ok(None) };
    prompt.change(db, State::Waiting, State::Running)?;
    records::append(db, id, Some(&prompt.turn_id), RowBody::TurnStarted)?;
    Ok(Some(Prompt { state: State::Running, ..prompt }))
}
