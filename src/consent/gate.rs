//! An agent's write: it is assessed, and then goes ahead or is parked in the inbox.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::consent::{Reason, Terms};
use canopy_protocol::frame::Request;
use canopy_protocol::inbox::{AuditEntry, Choice, Detail, Item, ItemKind};
use futures_util::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rule::{Ruling, always_confirmed, rule};
use super::{Consent, grants};
use crate::dispatch::{Assessment, Call, Caller, Dispatcher, Fields, Gate};
use crate::id;
use crate::inbox::{self, audit};

/// When an ask is said to expire. It can be answered after that all the same.
const USUAL_WAIT: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A write that takes longer waits for something else, and must not hold up the others.
pub(super) const LONGEST_WRITE: Duration = Duration::from_secs(3);

/// A call as it is stored until it is answered.
#[derive(Serialize, Deserialize)]
pub(super) struct Parked {
    pub operation: String,
    pub arguments: Fields,
    /// Where it was made. The rest of its environment may hold secrets, so only the keeper has it.
    pub folder: Option<String>,
    pub shown: Assessment,
}

pub(super) fn environment_key(ticket: &str) -> String {
    format!("ask {ticket}")
}

impl Gate for Consent {
    fn serve(&self, dispatcher: &Arc<Dispatcher>) {
        self.dispatcher.get_or_init(|| Arc::downgrade(dispatcher));
    }

    fn pass(self: Arc<Self>, call: Call, request: Request) -> BoxFuture<'static, Result<Fields>> {
        Box::pin(self.judge(call, request))
    }

    fn holds<'a>(&'a self, call: &'a Call, request: &'a Request) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let ticket =
                self.inbox.rejoin(call.caller.scope.as_ref(), &likeness(call, request)).await;
            ticket.is_ok_and(|ticket| ticket.is_some())
        })
    }
}

impl Consent {
    async fn judge(self: Arc<Self>, call: Call, request: Request) -> Result<Fields> {
        let (dispatcher, likeness) = (self.dispatcher()?, likeness(&call, &request));
        // Whatever the dial says now, a call that is sent again must not run beside its first.
        if let Some(ticket) = self.inbox.rejoin(call.caller.scope.as_ref(), &likeness).await? {
            return self.inbox.result_for(&call, &ticket).await;
        }
        let writing = self.writing.clone().read_owned().await;
        let shown = dispatcher.assess(call.clone(), request.clone()).await?;
        let capability = request.name.clone();
        let granted = self.services.store.transact(move |tx| grants::risk_of(tx, &capability));
        match rule(self.read_dial().await?, shown.risk, shown.caution, granted.await?) {
            Ruling::Read => {}
            Ruling::Pass => self.log("passed", &call, &request, &shown).await.map(drop)?,
            Ruling::Granted => self.log("granted", &call, &request, &shown).await.map(drop)?,
            Ruling::Announce => {
                let entry = self.log("announced", &call, &request, &shown).await?;
                self.services.events.publish(Event::Announced { entry });
            }
            Ruling::Ask(reason) => {
                drop(writing);
                let folder = call.folder().map(|folder| folder.display().to_string());
                let parked =
                    Parked { operation: request.name, arguments: request.fields, folder, shown };
                // An ask that is stored must also be listed, even if its caller leaves now.
                let parking = self.clone().park(call.clone(), likeness, parked, reason);
                return self.inbox.result_for(&call, &tokio::spawn(parking).await??).await;
            }
        }
        let mut performing = std::pin::pin!(dispatcher.perform(call, request));
        if let Ok(result) = tokio::time::timeout(LONGEST_WRITE, &mut performing).await {
            return Ok(result?);
        }
        drop(writing);
        Ok(performing.await?)
    }

    async fn log(
        &self,
        decision: &str,
        call: &Call,
        request: &Request,
        shown: &Assessment,
    ) -> Result<AuditEntry> {
        let entry = AuditEntry {
            risk: Some(shown.risk),
            asker: Some(self.inbox.identify(call.caller.scope.as_ref()).await.label),
            ..audit::entry(decision, &request.name, &shown.title)
        };
        self.services.store.transact(move |tx| audit::record(tx, &entry).map(|()| entry)).await
    }

    async fn park(
        self: Arc<Self>,
        call: Call,
        likeness: String,
        parked: Parked,
        reason: Reason,
    ) -> Result<String> {
        let item = self.item_for(&call.caller, &parked, reason).await;
        let (key, processes) = (environment_key(&item.id), &self.services.processes);
        processes.remember(&key, call.given_environment().map(|env| json!(env).to_string()));
        let (id, scope) = (item.id.clone(), call.caller.scope.as_ref());
        let ticket = self.inbox.open(scope, &likeness, item, json!(parked)).await;
        if !ticket.as_ref().is_ok_and(|ticket| *ticket == id) {
            processes.remember(&key, None);
        }
        ticket
    }

    pub(super) async fn item_for(&self, caller: &Caller, parked: &Parked, reason: Reason) -> Item {
        let Parked { operation, arguments, shown, .. } = parked;
        let (id, now, scope) = (id::new(), Timestamp::now(), caller.scope.as_ref());
        let asker = self.inbox.identify(scope).await;
        let (thread_id, turn_id) = match asker.turn {
            Some(turn) => (turn.thread_id, turn.turn_id),
            None => (scope.map_or("outside", |scope| scope.process()).into(), id.clone()),
        };
        let always_eligible = always_confirmed(shown.risk, shown.caution).is_none();
        let always = format!("always allow {operation} up to {} risk", shown.risk);
        let mut choices = Choice::of_decisions(always_eligible.then_some(&always));
        if let Some(words) = &shown.allowing {
            choices[0].label.clone_from(words);
        }
        Item {
            details: [shown.details.clone(), Detail::of_arguments(arguments)].concat(),
            choices,
            view: asker.view,
            consent: Some(Terms {
                capability_ref: operation.clone(),
                effective_risk: shown.risk,
                reason,
                always_eligible,
                expires_at: now + USUAL_WAIT,
                thread_id,
                turn_id,
            }),
            ..Item::new(id, ItemKind::Consent, &shown.title, &asker.label, now)
        }
    }
}

fn likeness(call: &Call, request: &Request) -> String {
    inbox::likeness(json!([request.name, request.fields, call.folder()]))
}
