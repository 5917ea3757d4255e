//! From a thread to a full agent session, once for each idempotency key.
//!
//! The key is stored with the id that the session is to have before that starts. So after a crash,
//! whether there is a session of that id says whether to finish the escalation or to take it back.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::session::{SessionKind, Spawn};
use canopy_protocol::thread::{
    CreateThreadSession, EscalateThread, Escalation, ProposeEscalation, RowBody, SessionLaunch,
    Thread, Tier,
};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::prompts::{self, State};
use super::requests::{checked_folder, checked_name, checked_text};
use super::{Threads, records, wording};
use crate::dispatch::{Assessment, Call, Caution, Scope};
use crate::harness::Harnesses;
use crate::process::Environment;
use crate::project::Project;
use crate::{home, id, inbox};

const LONGEST_KEY: usize = 200;
/// Holds a folder for each session that was given none. Nothing in it is ever removed.
const WORKSPACES: &str = "workspaces";
/// Wide enough that an answer reads well with nobody attached.
const SIZE: (u16, u16) = (120, 40);

struct Wish {
    key: String,
    /// The thread's id and the reason. With none, the thread is made along with its session.
    from: Option<(String, String)>,
    launch: SessionLaunch,
    title: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Attempt {
    key: String,
    /// Equal for a request that is sent again.
    likeness: String,
    thread_id: String,
    session_id: String,
    title: Option<String>,
    /// The last prompt that the session is shown as part of the conversation.
    last_prompt: i64,
}

impl Threads {
    pub(super) async fn escalate(
        self: Arc<Self>,
        call: Call,
        asked: EscalateThread,
    ) -> Result<Escalation> {
        let EscalateThread { id, reason, idempotency_key: key, launch, title } = asked;
        let from = Some((self.find(&id).await?.thread_id, checked_text("reason", &reason)?));
        self.open_once(call, Wish { key, from, launch, title }).await
    }

    pub(super) async fn create_with_session(
        self: Arc<Self>,
        call: Call,
        asked: CreateThreadSession,
    ) -> Result<Thread> {
        let CreateThreadSession { idempotency_key: key, launch, title } = asked;
        Ok(self.open_once(call, Wish { key, from: None, launch, title }).await?.thread)
    }

    pub(super) async fn propose_escalation(
        self: Arc<Self>,
        call: Call,
        asked: ProposeEscalation,
    ) -> Result<Escalation> {
        let wish = proposed(&call, asked)?;
        self.open_once(call, wish).await
    }

    pub(super) async fn assess_proposal(
        self: Arc<Self>,
        call: Call,
        asked: ProposeEscalation,
        declared: Assessment,
    ) -> Result<Assessment> {
        let wish = proposed(&call, asked)?;
        let thread = self.escalatable(&wish).await?;
        let spawn = self.spawn_of(&wish, thread.as_ref(), &call.environment()).await?;
        let folder = if spawn.workdir.is_empty() { "a new empty folder" } else { &spawn.workdir };
        let harness = spawn.cli.as_deref().unwrap_or_default();
        let mut details = vec![Detail::new("works in", folder, Format::Code)];
        if spawn.worktree {
            details.extend(Project::setup_for(folder.as_ref(), &call.environment()).await?);
        }
        Ok(Assessment {
            caution: Some(Caution::WiderPowers),
            title: format!("go on in a full {harness} session, with a shell and files"),
            details,
            ..declared
        })
    }

    async fn open_once(self: Arc<Self>, call: Call, wish: Wish) -> Result<Escalation> {
        ensure!(
            (1..=LONGEST_KEY).contains(&wish.key.len()),
            Error::bad_request(format!("the idempotency key must have 1 to {LONGEST_KEY} bytes"))
        );
        // On a task of its own, so that a client that leaves cannot cut it short.
        let opened = tokio::spawn(async move {
            let _alone = self.escalating.lock().await;
            self.recover_escalations().await?;
            let likeness = inbox::likeness(json!([wish.from, wish.launch, wish.title]));
            let key = wish.key.clone();
            let attempt = match self.services.store.transact(move |tx| stored(tx, &key)).await? {
                Some(earlier) if earlier.likeness == likeness => earlier,
                Some(_) => bail!(Error::busy(
                    "this idempotency key was used for a different request; send a new key"
                )),
                None => self.open(&call, wish, likeness).await?,
            };
            let Attempt { thread_id, session_id, .. } = attempt;
            let thread = self.services.store.transact(move |tx| records::require(tx, &thread_id));
            let thread = thread.await?;
            Ok(Escalation {
                deep_thread_id: session_id.clone(),
                deep_session_id: session_id,
                thread,
            })
        });
        opened.await?
    }

