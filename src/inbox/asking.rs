//! The life of an ask: opened, perhaps restated, taken by one answer, and settled.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::inbox::Item;
use rusqlite::Connection;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::asks::{self, Ask, Settlement, State};
use super::{Answer, Inbox, audit, audit_of};
use crate::dispatch::Scope;

const MOST_OF_ONE_ASKER: usize = 50;
const MOST: usize = 500;
const LARGEST: usize = 1 << 20;
const MOST_BYTES: usize = 32 << 20;

/// Equal for two calls that mean the same.
pub fn likeness(mut call: Value) -> String {
    call.sort_all_objects();
    hex::encode(Sha256::digest(call.to_string()))
}

impl Inbox {
    pub(super) async fn load(&self) -> Result<()> {
        let open = self.services.store.transact(|tx| {
            for ask in asks::all(tx, State::Taken)? {
                let text = format!(
                    "the user allowed the request to {}, and the daemon ended while it ran; it is \
                     not run again, so look whether it took effect",
                    ask.item.title
                );
                let telling = Some(format!("Canopy: {text}."));
                audit::record(tx, &audit::about(&ask.item, "failed", Some("the daemon ended")))?;
                asks::settle(tx, &ask.ticket, &Settlement::refusal(Error::busy(text), telling))?;
            }
            asks::all(tx, State::Open)
        });
        open.await?.into_iter().for_each(|ask| self.list_ask(ask));
        Ok(())
    }

    /// The ticket of the ask that this call has made before, if its result is still owed.
    pub async fn rejoin(&self, asker: Option<&Scope>, likeness: &str) -> Result<Option<String>> {
        let (asker, likeness) = (asker.cloned(), likeness.to_owned());
        let found =
            self.services.store.transact(move |tx| asks::alike(tx, asker.as_ref(), &likeness));
        Ok(found.await?.map(|ask| ask.ticket))
    }

    /// Stores and lists an ask, and gives its ticket: the item's id, unless it was asked before.
    pub async fn open(
        &self,
        asker: Option<&Scope>,
        likeness: &str,
        item: Item,
        payload: Value,
    ) -> Result<String> {
        let _alone = self.opening.lock().await;
        if let Some(ticket) = self.rejoin(asker, likeness).await? {
            return Ok(ticket);
        }
        self.check_room(asker, &item)?;
        let ticket = item.id.clone();
        let ask =
            Ask { ticket: ticket.clone(), asker: asker.cloned(), item, payload, settlement: None };
        let (stored, likeness) = (ask.clone(), likeness.to_owned());
        self.services
            .store
            .transact(move |tx| {
                asks::insert(tx, &stored, &likeness)?;
                audit::record(tx, &asked(&stored.item))
            })
            .await?;
        self.list_ask(ask);
        Ok(ticket)
    }

    fn check_room(&self, asker: Option<&Scope>, item: &Item) -> Result<()> {
        let size = |item: &Item| item.details.iter().map(|it| it.text.len()).sum::<usize>();
        ensure!(
            size(item) <= LARGEST,
            Error::too_large("what the user is asked may hold 1 MiB at most; send less at a time")
        );
        let unsettled = self.unsettled.lock();
        let own = unsettled.values().filter(|ask| ask.asker.as_ref() == asker).count();
        let bytes: usize = unsettled.values().map(|ask| size(&ask.item)).sum();
        ensure!(
            own < MOST_OF_ONE_ASKER && unsettled.len() < MOST && bytes < MOST_BYTES,
            Error::busy(format!(
                "the inbox is full ({MOST_OF_ONE_ASKER} asks from one agent, {MOST} or 32 MiB in \
                 all); wait for the user to answer some"
            ))
        );
        Ok(())
    }

    /// The ask that is listed under this id.
    pub fn ask_of(&self, item_id: &str) -> Result<Ask, Error> {
        let ask = self.unsettled.lock().values().find(|ask| ask.item.id == item_id).cloned();
        ask.ok_or_else(|| Error::busy("this item has just been withdrawn"))
    }

