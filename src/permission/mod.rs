//! What a harness itself asks of a person, as items of the inbox.
//!
//! A prompt that a hook brings is answered from the inbox. Any other is answered in its pane.

pub mod dialects;
mod panes;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use canopy_protocol::consent::Decision;
use canopy_protocol::frame::{decode, fields_of};
use canopy_protocol::inbox::{Answered, Choice, Detail, Format, Item, ItemKind, Outcome};
use canopy_protocol::permission::{AskPermission, Permission};
use canopy_protocol::session::Session;
use canopy_protocol::session::SessionStatus::Blocked;
use canopy_protocol::{Error, Role};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::dispatch::{Call, Routes, Scope, Services};
use crate::harness::plugins::ASKER_VARIABLE;
use crate::id;
use crate::inbox::{Answer, Inbox, Settlement, likeness};
use crate::session::Sessions;
use panes::Episode;

/// A harness may keep its dialog back until its hook has ended, so the hook waits no longer for it.
const DIALOG_PATIENCE: Duration = Duration::from_secs(3);
/// After a restart, the time that hooks have to come back.
const RETURN_OF_HOOKS: Duration = Duration::from_secs(5);
const MOST_DETAILS: usize = 100;
const NOBODY_WAITS: &str = "its harness no longer waits for it";

pub struct Permissions {
    services: Arc<Services>,
    inbox: Arc<Inbox>,
    sessions: Arc<Sessions>,
    /// By ticket.
    prompts: Mutex<BTreeMap<String, Prompt>>,
    /// Of the blocked sessions that have no prompt, by their id.
    episodes: Mutex<BTreeMap<String, Episode>>,
    prompt_ended: Notify,
}

struct Prompt {
    /// The key of its process.
    asker: String,
    /// Its hook has called this daemon.
    is_awaited: bool,
}

