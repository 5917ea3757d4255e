//! What the inbox needs of whoever runs agents: who one is, and how to tell it something.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::inbox::Item;
use canopy_protocol::layout::View;
use futures_util::future::BoxFuture;

use super::Inbox;
use crate::dispatch::Scope;

pub struct Asker {
    /// Such as "session api".
    pub label: String,
    pub view: Option<View>,
    /// The thread's turn that is under way.
    pub turn: Option<ThreadTurn>,
}

pub struct ThreadTurn {
    pub thread_id: String,
    pub turn_id: String,
}

pub trait Askers: Send + Sync {
    /// `None` if it is not one of these, or could never hear an answer any more.
    fn identify<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Option<Asker>>;

    /// Gives whether it is one of these, and the message is now on its way.
    fn tell<'a>(
        &'a self,
        scope: &'a Scope,
        about: &'a Item,
        text: &'a str,
    ) -> BoxFuture<'a, Result<bool>>;
}

impl Inbox {
    pub fn add_askers(&self, askers: Arc<dyn Askers>) {
        self.askers.lock().push(askers);
    }

    pub async fn identify(&self, scope: Option<&Scope>) -> Asker {
        let (known, label) = match scope {
            Some(scope) => (self.find_asker(scope).await, "a process that Canopy started"),
            None => (None, "an agent outside Canopy"),
        };
        known.unwrap_or_else(|| Asker { label: label.into(), view: None, turn: None })
    }

    pub(super) async fn find_asker(&self, scope: &Scope) -> Option<Asker> {
        let all = self.askers.lock().clone();
        for askers in all {
            if let Some(asker) = askers.identify(scope).await {
                return Some(asker);
            }
        }
        None
    }

    pub(super) async fn tell(&self, scope: &Scope, about: &Item, text: &str) -> Result<bool> {
        let all = self.askers.lock().clone();
        for askers in all {
            if askers.tell(scope, about, text).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
