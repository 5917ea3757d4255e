//! Each answer does what the command of its name does.

use std::sync::Arc;

use anyhow::{Context, Result};
use canopy_protocol::inbox::RETRY;
use canopy_protocol::inbox::{Answered, Item, Outcome};
use canopy_protocol::roster::RosterEntry;
use canopy_protocol::{Error, Event};

use super::Standing;
use super::causes::{Cause, Matter, agent_of};
use crate::backlog::notes;
use crate::dispatch::Call;
use crate::graph::Resumption;
use crate::graph::stuck::Stuck;
use crate::inbox::Answer;
use crate::process::Environment;
use crate::roster;

pub const CONTINUE: &str = "continue";
pub const SKIP: &str = "skip";
pub const PAID: &str = "paid";
pub const DISMISS: &str = "dismiss";

impl Standing {
    pub(super) async fn answer(
        self: Arc<Self>,
        call: Call,
        item: Item,
        answer: Answer,
    ) -> Result<Answered> {
        let mut listed = self.listed.lock().await;
        self.refresh(&mut listed).await?;
        let gone = || Error::busy("this item's cause has just ended; see `canopy inbox list`");
        let cause = listed.causes.get(&item.id).cloned().ok_or_else(gone)?;
        let answered = match &cause.matter {
            _ if answer.text == DISMISS => {
                listed.memory.dismiss(&cause);
                Answered::new(Outcome::Done, format!("Dismissed: {}.", item.title))
            }
            // The list stands still, or each graph would be an item until its turn came.
            Matter::Limit(mark) => self.lift(&call, &cause, mark).await?,
            Matter::Graph(stuck) | Matter::Parked(stuck) => {
                drop(listed);
                let text = self.steer(&call, &item, stuck, answer).await?;
                listed = self.listed.lock().await;
                Answered::new(Outcome::Done, text)
            }
        };
        self.refresh(&mut listed).await?;
        Ok(answered)
    }

    async fn steer(
        &self,
        call: &Call,
        item: &Item,
        stuck: &Stuck,
        answer: Answer,
    ) -> Result<String> {
        let (graph, env) = (&stuck.graph, self.engine.environment_for(call, &stuck.graph.id).await);
        let is_offered = item.choices.iter().any(|choice| choice.answer == answer.text);
        let spec = stuck.spec.as_ref().context("the graph is stuck on no spec");
        match answer.text.as_str() {
            CONTINUE if is_offered => {
                if let Some((spec, note)) = stuck.spec.clone().zip(answer.note) {
                    let store = &self.services.store;
                    store
                        .transact(move |tx| notes::write(tx, &spec.id, notes::HINT, &note))
                        .await?;
                }
                self.go_on(stuck, env).await?;
                Ok(format!("{} goes on.", graph.name))
            }
            SKIP => {
                let spec = spec?;
                self.engine.resume_spec(&graph.id, &spec.id, Resumption::SkipSpec, env).await?;
                Ok(format!("Skipped \"{}\".", spec.name))
            }
            text => {
                let said = [(text != RETRY).then_some(text), answer.note.as_deref()];
                let (spec, hint) = (spec?, Vec::from_iter(said.into_iter().flatten()).join("\n"));
                let with = if hint.is_empty() { "" } else { ", with your words" };
                self.engine.send_back(&graph.id, &spec.id, Some(hint), env).await?;
                Ok(format!("Sent \"{}\" back to its implementer{with}.", spec.name))
            }
        }
    }

    async fn lift(&self, call: &Call, cause: &Cause, mark: &RosterEntry) -> Result<Answered> {
        let lifted = mark.clone();
        self.services.store.transact(move |tx| roster::lift(tx, &lifted)).await?;
        self.services.events.publish(Event::RosterChanged);
        let (mut outcome, mut text) = (Outcome::Done, format!("{} is used again", agent_of(mark)));
        for held @ Stuck { graph, .. } in cause.held_graphs() {
            let env = self.engine.environment_for(call, &graph.id).await;
            match self.go_on(held, env).await {
                Ok(()) => text += &format!("; {} goes on", graph.name),
                Err(fault) => {
                    text += &format!("; {} cannot go on: {fault:#}", graph.name);
                    outcome = Outcome::Failed;
                }
            }
        }
        Ok(Answered::new(outcome, text + "."))
    }

    async fn go_on(&self, stuck: &Stuck, env: Environment) -> Result<()> {
        match stuck.is_background {
            true => self.triggers.fire_again(&stuck.graph.id).await,
            false => self.engine.resume(stuck.graph.id.clone(), Resumption::Onward, env).await,
        }
    }
}