impl Permissions {
    pub fn start(
        services: Arc<Services>,
        inbox: Arc<Inbox>,
        sessions: Arc<Sessions>,
        restarted: bool,
    ) -> Arc<Self> {
        let items = inbox.items().into_iter().filter(|item| item.kind == ItemKind::Permission);
        let prompts = items.filter_map(|item| {
            let ask = inbox.ask_of(&item.id).ok()?;
            Some((ask.ticket, Prompt { asker: ask.asker?.process().into(), is_awaited: false }))
        });
        let permissions = Arc::new(Self {
            prompts: Mutex::new(prompts.collect()),
            episodes: Mutex::new(panes::recall(&services)),
            prompt_ended: Notify::new(),
            services,
            inbox,
            sessions,
        });
        permissions.inbox.add_desk(ItemKind::Permission, &permissions, Self::answer);
        let patience = if restarted { RETURN_OF_HOOKS } else { Duration::ZERO };
        tokio::spawn(permissions.clone().drop_forsaken(patience));
        permissions.follow_panes();
        permissions
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::ask).ungated().tool_name(None);
    }

    async fn ask(self: Arc<Self>, call: Call, request: AskPermission) -> Result<Permission> {
        let scope = self.scope_of(&call, &request.asker)?;
        ensure!(
            request.details.len() <= MOST_DETAILS,
            Error::too_large(format!("a prompt may show {MOST_DETAILS} arguments at most"))
        );
        let likeness = likeness(json!(["permission", request.key]));
        let ticket = match self.inbox.rejoin(Some(&scope), &likeness).await? {
            Some(ticket) => self.note(ticket, &scope),
            None => self.open(&scope, &likeness, &request).await?,
        };
        let why = tokio::select! {
            biased;
            result = self.inbox.wait(&ticket) => {
                self.forget(&ticket);
                return Ok(decode("permission", result?)?);
            }
            Some(()) = self.dialog_closed(&scope, &request.details) => "its dialog has closed",
            () = call.abandoned.cancelled() => NOBODY_WAITS,
        };
        self.withdraw(&ticket, why).await;
        bail!(Error::not_found(why))
    }

    /// Claude Code leaves its hook running when the dialog is answered. Its status tells, and among
    /// several dialogs in a row, the argument that it names there.
    async fn dialog_closed(&self, scope: &Scope, details: &[Detail]) -> Option<()> {
        let (id, sessions) = (scope.session()?, &self.sessions);
        let is_in_front = |session: &Session| {
            let named = session.detail.as_deref().and_then(|it| it.split_once(": "));
            named.is_some_and(|(_, named)| details.iter().any(|detail| detail.text == named))
        };
        sessions.until(id, |it| it.status != Blocked || is_in_front(it)).await;
        sessions.until(id, |it| !is_in_front(it)).await;
        Some(())
    }

    /// An agent that was started by hand in a shell has no token of its own.
    fn scope_of(&self, call: &Call, asker: &str) -> Result<Scope, Error> {
        match &call.caller.scope {
            Some(scope) if scope.process() == asker => Ok(scope.clone()),
            None if call.caller.role == Role::Owner && self.sessions.exists(asker) => {
                Ok(Scope::Session(asker.into()))
            }
            _ => Err(Error::forbidden("a harness may ask only for its own session or node")),
        }
    }

    async fn open(&self, scope: &Scope, likeness: &str, request: &AskPermission) -> Result<String> {
        if let Some(id) = scope.session() {
            let shows = self.sessions.until(id, |it| it.status == Blocked);
            ensure!(
                tokio::time::timeout(DIALOG_PATIENCE, shows).await == Ok(true),
                Error::not_found("the session shows no dialog")
            );
        }
        let asker = self.inbox.identify(Some(scope)).await;
        let shown = request.details.iter().map(|it| Detail::new(&it.label, &it.text, it.format));
        let rule = request.always.as_ref().map(|it| Detail::new("always allows", it, Format::Code));
        let always = rule.as_ref().map(|_| "allow, and the like until the agent exits");
        let (id, title) = (self.note(id::new(), scope), &request.title);
        let item = Item {
            details: shown.chain(rule).collect(),
            choices: Choice::of_decisions(always),
            view: asker.view,
            ..Item::new(id.clone(), ItemKind::Permission, title, &asker.label, Timestamp::now())
        };
        let opened = self.inbox.open(Some(scope), likeness, item, Value::Null).await;
        if !opened.as_ref().is_ok_and(|ticket| *ticket == id) {
            self.forget(&id);
        }
        opened
    }

    async fn answer(self: Arc<Self>, call: Call, item: Item, answer: Answer) -> Result<Answered> {
        let ask = self.inbox.ask_of(&item.id)?;
        // In a shell pane, an agent's commands are the owner's.
        let place = call.given_environment().and_then(|mut env| env.remove(ASKER_VARIABLE));
        ensure!(
            place.is_none() || place.as_deref() != ask.asker.as_ref().map(Scope::process),
            Error::forbidden("a prompt is not answered from its own session; use another terminal")
        );
        let (decision, note) = (answer.text.parse()?, answer.note.clone());
        let text = match decision {
            Decision::Deny => format!("Denied the request of {}.", item.asker),
            _ if note.is_none() => format!("Allowed the request of {}.", item.asker),
            _ => format!(
                "Allowed the request of {}. A harness takes a note only with a denial.",
                item.asker
            ),
        };
        let result = Ok(fields_of(&Permission { decision, note })?);
        self.inbox.conclude(&ask, &answer, Settlement { result, telling: None }).await?;
        Ok(Answered::new(Outcome::Done, text))
    }

    /// Withdraws the prompts whose hooks ended while there was no daemon.
    async fn drop_forsaken(self: Arc<Self>, patience: Duration) {
        if self.prompts.lock().is_empty() {
            return;
        }
        tokio::time::sleep(patience).await;
        let forsaken = || {
            let prompts = self.prompts.lock();
            prompts.iter().find(|(_, prompt)| !prompt.is_awaited).map(|(ticket, _)| ticket.clone())
        };
        while let Some(ticket) = forsaken() {
            self.withdraw(&ticket, NOBODY_WAITS).await;
        }
    }

    async fn withdraw(&self, ticket: &str, why: &str) {
        if let Ok(ask) = self.inbox.ask_of(ticket) {
            // It fails only if the prompt has just been answered, or the disk is full.
            let _ = self.inbox.withdraw(&ask, why).await;
        }
        self.forget(ticket);
    }

    /// Comes before the prompt is listed, so that no dialog is ever two items.
    fn note(&self, ticket: String, scope: &Scope) -> String {
        let prompt = Prompt { asker: scope.process().into(), is_awaited: true };
        self.prompts.lock().insert(ticket.clone(), prompt);
        self.review_panes();
        ticket
    }

    fn forget(&self, ticket: &str) {
        self.prompts.lock().remove(ticket);
        self.prompt_ended.notify_one();
    }
}
