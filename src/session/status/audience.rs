//! The clients that have a person in front of them, and what each can see.

use std::collections::HashMap;
use std::sync::Arc;

use canopy_protocol::Event;
use parking_lot::Mutex;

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
}
