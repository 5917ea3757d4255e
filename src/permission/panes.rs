//! An item for each session that is blocked on something that only its pane can answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use canopy_protocol::Event;
use canopy_protocol::inbox::{Item, ItemKind};
use canopy_protocol::layout::View;
use canopy_protocol::session::Session;
use canopy_protocol::session::SessionStatus::Blocked;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;

use super::Permissions;
use crate::dispatch::Services;
use crate::harness::{Harnesses, Profile};
use crate::id;

/// A dialog shows before its hook has called, and closes after its answer.
const HOOK_PATIENCE: Duration = Duration::from_secs(2);
const REMEMBERED: &str = "blocked sessions";

/// One stretch of being blocked. The keeper remembers it, so that a restart makes no new item.
#[derive(Serialize, Deserialize)]
pub struct Episode {
    item_id: String,
    listed_at: Timestamp,
}

pub fn recall(services: &Services) -> BTreeMap<String, Episode> {
    let remembered = services.processes.recall(REMEMBERED);
    remembered.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

impl Permissions {
    pub(super) fn follow_panes(self: &Arc<Self>) {
        let (this, mut events) = (self.clone(), self.services.events.subscribe());
        let mut next = self.review_panes();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    event = events.recv() => match event {
                        Ok(event) if !this.concerns(&event) => continue,
                        Ok(_) | Err(RecvError::Lagged(_)) => {}
                        Err(RecvError::Closed) => return,
                    },
                    () = this.prompt_ended.notified() => {}
                    Some(()) = async { crate::clock::sleep_until(next?).await; Some(()) } => {}
                }
                next = this.review_panes();
            }
        });
    }

    fn concerns(&self, event: &Event) -> bool {
        match event {
            Event::SessionAdded { item } | Event::SessionChanged { item } => {
                item.status == Blocked || self.episodes.lock().contains_key(&item.id)
            }
            Event::SessionRemoved { id } => self.episodes.lock().contains_key(id),
            _ => false,
        }
    }

    /// Brings the items up to date, and says when the next is due.
    pub(super) fn review_panes(&self) -> Option<Timestamp> {
        let (mut blocked, now) = (self.sessions.items(), Timestamp::now());
        let has_prompt = |id: &str| self.prompts.lock().values().any(|prompt| prompt.asker == id);
        blocked.retain(|session| session.status == Blocked && !has_prompt(&session.id));
        let mut episodes = self.episodes.lock();
        let is_over = |id: &String, _: &mut _| blocked.iter().all(|session| session.id != *id);
        episodes.extract_if(.., is_over).for_each(|(_, over)| self.inbox.clear(&over.item_id));
        for session in &blocked {
            let begin = || Episode { item_id: id::new(), listed_at: now + self.patience(session) };
            let episode = episodes.entry(session.id.clone()).or_insert_with(begin);
            if episode.listed_at <= now {
                self.inbox.show(item_of(session, episode));
            }
        }
        let remembered = serde_json::to_string(&*episodes).ok().filter(|_| !episodes.is_empty());
        self.services.processes.remember(REMEMBERED, remembered);
        episodes.values().map(|episode| episode.listed_at).filter(|at| *at > now).min()
    }

    fn patience(&self, session: &Session) -> Duration {
        let harnesses = Harnesses::load(&self.services.config.current().clis);
        let has_hook = harnesses.is_ok_and(|all| all.get(&session.cli).is_ok_and(Profile::can_ask));
        if has_hook { HOOK_PATIENCE } else { Duration::ZERO }
    }
}

fn item_of(session: &Session, Episode { item_id, listed_at }: &Episode) -> Item {
    let wish = session.detail.as_deref().unwrap_or("an answer");
    let (title, asker) =
        (format!("{} asks: {wish}", session.cli), format!("session {}", session.name));
    let item = Item::new(item_id.clone(), ItemKind::Pane, &title, &asker, *listed_at);
    Item { view: Some(View::Terminal(session.id.clone())), ..item }
}
