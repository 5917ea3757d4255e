//! When files go by themselves: a week after their session, and the oldest when the shelf is full.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::shelf::ShelfItem;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::task::spawn_blocking;

use super::Shelf;
use crate::clock;

const KEPT_PAST_SESSION: SignedDuration = SignedDuration::from_hours(7 * 24);
const MOST_BYTES: u64 = 1 << 30;
/// Empty files take no room, and a listing must still fit in a frame.
const MOST_FILES: usize = 5000;

impl Shelf {
    /// Removes the files whose session ended before `cutoff`, and gives them.
    pub async fn remove_left_since(
        &self,
        cutoff: Timestamp,
        dry_run: bool,
    ) -> Result<Vec<ShelfItem>> {
        self.note_ends().await;
        let mut old = Vec::from_iter(self.records.lock().values().cloned());
        old.retain(|record| record.session_ended_at.is_some_and(|ended| ended <= cutoff));
        for record in old.iter().filter(|_| !dry_run) {
            self.remove(&record.item.file_id).await?;
        }
        Ok(old.into_iter().map(|record| record.item).collect())
    }

    pub(super) async fn make_room(&self, newcomer: &str) {
        let mut items = self.newest_first(|_| true);
        let mut bytes: u64 = items.iter().map(|item| item.size).sum();
        while (bytes > MOST_BYTES || items.len() > MOST_FILES)
            && let Some(oldest) = items.pop().filter(|item| item.file_id != newcomer)
        {
            match self.remove(&oldest.file_id).await {
                Ok(()) => tracing::info!("the shelf is full, so {} is removed", oldest.path),
                Err(cause) => tracing::warn!("the shelf is full: {cause:#}"),
            }
            bytes -= oldest.size;
        }
    }

    /// Its only timer is for the next file that is due.
    pub(super) async fn enforce_retention(
        self: Arc<Self>,
        mut events: broadcast::Receiver<Arc<Event>>,
    ) {
        loop {
            let cutoff = Timestamp::now() - KEPT_PAST_SESSION;
            if let Err(cause) = self.remove_left_since(cutoff, false).await {
                tracing::warn!("an old shelved file stays: {cause:#}");
            }
            let ends = Vec::from_iter(self.records.lock().values().map(|it| it.session_ended_at));
            let next = ends.into_iter().flatten().filter(|ended| *ended > cutoff).min();
            let due = next.and_then(|ended| ended.checked_add(KEPT_PAST_SESSION).ok());
            tokio::select! {
                () = clock::sleep_until(due.unwrap_or_default()), if due.is_some() => {}
                () = self.added.notified() => {}
                () = change_of_sessions(&mut events) => {}
            }
        }
    }

    /// A session that is resumed has its files for as long again.
    async fn note_ends(&self) {
        let _changing = self.changing.lock().await;
        let mut changed = Vec::new();
        for record in self.records.lock().values_mut() {
            let session = record.item.session_id.as_ref();
            let has_ended = session.is_some_and(|id| !self.sessions.exists(id));
            if has_ended != record.session_ended_at.is_some() {
                record.session_ended_at = has_ended.then(Timestamp::now);
                changed.push(record.clone());
            }
        }
        if changed.is_empty() {
            return;
        }
        let disk = self.disk.clone();
        let save = move || changed.iter().try_for_each(|record| disk.save(record));
        if let Ok(Err(cause)) = spawn_blocking(save).await {
            tracing::warn!("the end of a shelved file's session is not noted: {cause:#}");
        }
    }
}

async fn change_of_sessions(events: &mut broadcast::Receiver<Arc<Event>>) {
    loop {
        match events.recv().await.as_deref() {
            Ok(Event::SessionAdded { .. } | Event::SessionRemoved { .. })
            | Err(RecvError::Lagged(_)) => return,
            Err(RecvError::Closed) => std::future::pending().await,
            Ok(_) => {}
        }
    }
}
