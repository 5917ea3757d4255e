//! Threads: conversations with a headless agent that has Canopy's tools, and no shell or files.
//!
//! A message is stored as a *prompt*. One driver for each thread that has any takes them in order,
//! and all that happens is written down as numbered rows.

mod asks;
mod driver;
mod escalation;
mod followers;
mod launch;
mod prompts;
mod records;
mod requests;
mod scribe;
mod wording;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use canopy_protocol::thread::Thread;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{Semaphore, watch};

use crate::dispatch::{Routes, Services};
use crate::inbox::Inbox;
use crate::session::Sessions;
use scribe::Scribe;

pub const SCHEMA: &str = include_str!("schema.sql");

const FOLDER: &str = "threads";
/// Each is a whole agent CLI. The turns of other threads wait.
const TURNS_AT_ONCE: usize = 8;

pub struct Threads {
    pub followers: followers::Followers,
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    inbox: Arc<Inbox>,
    ids: Mutex<HashSet<String>>,
    /// The threads that have a driver, each with whether it has been given more since it looked.
    driven: Mutex<HashMap<String, bool>>,
    /// Of the turns that are under way, by thread.
    scribes: Mutex<HashMap<String, Arc<Scribe>>>,
    room: Semaphore,
    /// Held from a write to its events, so that clients get rows in order.
    writing: tokio::sync::Mutex<()>,
    written: watch::Sender<()>,
    /// Held through an escalation, so that a key sent twice at once makes one session.
    escalating: tokio::sync::Mutex<()>,
    /// Held while the rows are brought in line with the inbox.
    noting_asks: tokio::sync::Mutex<()>,
}

impl Threads {
    pub async fn start(
        services: Arc<Services>,
        sessions: Arc<Sessions>,
        inbox: Arc<Inbox>,
    ) -> Arc<Self> {
        let threads = Arc::new(Self {
            services,
            sessions,
            inbox,
            ids: Mutex::default(),
            followers: Default::default(),
            driven: Mutex::default(),
            scribes: Mutex::default(),
            room: Semaphore::new(TURNS_AT_ONCE),
            writing: Default::default(),
            written: watch::Sender::default(),
            escalating: Default::default(),
            noting_asks: Default::default(),
        });
        threads.inbox.add_askers(Arc::new(asks::OfThreads(threads.clone())));
        // Terminals must work with a damaged database, which has an advisory of its own.
        let recovered = async {
            threads.recover_escalations().await?;
            threads.recover_turns().await
        };
        if let Err(cause) = recovered.await {
            tracing::warn!("threads cannot be recovered: {cause:#}");
        }
        tokio::spawn(threads.clone().follow_inbox());
        threads
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::create);
        routes.add(self, Self::list);
        routes.add(self, Self::get);
        routes.add(self, Self::delete);
        routes.add(self, Self::send);
        routes.add(self, Self::stop);
        routes.add(self, Self::set_project);
        routes.add(self, Self::read_rows);
        routes.add(self, Self::escalate);
        routes.add(self, Self::create_with_session);
        routes.add(self, Self::propose_escalation);
        routes.assess(self, Self::assess_proposal);
    }

    pub fn exists(&self, id: &str) -> bool {
        self.ids.lock().contains(id)
    }

    /// By its id, a prefix of that, or the id of its full session.
    pub async fn find(&self, wanted: &str) -> Result<Thread> {
        let wanted = wanted.to_owned();
        self.services.store.transact(move |tx| records::resolve(tx, &wanted)).await
    }

    /// Runs `work` in a transaction, and tells clients what that did to the thread.
    async fn write<T, W>(self: &Arc<Self>, id: &str, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&Connection, &str) -> Result<T> + Send + 'static,
    {
        let (threads, id) = (self.clone(), id.to_owned());
        // On a task of its own, so that the others are told even if this client leaves.
        let told = tokio::spawn(async move {
            let _in_order = threads.writing.lock().await;
            let stored = threads.services.store.transact(move |tx| {
                let before = records::get(tx, &id)?;
                let value = work(tx, &id)?;
                Ok((value, news(tx, &id, before)?))
            });
            let (value, events) = stored.await?;
            for event in events {
                match &event {
                    Event::ThreadChanged { item } => {
                        threads.ids.lock().insert(item.thread_id.clone())
                    }
                    Event::ThreadRemoved { id } => threads.ids.lock().remove(id),
                    _ => false,
                };
                threads.services.events.publish(event);
            }
            threads.written.send_replace(());
            Ok(value)
        });
        told.await?
    }

    fn folder(&self, id: &str) -> PathBuf {
        self.services.home.join(FOLDER).join(id)
    }
}

fn news(db: &Connection, id: &str, before: Option<Thread>) -> Result<Vec<Event>> {
    let Some(item) = records::get(db, id)? else {
        return Ok(Vec::from_iter(before.map(|_| Event::ThreadRemoved { id: id.into() })));
    };
    let rows = records::rows(db, id, before.as_ref().map_or(0, |it| it.last_seq), u32::MAX)?;
    let rows = rows.into_iter().map(|row| Event::ThreadRow { id: id.into(), row });
    let is_same = before.is_some_and(|before| Thread { last_seq: item.last_seq, ..before } == item);
    Ok((!is_same).then_some(Event::ThreadChanged { item }).into_iter().chain(rows).collect())
}