    async fn open(self: &Arc<Self>, call: &Call, wish: Wish, likeness: String) -> Result<Attempt> {
        let (env, thread) = (call.environment(), self.escalatable(&wish).await?);
        let (mut spawn, session_id) =
            (self.spawn_of(&wish, thread.as_ref(), &env).await?, id::new());
        let (Wish { key, from, .. }, title) = (wish, spawn.name.clone());
        let thread_id = thread.map_or_else(id::new, |thread| thread.thread_id);
        let attempt = Attempt { key, likeness, thread_id, session_id, title, last_prompt: 0 };
        let (id, reason) = (attempt.thread_id.clone(), from.map(|(_, reason)| reason));
        self.catch_up(&id).await;
        let (attempt, prompt) = self.write(&id, move |db, _| begin(db, attempt, reason)).await?;
        spawn.prompt = prompt;
        let started = async {
            // After a power cut the key must not be free beside a session that was kept.
            self.services.store.flush().await?;
            if spawn.workdir.is_empty() {
                let folder =
                    self.services.home.join(WORKSPACES).join(id::short(&attempt.session_id));
                spawn.workdir = folder.display().to_string();
                tokio::task::spawn_blocking(move || home::create_private_folder(&folder)).await??;
            }
            self.sessions.start_as(&attempt.session_id, spawn, env).await
        };
        if let Err(cause) = started.await {
            self.take_back(attempt, format!("{cause:#}")).await?;
            return Err(cause);
        }
        self.complete(attempt.clone()).await?;
        // Two agents must not answer one message. One that proposed this is about to end its turn.
        if call.caller.scope.is_none() {
            self.stop_running(&id).await?;
        }
        Ok(attempt)
    }

    async fn escalatable(&self, wish: &Wish) -> Result<Option<Thread>> {
        let Some((id, _)) = &wish.from else { return Ok(None) };
        let thread = self.find(id).await?;
        ensure!(
            thread.tier == Tier::A || !self.sessions.exists(&thread.session_id),
            Error::busy(format!(
                "this thread already has a full session; open it with `canopy attach {}`",
                id::short(&thread.session_id)
            ))
        );
        Ok(Some(thread))
    }

    /// Refuses what could not start. An empty `workdir` stands for a new folder.
    async fn spawn_of(
        &self,
        wish: &Wish,
        thread: Option<&Thread>,
        env: &Environment,
    ) -> Result<Spawn> {
        let SessionLaunch { harness, model, folder, worktree } = wish.launch.clone();
        let own = thread.filter(|it| harness.as_ref().is_none_or(|asked| *asked == it.harness));
        let (harness, model) = match own {
            Some(own) => self.agent(Some(own.harness.clone()), model.or(own.model.clone()))?,
            None => self.agent(harness, model)?,
        };
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        let installed = || harnesses.iter().find(|it| it.installed(env)).map(|it| it.name.clone());
        let cli = harness.or_else(installed);
        let cli = cli.with_context(|| Error::bad_request(harnesses.none_found()))?;
        let folder = folder.filter(|it| !it.trim().is_empty());
        let folder = folder.or_else(|| thread?.project_context_id.clone());
        let folder = checked_folder(folder, env).await?;
        ensure!(
            folder.is_some() || !worktree,
            Error::bad_request("a worktree needs a repository; give a folder, or set the project")
        );
        let spawn = Spawn {
            kind: SessionKind::Agent,
            workdir: folder.as_ref().map(|it| it.display().to_string()).unwrap_or_default(),
            cli: Some(cli),
            model,
            name: checked_name("title", wish.title.clone())?,
            worktree,
            cols: Some(SIZE.0),
            rows: Some(SIZE.1),
            ..Spawn::default()
        };
        let workdir = folder.map_or("/".into(), |_| spawn.workdir.clone());
        self.sessions.check_spawn(&Spawn { workdir, ..spawn.clone() }, env).await?;
        Ok(spawn)
    }

