//! The one list of what waits for a person.
//!
//! An item is an *ask*, which an agent made and which is stored until it is answered, or is *shown*
//! by a capability for as long as its cause stands. Each kind has a desk that acts on answers.

mod askers;
mod asking;
mod asks;
pub mod audit;
mod delivery;
mod question;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::consent::Decision;
use canopy_protocol::inbox::{
    AnswerItem, Answered, Audit, Item, ItemKind, Items, ListAudit, ListInbox,
};
use canopy_protocol::{Error, ErrorCode, Event};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::dispatch::{Call, Routes, Services};
use crate::id;
pub use askers::{Asker, Askers, ThreadTurn};
pub use asking::likeness;
pub use asks::{Ask, SCHEMA, Settlement, forget_asks};

const LONGEST_ANSWER: usize = 64 << 10;

type Desk = Arc<dyn Fn(Call, Item, Answer) -> BoxFuture<'static, Result<Answered>> + Send + Sync>;

#[derive(Debug, Clone)]
pub struct Answer {
    /// One of the item's choices, unless the item takes text.
    pub text: String,
    pub note: Option<String>,
}

pub struct Inbox {
    services: Arc<Services>,
    /// By id.
    items: Mutex<BTreeMap<String, Item>>,
    /// Those that are open or being acted on, by ticket.
    unsettled: Mutex<BTreeMap<String, Ask>>,
    /// The ids of the items whose answer is being acted on.
    answering: Mutex<BTreeSet<String>>,
    /// For each ticket that a call waits on, what wakes those calls.
    awaited: Mutex<HashMap<String, watch::Sender<()>>>,
    /// Held from looking for an ask to listing it, so that a call sent twice makes one.
    opening: tokio::sync::Mutex<()>,
    /// Held while an asker is told, so that none is told twice.
    telling: tokio::sync::Mutex<()>,
    desks: Mutex<BTreeMap<ItemKind, Desk>>,
    askers: Mutex<Vec<Arc<dyn Askers>>>,
}

impl Inbox {
    /// Lists the stored asks. `resume` follows, once all askers and desks are known.
    pub async fn start(services: Arc<Services>) -> Arc<Self> {
        let inbox = Arc::new(Self {
            services,
            items: Mutex::default(),
            unsettled: Mutex::default(),
            answering: Mutex::default(),
            awaited: Mutex::default(),
            opening: Default::default(),
            telling: Default::default(),
            desks: Mutex::default(),
            askers: Mutex::default(),
        });
        // Terminals must work with a damaged database, which has an advisory of its own.
        if let Err(cause) = inbox.load().await {
            tracing::warn!("the inbox cannot be read: {cause:#}");
        }
        inbox.add_desk(ItemKind::Question, &inbox, Self::answer_question);
        inbox
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::answer);
        routes.add(self, Self::list_audit);
        routes.add(self, Self::ask_user).ungated().node_tool();
        routes.add(self, Self::await_ask);
    }

    /// Has `method` act on the answers to one kind of item, never on two for one item at once.
    pub fn add_desk<C, F>(
        &self,
        kind: ItemKind,
        capability: &Arc<C>,
        method: fn(Arc<C>, Call, Item, Answer) -> F,
    ) where
        C: Send + Sync + 'static,
        F: Future<Output = Result<Answered>> + Send + 'static,
    {
        let capability = capability.clone();
        let desk: Desk = Arc::new(move |call, item, answer| {
            Box::pin(method(capability.clone(), call, item, answer))
        });
        self.desks.lock().insert(kind, desk);
    }

    /// The oldest first.
    pub fn items(&self) -> Vec<Item> {
        let mut items: Vec<_> = self.items.lock().values().cloned().collect();
        items.sort_by_key(|item| item.asked_at);
        items
    }

    /// Lists an item, or changes the one of its id. Clients hear only of a change.
    pub fn show(&self, item: Item) {
        if self.items.lock().insert(item.id.clone(), item.clone()).as_ref() != Some(&item) {
            self.services.events.publish(Event::InboxItem { item });
        }
    }

    pub fn clear(&self, id: &str) {
        if self.items.lock().remove(id).is_some() {
            self.services.events.publish(Event::InboxCleared { id: id.into() });
        }
    }

    async fn list(self: Arc<Self>, _: Call, _: ListInbox) -> Result<Items> {
        Ok(Items { items: self.items() })
    }

    async fn list_audit(self: Arc<Self>, _: Call, request: ListAudit) -> Result<Audit> {
        let limit = request.limit.unwrap_or(100);
        let entries = self.services.store.transact(move |tx| audit::newest(tx, limit)).await?;
        Ok(Audit { entries })
    }

    async fn answer(self: Arc<Self>, call: Call, request: AnswerItem) -> Result<Answered> {
        let item = self.find(request.id.trim()).await?;
        let answer = accept(&item, request)?;
        let desk = self.desks.lock().get(&item.kind).cloned().context("nothing takes answers")?;
        let id = item.id.clone();
        ensure!(
            self.answering.lock().insert(id.clone()),
            Error::busy("this item is being answered from another client")
        );
        // An ask's answer is logged as it is stored.
        let entry = self.ask_of(&id).is_err().then(|| audit_of(&item, &answer));
        // On a task of its own, so that a client that leaves cannot cut it short.
        let inbox = self.clone();
        tokio::spawn(async move {
            let answered = tokio::spawn(desk(call, item, answer)).await;
            inbox.answering.lock().remove(&id);
            let answered = answered??;
            if let Some(entry) = entry {
                drop(inbox.services.store.transact(move |tx| audit::record(tx, &entry)));
            }
            Ok(answered)
        })
        .await?
    }

    async fn find(&self, wanted: &str) -> Result<Item> {
        let found = resolve(wanted, self.items.lock().values()).cloned();
        let absent = match found {
            Err(fault) if fault.code == ErrorCode::NotFound => fault,
            found => return Ok(found?),
        };
        let prefix = wanted.to_owned();
        let last = self.services.store.transact(move |tx| audit::last_about(tx, &prefix)).await?;
        bail!(match last.filter(|_| wanted.len() >= 4) {
            Some(last) => Error::busy(format!(
                "item `{}` is no longer open ({}); see `canopy inbox list`",
                id::short(wanted),
                last.decision
            )),
            None => absent,
        })
    }
}

