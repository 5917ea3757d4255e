//! Acting on a person's answer to a parked call.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::consent::{Decision, Grant, Reason};
use canopy_protocol::frame::Request;
use canopy_protocol::inbox::{Answered, Item, Outcome, revealed};
use canopy_protocol::{Error, Event, Role};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::gate::{LONGEST_WRITE, Parked, environment_key};
use super::{Consent, grants};
use crate::dispatch::{Call, Caller, Fields};
use crate::id;
use crate::inbox::{Answer, Ask, Settlement};
use crate::process::{self, Environment};

impl Consent {
    pub(super) async fn answer(
        self: Arc<Self>,
        _: Call,
        item: Item,
        answer: Answer,
    ) -> Result<Answered> {
        let (ask, decision) = (self.inbox.ask_of(&item.id)?, answer.text.parse()?);
        if decision == Decision::Deny {
            return self.deny(&ask, &answer).await;
        }
        let (dispatcher, parked) = (self.dispatcher()?, Parked::deserialize(&ask.payload)?);
        let call = self.call_of(&ask, &parked);
        let request = Request { name: parked.operation.clone(), fields: parked.arguments.clone() };
        let writing = self.writing.write().await;
        // If it can no longer be assessed, what it was about is gone, and that is its result.
        let fault = match dispatcher.assess(call.clone(), request.clone()).await {
            Ok(shown) if shown != parked.shown => {
                return self.ask_again(&ask, &call.caller, Parked { shown, ..parked }).await;
            }
            assessed => assessed.err(),
        };
        self.accept(&ask, &answer, decision, &parked).await?;
        let consent = self.clone();
        let action = tokio::spawn(async move {
            let result = match fault {
                Some(fault) => Err(fault),
                None => dispatcher.perform(call, request).await,
            };
            let telling = Some(telling(&ask.item, &answer, &result));
            let settled =
                consent.inbox.settle(&ask, Settlement { result: result.clone(), telling });
            settled.await.map(|()| result)
        });
        let ended = tokio::time::timeout(LONGEST_WRITE, action).await;
        drop(writing);
        let title = &item.title;
        Ok(match ended {
            Err(_) => Answered::new(Outcome::Running, format!("Allowed, and under way: {title}.")),
            Ok(ended) => match ended?? {
                Ok(_) => Answered::new(Outcome::Done, format!("Allowed and done: {title}.")),
                Err(fault) => Answered::new(Outcome::Failed, format!("Allowed, but {fault}.")),
            },
        })
    }

    async fn deny(&self, ask: &Ask, answer: &Answer) -> Result<Answered> {
        let title = &ask.item.title;
        let why =
            format!("the user denied your request to {title}{}; go on without it", noted(answer));
        let telling = Some(format!("Canopy: {why}."));
        self.inbox
            .conclude(ask, answer, Settlement::refusal(Error::forbidden(why), telling))
            .await?;
        self.services.processes.remember(&environment_key(&ask.ticket), None);
        Ok(Answered::new(Outcome::Done, format!("Denied: {title}.")))
    }

    async fn ask_again(&self, ask: &Ask, caller: &Caller, parked: Parked) -> Result<Answered> {
        let mut item = self.item_for(caller, &parked, Reason::Changed).await;
        // The one who asked may have ended since.
        item.asker.clone_from(&ask.item.asker);
        if let Some((new, old)) = item.consent.as_mut().zip(ask.item.consent.clone()) {
            (new.thread_id, new.turn_id) = (old.thread_id, old.turn_id);
        }
        let id = item.id.clone();
        self.inbox.restate(ask, item, json!(parked)).await?;
        let text = format!(
            "Nothing was run: it has changed since it was shown. Look at it again as {}.",
            id::short(&id)
        );
        Ok(Answered { asked_again: Some(id), ..Answered::new(Outcome::Changed, text) })
    }

    async fn accept(
        &self,
        ask: &Ask,
        answer: &Answer,
        decision: Decision,
        parked: &Parked,
    ) -> Result<()> {
        let grant = (decision == Decision::Always).then(|| Grant {
            capability_ref: parked.operation.clone(),
            max_risk: parked.shown.risk,
            granted_from_request_id: ask.item.id.clone(),
            created_at: Timestamp::now(),
        });
        let granting = move |tx: &_| grant.map_or(Ok(()), |grant| grants::add(tx, &grant));
        self.inbox.take(ask, answer, granting).await?;
        self.services.processes.remember(&environment_key(&ask.ticket), None);
        if decision == Decision::Always {
            self.services.events.publish(Event::GrantsChanged);
        }
        Ok(())
    }

    /// It is still the agent's call, under the rules that capabilities have for agents.
    fn call_of(&self, ask: &Ask, parked: &Parked) -> Call {
        let remembered = self.services.processes.recall(&environment_key(&ask.ticket));
        let after_reboot = || {
            let mut env = process::own_environment();
            env.insert("PWD".into(), parked.folder.clone()?);
            Some(env)
        };
        let given = remembered.and_then(|env| serde_json::from_str::<Environment>(&env).ok());
        Call {
            caller: Caller::new(Role::Agent, ask.asker.clone()),
            client: None,
            req: None,
            relayed: given.or_else(after_reboot),
            browser_session: None,
            abandoned: CancellationToken::new(),
        }
    }
}

fn telling(item: &Item, answer: &Answer, result: &Result<Fields, Error>) -> String {
    let ending = match result {
        Ok(fields) => {
            format!("It is done, so do not send it again. Result: {}", Value::from(fields.clone()))
        }
        Err(fault) => format!("It failed: {fault}"),
    };
    let (title, note) = (&item.title, noted(answer));
    format!("Canopy: the user allowed your request to {title}{note}. {:.4000}", revealed(&ending))
}

fn noted(answer: &Answer) -> String {
    answer
        .note
        .as_ref()
        .map_or(String::new(), |note| format!(", saying \"{}\"", revealed(note.trim())))
}