    /// Settles those that a crash or a full disk left half done.
    pub(super) async fn recover_escalations(self: &Arc<Self>) -> Result<()> {
        let unfinished = self.services.store.transact(|tx| {
            let mut query =
                tx.prepare_cached("SELECT attempt FROM escalations WHERE NOT is_done")?;
            let attempts = query.query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?));
            attempts?.collect::<Result<Vec<Attempt>>>()
        });
        for attempt in unfinished.await? {
            match self.sessions.exists(&attempt.session_id) {
                true => self.complete(attempt).await?,
                false => self.take_back(attempt, "Canopy stopped meanwhile".into()).await?,
            }
        }
        Ok(())
    }

    async fn complete(self: &Arc<Self>, attempt: Attempt) -> Result<()> {
        let Attempt { key, thread_id, session_id, title, last_prompt, .. } = attempt;
        let session = self.sessions.whereabouts(&session_id)?.0;
        self.write(&thread_id, move |db, id| {
            if records::get(db, id)?.is_none() {
                let (harness, model, project) = (session.cli, session.model, Some(session.project));
                records::insert(db, id, &records::New { title, harness, model, project })?;
            }
            db.execute("UPDATE escalations SET is_done = 1 WHERE idempotency_key = ?", [key])?;
            records::set_session(db, id, &session_id)?;
            records::append(db, id, None, RowBody::Escalated { deep_session_id: session_id })?;
            let mut shown = prompts::of(db, id)?;
            shown.retain(|it| it.state == State::Waiting && it.is_users && it.id <= last_prompt);
            shown.iter().try_for_each(|prompt| prompt.end(db, id, None))
        })
        .await
    }

    /// Frees the key, since it has made nothing.
    async fn take_back(self: &Arc<Self>, attempt: Attempt, why: String) -> Result<()> {
        let Attempt { key, thread_id, .. } = attempt;
        self.write(&thread_id, move |db, id| {
            db.execute("DELETE FROM escalations WHERE idempotency_key = ?", [key])?;
            let text = format!("The session was not opened: {why}.");
            records::get(db, id)?.map_or(Ok(()), |_| records::narrate(db, id, text))
        })
        .await
    }
}

fn proposed(call: &Call, asked: ProposeEscalation) -> Result<Wish> {
    let Some(Scope::Thread(id)) = call.caller.scope.clone() else {
        bail!(Error::bad_request("only a thread's agent can escalate; go on where you are"));
    };
    let ProposeEscalation { reason, folder, worktree } = asked;
    // The gate performs a call once, so any key will do.
    let (key, from) = (id::new(), Some((id, checked_text("reason", &reason)?)));
    Ok(Wish {
        key,
        from,
        launch: SessionLaunch { folder, worktree, ..Default::default() },
        title: None,
    })
}

fn stored(db: &Connection, key: &str) -> Result<Option<Attempt>> {
    let sql = "SELECT attempt FROM escalations WHERE idempotency_key = ?";
    let found = db.query_row(sql, [key], |row| row.get(0)).optional()?;
    Ok(found.map(serde_json::from_value).transpose()?)
}

/// Takes the key and tells the reason. Also gives the session's first prompt.
fn begin(
    db: &Connection,
    mut attempt: Attempt,
    reason: Option<String>,
) -> Result<(Attempt, Option<String>)> {
    let (id, mut prompt) = (&attempt.thread_id, None);
    if let Some(reason) = reason {
        let history = wording::history(db, &records::require(db, id)?, &[])?;
        prompt = Some(wording::handover(&reason, &history));
        records::narrate(db, id, format!("Opening a full agent session: {reason}"))?;
        attempt.last_prompt = prompts::of(db, id)?.last().map_or(0, |prompt| prompt.id);
    } else {
        records::check_room(db)?;
    }
    let sql = "INSERT INTO escalations (idempotency_key, attempt) VALUES (?, ?)";
    db.execute(sql, params![attempt.key, serde_json::to_value(&attempt)?])?;
    Ok((attempt, prompt))
}
