//! Getting an ask's result to its asker: through a call that waits, or else as a message.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use canopy_protocol::inbox::AwaitAsk;
use canopy_protocol::{Error, ErrorCode};

use super::Inbox;
use super::asks::{self, State};
use crate::dispatch::{Call, Fields, Scope};
use crate::id;

/// After a restart, the time that calls which were cut off have to come back by themselves.
const RETURN_OF_CALLS: Duration = Duration::from_secs(3);

/// A call's place among those that wait on a ticket.
struct Waiter {
    inbox: Arc<Inbox>,
    ticket: String,
    settled: tokio::sync::watch::Receiver<()>,
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let mut awaited = self.inbox.awaited.lock();
        if awaited.get(&self.ticket).is_some_and(|calls| calls.receiver_count() == 1) {
            awaited.remove(&self.ticket);
            // It may have left just as the result came.
            tokio::spawn(self.inbox.clone().tell_asker(self.ticket.clone()));
        }
    }
}

impl Inbox {
    /// Tells of what was settled while its asker could not be told.
    pub fn resume(self: &Arc<Self>) {
        let inbox = self.clone();
        tokio::spawn(inbox.clone().drop_unheard_questions());
        tokio::spawn(async move {
            let owed = inbox.services.store.transact(|tx| asks::all(tx, State::Settled)).await;
            let Some(owed) = owed.ok().filter(|owed| !owed.is_empty()) else { return };
            tokio::time::sleep(RETURN_OF_CALLS).await;
            owed.iter().for_each(|ask| inbox.pass_on(&ask.ticket));
        });
    }

    /// Gives the ask's result, or says that it is pending before an MCP client would give up. A
    /// node or a hook has no later turn in which to be told, so it is held for as long as it stays.
    pub async fn result_for(self: &Arc<Self>, call: &Call, ticket: &str) -> Result<Fields> {
        let hold = match call.caller.scope {
            Some(Scope::Run(_) | Scope::Errand(_)) => Duration::MAX,
            _ => Duration::from_secs(self.services.config.current().hold_seconds),
        };
        let held = tokio::time::timeout(hold, self.wait(ticket));
        if let Some(Ok(result)) = call.abandoned.run_until_cancelled(held).await {
            return result;
        }
        let later = match call.caller.scope {
            Some(_) => "go on with other work or end your turn, and you will be told; or",
            None => "to get the result,",
        };
        bail!(Error::new(
            ErrorCode::Pending,
            format!(
                "this waits in the user's inbox, and takes effect by itself once they answer. Do \
                 not send it again: {later} call `ask_wait` with id {}",
                id::short(ticket)
            )
        ))
    }

    /// Ends when the ask is settled, with the result that its asker is owed.
    pub async fn wait(self: &Arc<Self>, ticket: &str) -> Result<Fields> {
        let settled = self.awaited.lock().entry(ticket.into()).or_default().subscribe();
        let mut waiter = Waiter { inbox: self.clone(), ticket: ticket.into(), settled };
        loop {
            let wanted = ticket.to_owned();
            let ask = self.services.store.transact(move |tx| asks::get(tx, &wanted)).await?;
            if let Some(settlement) = ask.context("the ask is gone from the database")?.settlement {
                let ticket = ticket.to_owned();
                drop(self.services.store.transact(move |tx| asks::deliver(tx, &ticket)));
                return Ok(settlement.result?);
            }
            waiter.settled.changed().await?;
        }
    }

    pub(super) async fn await_ask(
        self: Arc<Self>,
        call: Call,
        request: AwaitAsk,
    ) -> Result<Fields> {
        let asker = call.caller.scope.clone();
        let found = self.services.store.transact(move |tx| {
            asks::awaited(tx, asker.as_ref(), request.id.as_deref().filter(|id| !id.is_empty()))
        });
        let none = || Error::not_found("no such call of yours is pending; send the call itself");
        self.result_for(&call, &found.await?.ok_or_else(none)?.ticket).await
    }

    pub(super) fn pass_on(self: &Arc<Self>, ticket: &str) {
        match self.awaited.lock().get(ticket) {
            Some(calls) => calls.send_replace(()),
            None => drop(tokio::spawn(self.clone().tell_asker(ticket.into()))),
        }
    }

    async fn tell_asker(self: Arc<Self>, ticket: String) {
        let store = &self.services.store;
        let told = async {
            let _alone = self.telling.lock().await;
            let wanted = ticket.clone();
            let Some(ask) = store.transact(move |tx| asks::undelivered(tx, &wanted)).await? else {
                return Ok(());
            };
            let telling = ask.settlement.and_then(|settlement| settlement.telling);
            if let Some((scope, text)) = ask.asker.zip(telling)
                && self.tell(&scope, &ask.item, &text).await?
            {
                store.transact(move |tx| asks::deliver(tx, &ask.ticket)).await?;
            }
            anyhow::Ok(())
        };
        if let Err(cause) = told.await {
            tracing::warn!("the asker of {} cannot be told: {cause:#}", id::short(&ticket));
        }
    }
}
