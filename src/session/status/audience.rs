//! The clients that have a person in front of them, and what each can see.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use canopy_protocol::Event;
use canopy_protocol::inbox::{Item, ItemKind};
use canopy_protocol::layout::View;
use parking_lot::Mutex;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::dispatch::Client;

/// A client joins by saying what it watches, which no agent may do and no command does.
#[derive(Default)]
pub struct Audience(Mutex<HashMap<u64, Person>>);

struct Person {
    client: Arc<Client>,
    watched: Vec<String>,
}

impl Audience {
    pub fn watch(&self, client: &Arc<Client>, watched: Vec<String>) {
        if !watched.is_empty() {
            client.note_activity();
        }
        self.0.lock().insert(client.id, Person { client: client.clone(), watched });
    }

    pub fn leave(&self, client: u64) {
        self.0.lock().remove(&client);
    }

    pub fn sees(&self, session: &str) -> bool {
        self.0.lock().values().any(|person| person.watched.iter().any(|id| id == session))
    }

    /// Tells only the person who was active last.
    pub fn tell(&self, event: Event) {
        let people = self.0.lock();
        let last = people.values().map(|person| &person.client).max_by_key(|it| it.active_at());
        if let Some(client) = last.cloned() {
            tokio::spawn(async move { client.push(&event).await });
        }
    }

    /// Tells of each item of the inbox once, when it is new.
    pub async fn follow_inbox(&self, mut events: Receiver<Arc<Event>>) {
        let mut known = HashSet::new();
        loop {
            match events.recv().await.as_deref() {
                Ok(Event::InboxItem { item }) => {
                    if known.insert(item.id.clone()) && !shows_in_status(item) {
                        self.tell(Event::InboxAttention { item: item.clone() });
                    }
                }
                Ok(Event::InboxCleared { id }) => drop(known.remove(id)),
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    }
}

/// A session that is blocked or limited calls for its person itself.
fn shows_in_status(item: &Item) -> bool {
    matches!(item.view, Some(View::Terminal(_)))
        && matches!(item.kind, ItemKind::Pane | ItemKind::Permission | ItemKind::Limit)
}
