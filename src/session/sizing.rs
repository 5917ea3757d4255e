//! Whose room decides a session's size: the last client to type, so that looking never resizes.

use crate::terminal::Size;

/// Clients are named by their ids.
#[derive(Default)]
pub struct Sizing {
    /// The first one decides.
    viewports: Vec<(u64, Size)>,
    /// A size that a client has set outright, which wins for as long as it is held.
    held: Option<(u64, Size)>,
}

impl Sizing {
    pub fn offer(&mut self, client: u64, size: Size) {
        match self.place_of(client) {
            Some(place) => self.viewports[place].1 = size,
            None => self.viewports.push((client, size)),
        }
    }

    pub fn withdraw(&mut self, client: u64) {
        self.viewports.retain(|(viewer, _)| *viewer != client);
    }

    pub fn hold(&mut self, client: u64, size: Size) {
        self.held = Some((client, size));
    }

    /// Gives `true` if this client held the size.
    pub fn release(&mut self, client: u64) -> bool {
        self.held.take_if(|(holder, _)| *holder == client).is_some()
    }

    pub fn note_typing(&mut self, client: u64) {
        if let Some(place) = self.place_of(client) {
            self.viewports[..=place].rotate_right(1);
        }
    }

    pub fn wanted(&self) -> Option<Size> {
        self.held.as_ref().or(self.viewports.first()).map(|(_, size)| *size)
    }

    fn place_of(&self, client: u64) -> Option<usize> {
        self.viewports.iter().position(|(viewer, _)| *viewer == client)
    }
}
