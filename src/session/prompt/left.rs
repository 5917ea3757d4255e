//! Prompts that another capability leaves for a session, under an agent's rules.

use anyhow::Result;
use canopy_protocol::Role;
use jiff::Timestamp;
use rusqlite::Connection;

use super::queue::{self, Waiting};
use super::{accept, schedule};
use crate::dispatch::Caller;
use crate::session::Sessions;
use crate::session::live::State;
use crate::session::memory::Progress;

impl Sessions {
    /// Stores a prompt for when the session is ready for it. `with` is done in the same transaction.
    pub async fn leave_prompt(
        &self,
        session: &str,
        text: &str,
        with: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.replace_prompt(session, crate::id::new(), text, |db, _| with(db)).await
    }

    /// Leaves it in place of one of the same `key` that still waits. `with` is told whether one did.
    pub async fn replace_prompt(
        &self,
        session: &str,
        key: String,
        text: &str,
        with: impl FnOnce(&Connection, bool) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let live = self.find(session)?;
        let text = accept(&live, &Caller::new(Role::Agent, None), text)?;
        let replaces = queue::withdraw(&live, &key).is_some();
        let due = Timestamp::now();
        let prompt = Waiting { id: key, text, due, after_limit: false, asker: None };
        schedule::save(&self.services.store, &live.id, &prompt, move |db| with(db, replaces))
            .await?;
        queue::add(&live, prompt);
        Ok(())
    }

    pub async fn take_back_prompt(&self, session: &str, key: &str) -> Result<()> {
        match self.find(session).ok().and_then(|live| queue::withdraw(&live, key)) {
            Some(prompt) => schedule::remove(&self.services.store, prompt.id).await,
            None => Ok(()),
        }
    }

    /// Whether the turn that the last prompt of this `key` began was still going at that time.
    pub fn was_answering(&self, session: &str, key: &str, time: Timestamp) -> bool {
        let Ok(live) = self.find(session) else { return false };
        crate::session::status::look(&live);
        let State { asks, tracker, .. } = &*live.state();
        match asks.get(key) {
            Some(Progress::Typing(_)) => true,
            Some(Progress::Settled(Ok(receipt))) => {
                match tracker.turns_ended.checked_sub(receipt.turns_ended) {
                    Some(0) => tracker.stirs != receipt.stirs,
                    Some(1) => tracker.turn_ended_at.is_some_and(|end| time <= end),
                    _ => false,
                }
            }
            _ => false,
        }
    }
}
