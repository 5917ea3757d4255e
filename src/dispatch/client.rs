//! A connected client, as capabilities see it: something to push to.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use canopy_protocol::Event;
use canopy_protocol::remote::Trust;
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

use crate::process::Environment;

/// Whoever pushes to a client with this many frames unsent waits, and nobody else does.
const OUTBOX_FRAMES: usize = 16;

pub struct Client {
    pub id: u64,
    outbox: mpsc::Sender<String>,
    /// Set by a door that has enough under way for a key's echo to wait behind it.
    pub congested: watch::Sender<bool>,
    /// Set by the door of a paired browser.
    pub peer: Mutex<Option<Peer>>,
    active_at: Mutex<Instant>,
    environment: Mutex<Option<Environment>>,
    subscriptions: Mutex<HashMap<String, AbortHandle>>,
    on_close: Mutex<HashMap<String, Box<dyn FnOnce() + Send>>>,
}

#[derive(Clone)]
pub struct Peer {
    pub device_id: String,
    /// A guest's.
    pub trust: Option<Trust>,
}

impl Client {
    /// Gives the client, and the frames that its door must send.
    pub fn new() -> (Arc<Self>, mpsc::Receiver<String>) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (outbox, frames) = mpsc::channel(OUTBOX_FRAMES);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let client = Self {
            id,
            outbox,
            congested: watch::Sender::new(false),
            peer: None.into(),
            active_at: Instant::now().into(),
            environment: None.into(),
            subscriptions: Mutex::default(),
            on_close: Mutex::default(),
        };
        (Arc::new(client), frames)
    }

    fn is_open(&self) -> bool {
        !self.outbox.is_closed()
    }

    /// Its person has typed, or turned to something.
    pub fn note_activity(&self) {
        *self.active_at.lock() = Instant::now();
    }

    pub fn active_at(&self) -> Instant {
        *self.active_at.lock()
    }

    pub fn environment(&self) -> Option<Environment> {
        self.environment.lock().clone()
    }

    pub fn set_environment(&self, environment: Environment) {
        *self.environment.lock() = Some(environment);
    }

    pub async fn push(&self, event: &Event) {
        match serde_json::to_string(event) {
            Ok(frame) => self.send(frame).await,
            Err(cause) => tracing::error!("an event cannot be encoded: {cause}"),
        }
    }

    pub async fn send(&self, frame: String) {
        // Nothing is owed to a client that has gone.
        let _ = self.outbox.send(frame).await;
    }

    /// For a part of a file, which leaves only when it would hold up nothing else.
    pub async fn send_bulk(&self, frame: String) {
        self.has_room().await;
        self.send(frame).await;
    }

    pub fn is_guest(&self) -> bool {
        self.peer.lock().as_ref().is_some_and(|peer| peer.trust.is_some())
    }

    /// Runs `stream` until it ends, its key is used again or unsubscribed, or the client goes.
    pub fn subscribe(
        &self,
        key: impl Into<String>,
        stream: impl Future<Output = ()> + Send + 'static,
    ) {
        if !self.is_open() {
            return;
        }
        let mut subscriptions = self.subscriptions.lock();
        subscriptions.retain(|_, task| !task.is_finished());
        if let Some(old) = subscriptions.insert(key.into(), tokio::spawn(stream).abort_handle()) {
            old.abort();
        }
    }

    /// It is attached to a session, or follows something else.
    pub fn is_watching(&self) -> bool {
        !self.subscriptions.lock().is_empty()
    }

    pub fn unsubscribe(&self, key: &str) {
        if let Some(task) = self.subscriptions.lock().remove(key) {
            task.abort();
        }
    }

    /// Runs `undo` when the client goes, in place of whatever had that key.
    pub fn on_close(&self, key: String, undo: impl FnOnce() + Send + 'static) {
        self.on_close.lock().insert(key, Box::new(undo));
    }

    /// Waits until the door has taken every frame, so that the next is not stale when it leaves.
    pub async fn caught_up(&self) {
        let _ = self.outbox.reserve_many(OUTBOX_FRAMES).await;
    }

    /// Also waits until the network has carried most of them.
    pub async fn has_room(&self) {
        self.caught_up().await;
        let _ = self.congested.subscribe().wait_for(|congested| !congested).await;
    }

    /// For the door, once it has dropped the frames' receiver.
    pub fn close(&self) {
        self.congested.send_replace(false);
        self.subscriptions.lock().drain().for_each(|(_, task)| task.abort());
        let undos = std::mem::take(&mut *self.on_close.lock());
        undos.into_values().for_each(|undo| undo());
    }
}
