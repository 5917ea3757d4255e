//! A thread's items in the inbox: their rows, and the answer that reopens a turn.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::inbox::Item;
use canopy_protocol::layout::View;
use canopy_protocol::thread::{ProposeEscalation, RowBody, Tier};
use canopy_protocol::{Event, Operation};
use futures_util::future::BoxFuture;
use rusqlite::{Connection, OptionalExtension};
use tokio::sync::broadcast::error::RecvError;

use super::{Threads, prompts, records};
use crate::dispatch::Scope;
use crate::id;
use crate::inbox::{Asker, Askers, ThreadTurn};

pub struct OfThreads(pub Arc<Threads>);

impl Askers for OfThreads {
    fn identify<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Option<Asker>> {
        Box::pin(async move {
            let Scope::Thread(id) = scope else { return None };
            let thread = self.0.find(id).await.ok()?;
            Some(Asker {
                label: format!("thread {}", id::short(id)),
                view: Some(View::Thread(id.clone())),
                turn: thread
                    .running_turn_id
                    .map(|turn_id| ThreadTurn { thread_id: id.clone(), turn_id }),
            })
        })
    }

    fn tell<'a>(
        &'a self,
        scope: &'a Scope,
        about: &'a Item,
        text: &'a str,
    ) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let Scope::Thread(id) = scope else { return Ok(false) };
            self.0.note_asks().await?;
            let (about, text) = (about.clone(), text.to_owned());
            let is_known = self.0.write(id, move |db, id| reopen(db, id, &about, &text)).await?;
            self.0.drive(id);
            Ok(is_known)
        })
    }
}

/// Gives whether the thread is still there.
fn reopen(db: &Connection, id: &str, about: &Item, text: &str) -> Result<bool> {
    let Some(thread) = records::get(db, id)? else { return Ok(false) };
    // One that was answered at once may never have been noted.
    let turn_id = about.consent.as_ref().map_or(&about.id, |terms| &terms.turn_id);
    let told = db.query_row(
        "INSERT INTO thread_asks VALUES (?, ?, ?, 'told')
         ON CONFLICT DO UPDATE SET state = 'told' WHERE state != 'told' RETURNING turn_id",
        [&about.id, id, turn_id],
        |row| row.get::<_, String>(0),
    );
    // The full session needs no telling that it exists.
    let is_escalation = thread.tier == Tier::B
        && about.consent.iter().any(|it| it.capability_ref == ProposeEscalation::DECLARATION.name);
    if let Some(turn_id) = told.optional()?.filter(|_| !is_escalation) {
        prompts::add(db, id, &turn_id, text, false)?;
    }
    Ok(true)
}

impl Threads {
    pub(super) async fn follow_inbox(self: Arc<Self>) {
        let mut events = self.services.events.subscribe();
        loop {
            if let Err(cause) = self.note_asks().await {
                tracing::warn!("threads' asks cannot be noted: {cause:#}");
            }
            loop {
                match events.recv().await.as_deref() {
                    Ok(Event::InboxItem { item }) if thread_of(item).is_some() => break,
                    Ok(Event::InboxCleared { .. }) | Err(RecvError::Lagged(_)) => break,
                    Ok(_) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        }
    }

    /// Writes a row for each item that has come or gone since it last looked.
    pub(super) async fn note_asks(self: &Arc<Self>) -> Result<()> {
        let _alone = self.noting_asks.lock().await;
        let noted = self.services.store.transact(|tx| {
            let sql = "SELECT request_id, thread_id, turn_id FROM thread_asks WHERE state = 'open'";
            let mut query = tx.prepare_cached(sql)?;
            let noted = query.query_map([], |row| <(String, String, String)>::try_from(row))?;
            Ok(noted.collect::<Result<Vec<_>, _>>()?)
        });
        let (noted, mut items) = (noted.await?, self.inbox.items());
        for (request_id, id, turn_id) in noted {
            if items.extract_if(.., |item| item.id == request_id).count() == 0 {
                self.write(&id, move |db, id| note_resolved(db, id, &turn_id, request_id)).await?;
            }
        }
        for item in items {
            let Some(id) = thread_of(&item).map(String::from) else { continue };
            self.catch_up(&id).await;
            self.write(&id, move |db, id| note_parked(db, id, item)).await?;
        }
        Ok(())
    }

    pub(super) async fn withdraw_asks(&self, id: &str) {
        let own = self.inbox.items().into_iter().filter(|item| thread_of(item) == Some(id));
        for ask in own.filter_map(|item| self.inbox.ask_of(&item.id).ok()) {
            // It fails only if the item has just been answered, or the disk is full.
            let _ = self.inbox.withdraw(&ask, "its thread was deleted").await;
        }
    }
}

fn thread_of(item: &Item) -> Option<&str> {
    if let Some(View::Thread(id)) = &item.view { Some(id) } else { None }
}

fn note_parked(db: &Connection, id: &str, item: Item) -> Result<()> {
    let Some(thread) = records::get(db, id)? else { return Ok(()) };
    let turn_id = item.consent.map(|terms| terms.turn_id).or(thread.running_turn_id);
    // As outside a thread, an ask that has no turn stands for one.
    let turn_id = turn_id.unwrap_or_else(|| item.id.clone());
    let sql = "INSERT OR IGNORE INTO thread_asks VALUES (?, ?, ?, 'open')";
    if db.execute(sql, [&item.id, id, &turn_id])? == 1 {
        let body = RowBody::ConsentParked { request_id: item.id, title: item.title };
        records::append(db, id, Some(&turn_id), body)?;
    }
    Ok(())
}

fn note_resolved(db: &Connection, id: &str, turn_id: &str, request_id: String) -> Result<()> {
    let sql = "UPDATE thread_asks SET state = 'resolved' WHERE request_id = ? AND state = 'open'";
    if db.execute(sql, [&request_id])? == 1 {
        records::append(db, id, Some(turn_id), RowBody::ConsentResolved { request_id })?;
    }
    Ok(())
}
