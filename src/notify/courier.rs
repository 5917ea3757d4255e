//! Tells one channel of each item and each run's end, once, when its person is away.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::channel::Channel;
use super::message::Message;
use crate::clock;
use crate::dispatch::Services;
use crate::graph::stuck;
use crate::inbox::Inbox;
use crate::web::NotTaken;

/// For so long an item that is no longer listed counts as told, since one may come back.
const MEMORY: SignedDuration = SignedDuration::from_hours(7 * 24);
const MOST_REMEMBERED: usize = 2000;
const FIRST_BACKOFF: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(10);

/// What the next daemon must know.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Ledger {
    /// When each item was told, by its id.
    told: BTreeMap<String, Timestamp>,
    /// The ends of runs up to this entry of the graphs' log need no telling.
    last_entry: Option<i64>,
    typed_at: Option<Timestamp>,
}

pub struct Courier {
    services: Arc<Services>,
    inbox: Arc<Inbox>,
    channel: Channel,
    ledger: Ledger,
    /// After a message that was not taken: when to try again, and how long that wait is.
    backoff: Option<(Timestamp, SignedDuration)>,
}

impl Courier {
    pub fn new(services: Arc<Services>, inbox: Arc<Inbox>, channel: Channel) -> Self {
        let ledger = services.kept.get(channel.setting()).unwrap_or_else(|cause| {
            tracing::warn!("open items may be told again: {cause:#}");
            None
        });
        Self { services, inbox, channel, ledger: ledger.unwrap_or_default(), backoff: None }
    }

    pub async fn serve(mut self, mut news: watch::Receiver<()>) {
        let mut settings = self.services.config.subscribe();
        loop {
            let target = self.channel.target(&settings.borrow_and_update()).map(String::from);
            let due = match &target {
                Some(target) => self.tell_what_is_due(target).await,
                None => self.rest(),
            };
            tokio::select! {
                Ok(()) = news.changed(), if target.is_some() => {}
                Ok(()) = settings.changed() => self.backoff = None,
                () = clock::sleep_until(due.unwrap_or(Timestamp::MIN)), if due.is_some() => {}
                else => return,
            }
        }
    }

    /// A run that ends while nothing is set is never told.
    fn rest(&mut self) -> Option<Timestamp> {
        self.services.advisories.clear(self.channel.setting());
        if self.ledger.last_entry.take().is_some() {
            self.save();
        }
        None
    }

    /// Gives when to look again, if something has to wait.
    async fn tell_what_is_due(&mut self, target: &str) -> Option<Timestamp> {
        loop {
            let (message, after) = self.next().await?;
            if let Some(due) = self.held_until() {
                self.save();
                return Some(due);
            }
            // Noted first, so that a crash cannot have it said twice.
            let before = std::mem::replace(&mut self.ledger, after);
            self.save();
            self.services.kept.flush().await;
            let sent = self.channel.send(&self.services, target, &message).await;
            let last_wait = self.backoff.take().map(|(_, wait)| wait);
            if sent.is_err_and(|fault| fault.is::<NotTaken>()) {
                let wait = last_wait.map_or(FIRST_BACKOFF, |wait| LONGEST_BACKOFF.min(wait * 2));
                (self.ledger, self.backoff) = (before, Some((Timestamp::now() + wait, wait)));
            } else if self.channel.target(&self.services.config.current()) != Some(target) {
                return None;
            }
        }
    }

    fn held_until(&mut self) -> Option<Timestamp> {
        let Services { presence, config, .. } = &*self.services;
        self.ledger.typed_at = presence.typed_at().or(self.ledger.typed_at);
        let idle = SignedDuration::from_secs(config.current().notify_idle_seconds);
        let away_at = self.ledger.typed_at.and_then(|at| at.checked_add(idle).ok());
        away_at.max(self.backoff.map(|(due, _)| due)).filter(|due| *due > Timestamp::now())
    }

    /// The next message, and the ledger as it is once that is told.
    async fn next(&mut self) -> Option<(Message, Ledger)> {
        // Items are told with a damaged database too.
        let end = self.next_end().await.unwrap_or_default();
        let (items, now, mut after) = (self.inbox.items(), Timestamp::now(), self.ledger.clone());
        let Some(item) = items.iter().find(|item| !after.told.contains_key(&item.id)) else {
            let end = end?;
            return Some((Message::of_end(&end), Ledger { last_entry: Some(end.number), ..after }));
        };
        let has_room = after.told.len() < MOST_REMEMBERED;
        after.told.retain(|id, at| {
            has_room && now.duration_since(*at) < MEMORY || items.iter().any(|item| item.id == *id)
        });
        after.told.insert(item.id.clone(), now);
        Some((Message::of_item(item), after))
    }

    async fn next_end(&mut self) -> Result<Option<stuck::RunEnd>> {
        self.services.store.ensure_sound().await?;
        let last = self.ledger.last_entry;
        let read = self.services.store.transact(move |tx| {
            let newest = stuck::newest_entry(tx)?;
            Ok((stuck::ends_after(tx, last.unwrap_or(newest))?.into_iter().next(), newest))
        });
        let (end, newest) = read.await?;
        // This also follows a log that a restore has made shorter.
        if end.is_none() && last != Some(newest) {
            self.ledger.last_entry = Some(newest);
            self.save();
        }
        Ok(end)
    }

    fn save(&self) {
        self.services.kept.put(self.channel.setting(), &self.ledger);
    }
}