    /// Asks again under another item, for the same ticket.
    pub async fn restate(&self, old: &Ask, item: Item, payload: Value) -> Result<()> {
        let ask = Ask { item, payload, ..old.clone() };
        let (stored, changed) = (ask.clone(), audit::about(&old.item, "changed", None));
        self.services
            .store
            .transact(move |tx| {
                asks::restate(tx, &stored)?;
                audit::record(tx, &changed)?;
                audit::record(tx, &asked(&stored.item))
            })
            .await?;
        self.clear(&old.item.id);
        self.list_ask(ask);
        Ok(())
    }

    /// Accepts an answer for good, before it is acted on. `with` is done in the same transaction,
    /// and `settle` must follow.
    pub async fn take(
        &self,
        ask: &Ask,
        answer: &Answer,
        with: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (ticket, entry) = (ask.ticket.clone(), audit_of(&ask.item, answer));
        let taken = self.services.store.transact(move |tx| {
            asks::take(tx, &ticket)?;
            audit::record(tx, &entry)?;
            with(tx)
        });
        taken.await?;
        self.clear(&ask.item.id);
        // After a power cut the item must not come back, to be allowed twice.
        if let Err(cause) = self.services.store.flush().await {
            tracing::warn!("an answer is stored, but not synced: {cause:#}");
        }
        Ok(())
    }

    /// Stores how the action of a taken ask has ended, and passes that on.
    pub async fn settle(self: &Arc<Self>, ask: &Ask, settlement: Settlement) -> Result<()> {
        let entry = match &settlement.result {
            Ok(_) => audit::about(&ask.item, "done", None),
            Err(fault) => audit::about(&ask.item, "failed", Some(&fault.message)),
        };
        self.close(ask, settlement, move |tx, _| audit::record(tx, &entry)).await
    }

    /// Takes and settles at once, for an answer that is all that its asker waits for.
    pub async fn conclude(
        self: &Arc<Self>,
        ask: &Ask,
        answer: &Answer,
        settlement: Settlement,
    ) -> Result<()> {
        let entry = audit_of(&ask.item, answer);
        self.close(ask, settlement, move |tx, ticket| {
            asks::take(tx, ticket)?;
            audit::record(tx, &entry)
        })
        .await
    }

    /// Ends an open ask that needs no answer any more. Whoever still waits on it is told `why`.
    pub async fn withdraw(self: &Arc<Self>, ask: &Ask, why: &str) -> Result<()> {
        let entry = audit::about(&ask.item, "withdrawn", Some(why));
        let settlement = Settlement::refusal(Error::not_found(why), None);
        self.close(ask, settlement, move |tx, ticket| {
            asks::take(tx, ticket)?;
            audit::record(tx, &entry)
        })
        .await
    }

    async fn close(
        self: &Arc<Self>,
        ask: &Ask,
        settlement: Settlement,
        first: impl FnOnce(&Connection, &str) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let ticket = ask.ticket.clone();
        let closed = self.services.store.transact(move |tx| {
            first(tx, &ticket)?;
            asks::settle(tx, &ticket, &settlement)
        });
        closed.await?;
        self.clear(&ask.item.id);
        self.unsettled.lock().remove(&ask.ticket);
        self.note_who_waits();
        self.pass_on(&ask.ticket);
        Ok(())
    }

    fn list_ask(&self, ask: Ask) {
        let item = ask.item.clone();
        self.unsettled.lock().insert(ask.ticket.clone(), ask);
        self.note_who_waits();
        self.show(item);
    }

    fn note_who_waits(&self) {
        let unsettled = self.unsettled.lock();
        let askers = unsettled.values().filter_map(|ask| ask.asker.as_ref());
        let now = askers.map(|scope| scope.process().to_owned()).collect();
        self.services.waiting.send_if_modified(|was| std::mem::replace(was, now) != *was);
    }
}

/// The log keeps the start of what was shown.
fn asked(item: &Item) -> canopy_protocol::inbox::AuditEntry {
    let shown = item.details.iter().map(|it| format!("{}={:.500}", it.label, it.text));
    let shown = shown.collect::<Vec<_>>().join("; ");
    audit::about(item, "asked", Some(shown.as_str()).filter(|it| !it.is_empty()))
}

impl Settlement {
    pub fn refusal(error: Error, telling: Option<String>) -> Self {
        Self { result: Err(error), telling }
    }
}
