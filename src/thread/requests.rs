//! What the owner may do with a thread, short of escalating it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use canopy_protocol::thread::{
    CreateThread, DeleteThread, GetThread, ListThreads, MAX_MESSAGE_BYTES, ReadThread, RowBody,
    SendTurn, SetThreadProject, StopTurn, Thread, ThreadRows, Threads as Listed, TurnAccepted,
};
use canopy_protocol::{Done, Error};
use jiff::Timestamp;
use tokio::task::spawn_blocking;

use super::{Threads, prompts, records, wording};
use crate::dispatch::Call;
use crate::harness::Harnesses;
use crate::process::Environment;
use crate::redact::hide_tokens;
use crate::{git, home, id};

const MOST_WAITING: u32 = 20;
const MOST_ROWS: u64 = 20_000;
const LARGEST_PAGE: u32 = 500;
const LONGEST_WAIT_SECS: u32 = 60;
const LONGEST_NAME: usize = 100;

impl Threads {
    pub(super) async fn create(self: Arc<Self>, call: Call, asked: CreateThread) -> Result<Thread> {
        let (env, title) = (call.environment(), checked_name("title", asked.title)?);
        let project = project_of(asked.project, &env).await?;
        let (harness, model) = self.agent(asked.harness, asked.model)?;
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        let profile = harnesses.confinable(harness.as_deref(), model.as_deref(), &env)?;
        let new = records::New { title, harness: profile.name.clone(), model, project };
        let id = id::new();
        self.write(&id, move |db, id| {
            records::check_room(db)?;
            records::insert(db, id, &new)?;
            records::require(db, id)
        })
        .await
    }

    /// The harness and model that were asked for, or else those of the setting.
    pub(super) fn agent(
        &self,
        harness: Option<String>,
        model: Option<String>,
    ) -> Result<(Option<String>, Option<String>)> {
        let (harness, model) = (checked_name("harness", harness)?, checked_name("model", model)?);
        let setting = self.services.config.current().thread_agent.clone();
        if harness.is_some() || setting.is_empty() {
            return Ok((harness, model));
        }
        let mut parts = setting.splitn(2, '/').map(String::from);
        Ok((parts.next(), model.or(parts.next())))
    }

    pub(super) async fn list(self: Arc<Self>, _: Call, _: ListThreads) -> Result<Listed> {
        Ok(Listed { threads: self.services.store.transact(|tx| records::all(tx)).await? })
    }

    pub(super) async fn get(self: Arc<Self>, _: Call, asked: GetThread) -> Result<Thread> {
        self.find(&asked.id).await
    }

    pub(super) async fn delete(self: Arc<Self>, _: Call, asked: DeleteThread) -> Result<Done> {
        let id = self.find(&asked.id).await?.thread_id;
        tokio::spawn(async move { self.remove(&id).await }).await??;
        Ok(Done {})
    }

    /// Those in which nothing has happened since `time`, and whose agent has nothing left to do.
    pub async fn quiet_since(&self, time: Timestamp) -> Result<Vec<Thread>> {
        let mut quiet =
            self.services.store.transact(move |tx| records::quiet_since(tx, time)).await?;
        quiet.retain(|thread| !self.sessions.exists(&thread.session_id));
        Ok(quiet)
    }

    pub async fn remove(self: &Arc<Self>, id: &str) -> Result<()> {
        let _not_escalating = self.escalating.lock().await;
        // An answer from the inbox may begin another turn as one is stopped.
        while !self.write(id, records::remove_unless_running).await? {
            self.stop_all(id).await?;
        }
        self.withdraw_asks(id).await;
        self.clear_away(id).await;
        Ok(())
    }

    pub(super) async fn send(self: Arc<Self>, call: Call, asked: SendTurn) -> Result<TurnAccepted> {
        let id = self.find(&asked.id).await?.thread_id;
        let text = checked_text("message", &asked.message)?;
        self.followers.note(&call, &id);
        // On a task of its own, so that a message that is stored also gets its driver.
        let sent = tokio::spawn(async move {
            let stored = self.write(&id, move |db, id| {
                let (thread, turn_id) = (records::require(db, id)?, id::new());
                check_room(&thread)?;
                records::name_if_untitled(db, id, &wording::title_of(&text))?;
                prompts::add(db, id, &turn_id, &text, true)?;
                let seq = records::append(db, id, Some(&turn_id), RowBody::UserMessage { text })?;
                Ok((thread, TurnAccepted { thread_id: id.into(), turn_id, seq }))
            });
            let (thread, accepted) = stored.await?;
            self.set_environment(&thread, call.environment());
            self.drive(&id);
            Ok(accepted)
        });
        sent.await?
    }

