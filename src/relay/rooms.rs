//! All the rooms. One exists for as long as somebody is in it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use super::member::{Close, Member, Outgoing, Queued, Role};
use super::refusal::Refusal;
use super::room::Room;

pub struct Rooms {
    rooms: Mutex<HashMap<u64, Room>>,
    most_members: usize,
    /// Each seat holds a receiver.
    seats: watch::Sender<()>,
}

/// A member's end of its room, which it leaves by dropping this.
pub struct Seat {
    rooms: Arc<Rooms>,
    ticket: String,
    queued: mpsc::UnboundedReceiver<Queued>,
    _taken: watch::Receiver<()>,
}

impl Rooms {
    pub fn new(most_members: usize) -> Arc<Self> {
        Arc::new(Self { rooms: Mutex::default(), most_members, seats: watch::Sender::new(()) })
    }

    pub fn enter_as_host(
        self: &Arc<Self>,
        room: u64,
        host_id: &str,
        label: String,
    ) -> Result<Seat, Refusal> {
        let role = Role::Host { label, guests: Default::default() };
        let (member, queued) = Member::new(room, format!("h:{host_id}"), role, None);
        self.enter(room, member, queued)
    }

    pub(super) fn enter(
        self: &Arc<Self>,
        room: u64,
        member: Member,
        queued: mpsc::UnboundedReceiver<Queued>,
    ) -> Result<Seat, Refusal> {
        if self.seats.receiver_count() >= self.most_members {
            return Err(Refusal::RelayFull);
        }
        let ticket = member.ticket.clone();
        self.in_room(room, |room| room.enter(member))?;
        Ok(Seat { rooms: self.clone(), ticket, queued, _taken: self.seats.subscribe() })
    }

    pub(super) fn hear(&self, ticket: &str, frame: &[u8]) -> Result<(), Refusal> {
        self.at_place(ticket, |room, place| room.hear(place, frame, Instant::now()))
    }

    pub(super) fn knows(&self, ticket: &str) -> Result<(), Refusal> {
        self.at_place(ticket, |_, _| ())
    }

    /// Whether any host has this user on its guest list.
    pub(super) fn expects(&self, uid: u64) -> bool {
        let rooms = self.rooms.lock();
        let members = rooms.values().flat_map(|room| &room.members);
        members.filter_map(Member::guest_list).any(|guests| guests.expects(uid))
    }

    pub(super) fn close_where(&self, close: Close, must_go: impl Fn(&Member) -> bool) {
        self.rooms.lock().retain(|_, room| {
            room.close_where(close, |_, member| must_go(member));
            !room.members.is_empty()
        });
    }

    pub(super) async fn emptied(&self) {
        self.seats.closed().await;
    }

    fn at_place(&self, ticket: &str, act: impl FnOnce(&mut Room, usize)) -> Result<(), Refusal> {
        let room = ticket.split_once('-').and_then(|(room, _)| room.parse().ok());
        self.in_room(room.ok_or(Refusal::NoSocket)?, |room| {
            room.place_of(ticket).map(|place| act(room, place)).ok_or(Refusal::NoSocket)
        })
    }

    fn in_room<T>(&self, id: u64, act: impl FnOnce(&mut Room) -> T) -> T {
        let mut rooms = self.rooms.lock();
        let room = rooms.entry(id).or_default();
        let outcome = act(room);
        if room.members.is_empty() {
            rooms.remove(&id);
        }
        outcome
    }
}

impl Seat {
    pub async fn next(&mut self) -> Option<Outgoing> {
        self.queued.recv().await.map(|(outgoing, _)| outgoing)
    }

    pub fn say(&self, frame: &[u8]) {
        // If it has been put out, `next` tells why.
        let _ = self.rooms.hear(&self.ticket, frame);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let _ = self.rooms.at_place(&self.ticket, |room, place| room.remove(place, None));
    }
}