/// By its id, or a prefix of that. A title is an agent's text, so it names nothing.
pub fn resolve<'a>(
    wanted: &str,
    items: impl IntoIterator<Item = &'a Item>,
) -> Result<&'a Item, Error> {
    let mut found =
        items.into_iter().filter(|item| !wanted.is_empty() && item.id.starts_with(wanted));
    match (found.next(), found.next()) {
        (Some(item), None) => Ok(item),
        (Some(_), _) => {
            Err(Error::bad_request(format!("`{wanted}` fits several items; give more of the id")))
        }
        _ => Err(Error::not_found(format!(
            "there is no inbox item `{wanted:.60}`; see `canopy inbox list`"
        ))),
    }
}

fn accept(item: &Item, AnswerItem { answer, note, .. }: AnswerItem) -> Result<Answer> {
    let (text, note) = (answer.trim(), note.filter(|note| !note.trim().is_empty()));
    ensure!(
        text.len() + note.as_ref().map_or(0, String::len) <= LONGEST_ANSWER,
        Error::too_large("an answer may hold 64 KiB at most; put it in a file and name that")
    );
    if let Some(choice) = item.choices.iter().find(|it| it.answer.eq_ignore_ascii_case(text)) {
        return Ok(Answer { text: choice.answer.clone(), note });
    }
    // Text starts a stuck spec again, which neither `deny` nor a slip for `skip` may do.
    let is_text = item.kind == ItemKind::Question || text.contains(char::is_whitespace);
    if item.takes_text && is_text {
        ensure!(!text.is_empty(), Error::bad_request("the answer is empty; give it some text"));
        return Ok(Answer { text: text.into(), note });
    }
    let choices: Vec<_> = item.choices.iter().map(|choice| choice.answer.as_str()).collect();
    ensure!(
        !choices.is_empty(),
        Error::bad_request("this item is answered in its own pane; open it from the TUI's inbox")
    );
    let hint = if item.takes_text {
        ", or give a hint of several words, or of any length as the note of a retry"
    } else {
        ""
    };
    let choices = choices.join(" or ") + hint;
    ensure!(
        !text.eq_ignore_ascii_case(Decision::Always.as_str()),
        Error::new(
            ErrorCode::NotEligible,
            format!("this is confirmed each time, so `always` does not apply; answer {choices}")
        )
    );
    bail!(Error::bad_request(format!("`{text:.60}` does not answer this item; answer {choices}")))
}

fn audit_of(item: &Item, answer: &Answer) -> canopy_protocol::inbox::AuditEntry {
    let is_word = item.kind != ItemKind::Question
        && item.choices.iter().any(|choice| choice.answer == answer.text);
    match is_word {
        true => audit::about(item, &answer.text, answer.note.as_deref()),
        false => audit::about(item, "answered", Some(&answer.text)),
    }
}