    pub(super) async fn stop(self: Arc<Self>, _: Call, asked: StopTurn) -> Result<Thread> {
        let id = self.find(&asked.id).await?.thread_id;
        tokio::spawn(async move {
            self.stop_all(&id).await?;
            self.find(&id).await
        })
        .await?
    }

    pub(super) async fn set_project(
        self: Arc<Self>,
        call: Call,
        asked: SetThreadProject,
    ) -> Result<Thread> {
        let id = self.find(&asked.id).await?.thread_id;
        let project = project_of(asked.project, &call.environment()).await?;
        let changed = tokio::spawn(async move {
            let stored = self.write(&id, move |db, id| {
                if records::require(db, id)?.project_context_id != project {
                    records::set_project(db, id, project.as_deref())?;
                    let text =
                        format!("This is now about {}.", wording::subject(project.as_deref()));
                    records::narrate(db, id, text)?;
                }
                records::require(db, id)
            });
            let thread = stored.await?;
            if let Some(env) = self.services.thread_environment(&id) {
                self.set_environment(&thread, env);
            }
            Ok(thread)
        });
        changed.await?
    }

    pub(super) async fn read_rows(
        self: Arc<Self>,
        call: Call,
        asked: ReadThread,
    ) -> Result<ThreadRows> {
        let ReadThread { id, after, limit, wait_secs } = asked;
        let (id, mut written) = (self.find(&id).await?.thread_id, self.written.subscribe());
        self.followers.note(&call, &id);
        let limit = limit.unwrap_or(LARGEST_PAGE).clamp(1, LARGEST_PAGE);
        let patience = Duration::from_secs(wait_secs.unwrap_or(0).min(LONGEST_WAIT_SECS).into());
        let deadline = tokio::time::Instant::now() + patience;
        loop {
            let id = id.clone();
            let read = self.services.store.transact(move |tx| {
                let rows = records::rows(tx, &id, after, limit)?;
                Ok(ThreadRows { thread: records::require(tx, &id)?, rows })
            });
            let page = read.await?;
            let more = tokio::time::timeout_at(deadline, written.changed());
            if !page.rows.is_empty()
                || !matches!(call.abandoned.run_until_cancelled(more).await, Some(Ok(_)))
            {
                return Ok(page);
            }
        }
    }
}

fn check_room(thread: &Thread) -> Result<()> {
    ensure!(
        thread.waiting_turns < MOST_WAITING,
        Error::busy(format!(
            "{MOST_WAITING} messages already wait in this thread; let it answer, or stop it"
        ))
    );
    ensure!(
        thread.last_seq < MOST_ROWS,
        Error::too_large(format!("this thread has reached {MOST_ROWS} rows; start another"))
    );
    Ok(())
}

/// Blank is the same as none.
pub fn checked_name(field: &str, name: Option<String>) -> Result<Option<String>> {
    let name = name.as_deref().map(str::trim).filter(|name| !name.is_empty());
    ensure!(
        name.is_none_or(|it| it.chars().count() <= LONGEST_NAME && !it.contains(char::is_control)),
        Error::bad_request(format!(
            "the {field} must be one line of {LONGEST_NAME} characters at most"
        ))
    );
    Ok(name.map(Into::into))
}

pub fn checked_text(field: &str, text: &str) -> Result<String> {
    ensure!(
        text.len() <= MAX_MESSAGE_BYTES,
        Error::too_large(format!("the {field} may hold 64 KiB at most; shorten it"))
    );
    let mut text = text.trim().replace("\r\n", "\n");
    ensure!(
        !text.is_empty(),
        Error::bad_request(format!("the {field} is empty; give it some text"))
    );
    hide_tokens(&mut text);
    Ok(text)
}

/// A folder as it really is spelled. Blank is the same as none.
pub async fn checked_folder(asked: Option<String>, env: &Environment) -> Result<Option<PathBuf>> {
    let Some(asked) = asked.filter(|it| !it.trim().is_empty()) else { return Ok(None) };
    let path = Some(home::expand(&asked, env.get("HOME"))).filter(|path| path.is_absolute());
    let found = spawn_blocking(move || path?.canonicalize().ok().filter(|path| path.is_dir()));
    let folder = found.await?.with_context(|| {
        Error::bad_request(format!("`{asked:.200}` is not a folder; give the absolute path of one"))
    })?;
    Ok(Some(folder))
}

/// The checkout that holds a folder, or else the folder itself.
async fn project_of(asked: Option<String>, env: &Environment) -> Result<Option<String>> {
    let Some(folder) = checked_folder(asked, env).await? else { return Ok(None) };
    let found = spawn_blocking(move || {
        git::checkout_holding(&folder).unwrap_or(&folder).display().to_string()
    });
    Ok(Some(found.await?))
}
