//! An agent's question to the user.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::frame::{decode, fields_of};
use canopy_protocol::inbox::{
    Answered, AskUser, Choice, Detail, Format, Item, ItemKind, Outcome, UserAnswer, revealed,
};
use canopy_protocol::{Error, Event};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use super::{Answer, Inbox, Settlement, likeness};
use crate::dispatch::{Call, Scope};
use crate::id;

const MOST_OPTIONS: usize = 9;
const LONGEST_OPTION: usize = 200;

impl Inbox {
    pub(super) async fn ask_user(
        self: Arc<Self>,
        call: Call,
        asked: AskUser,
    ) -> Result<UserAnswer> {
        let question = asked.question.trim();
        ensure!(
            !question.is_empty(),
            Error::bad_request("the question is empty; give it some text")
        );
        let options: Vec<_> = asked.options.iter().map(|option| option.trim()).collect();
        ensure!(
            options.len() <= MOST_OPTIONS
                && options.iter().all(|it| (1..=LONGEST_OPTION).contains(&it.chars().count())),
            Error::bad_request("give 9 options at most, each of 1 to 200 characters")
        );
        let scope = call.caller.scope.as_ref();
        let asker = self.identify(scope).await;
        let item = Item {
            details: vec![Detail::new("question", question, Format::Text)],
            choices: options.iter().map(|option| Choice::new(option, option)).collect(),
            takes_text: true,
            view: asker.view,
            ..Item::new(id::new(), ItemKind::Question, question, &asker.label, Timestamp::now())
        };
        let likeness = likeness(json!(["question", question, options]));
        let ticket = self.open(scope, &likeness, item, Value::Null).await?;
        Ok(decode("user_answer", self.result_for(&call, &ticket).await?)?)
    }

    pub(super) async fn answer_question(
        self: Arc<Self>,
        _: Call,
        item: Item,
        answer: Answer,
    ) -> Result<Answered> {
        let text = [Some(answer.text.clone()), answer.note.clone()].into_iter().flatten();
        let text = text.collect::<Vec<_>>().join("\n").replace("\r\n", "\n");
        let telling = format!(
            "Canopy: the user has answered your question \"{}\":\n{}",
            item.title,
            revealed(&text)
        );
        let result = Ok(fields_of(&UserAnswer { answer: text })?);
        let settlement = Settlement { result, telling: Some(telling) };
        self.conclude(&self.ask_of(&item.id)?, &answer, settlement).await?;
        Ok(Answered::new(Outcome::Done, format!("Told {}: {:.200}", item.asker, answer.text)))
    }

    /// Unlike an action, a question is of no use once nobody could hear the answer.
    pub(super) async fn drop_unheard_questions(self: Arc<Self>) {
        let mut events = self.services.events.subscribe();
        loop {
            let mut asks: Vec<_> = {
                let unsettled = self.unsettled.lock();
                let all = unsettled.values();
                all.filter(|ask| ask.item.kind == ItemKind::Question).cloned().collect()
            };
            while let Some(ask) = asks.pop() {
                let Some(scope) = &ask.asker else { continue };
                let is_hook =
                    matches!(scope, Scope::Errand(_)) && self.services.tokens.is_live(scope);
                if !is_hook && self.find_asker(scope).await.is_none() {
                    // It fails only if the question has just been answered, or the disk is full.
                    let _ = self.withdraw(&ask, "its asker has ended").await;
                }
            }
            loop {
                match events.recv().await.as_deref() {
                    Ok(Event::SessionRemoved { .. } | Event::GraphChanged { .. })
                    | Err(RecvError::Lagged(_)) => break,
                    Ok(_) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        }
    }
}
