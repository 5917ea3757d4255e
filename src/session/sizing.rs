//! Whose room decides a session's size: the last client to type, so that looking never resizes.

use std::sync::{Arc, Weak};

use crate::dispatch::Client;
use crate::terminal::Size;

#[derive(Default)]
pub struct Sizing {
    /// The first one decides.
    viewports: Vec<Viewport>,
}

struct Viewport {
    client: Weak<Client>,
    size: Size,
}

impl Sizing {
    pub fn offer(&mut self, client: &Arc<Client>, size: Size) {
        match self.place_of(client) {
            Some(place) => self.viewports[place].size = size,
            None => self.viewports.push(Viewport { client: Arc::downgrade(client), size }),
        }
    }

    pub fn withdraw(&mut self, client: &Arc<Client>) {
        if let Some(place) = self.place_of(client) {
            self.viewports.remove(place);
        }
    }

    /// Gives `false` for a client that shows no viewport, such as a script.
    pub fn note_typing(&mut self, client: &Arc<Client>) -> bool {
        self.place_of(client).map(|place| self.viewports[..=place].rotate_right(1)).is_some()
    }

    pub fn wanted(&mut self) -> Option<Size> {
        self.viewports.retain(|port| port.client.upgrade().is_some_and(|client| client.is_open()));
        self.viewports.first().map(|viewport| viewport.size)
    }

    fn place_of(&self, client: &Arc<Client>) -> Option<usize> {
        self.viewports.iter().position(|port| port.client.as_ptr() == Arc::as_ptr(client))
    }
}
