//! One host or browser in a room, and what waits to be sent to it.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::guests::{Claim, GuestList};
use super::limits::{QUEUE_BYTES, Window};
use super::server::Kept;
use crate::github::User;

pub struct Member {
    /// `h:<host id>` or `d:<conn>`.
    pub address: String,
    pub role: Role,
    pub user: Option<User>,
    /// Whoever knows it speaks as this member.
    pub ticket: String,
    pub joined: Instant,
    pub sent: Window,
    /// The sign-in that a browser came with.
    pub session: Option<String>,
    pub connection: Option<Kept>,
    queue: mpsc::UnboundedSender<Queued>,
    room_in_queue: Arc<Semaphore>,
}

pub enum Role {
    Host {
        label: String,
        guests: GuestList,
    },
    Device,
    Guest {
        claim: Claim,
        /// The last host known to admit it. While that host is away, the guest may wait.
        vouched_by: String,
    },
}

pub enum Outgoing {
    Frame(String),
    /// Always the last.
    Close(Close),
}

pub type Queued = (Outgoing, Option<OwnedSemaphorePermit>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Close {
    pub code: u16,
    pub reason: &'static str,
}

impl Close {
    pub const GOING_AWAY: Self = Self { code: 1001, reason: "going_away" };
    pub const REPLACED: Self = Self { code: 4000, reason: "replaced" };
    pub const SIGNED_OUT: Self = Self { code: 4001, reason: "signed_out" };
    pub const NOT_INVITED: Self = Self { code: 4003, reason: "not_invited" };
    pub const RATE_LIMITED: Self = Self { code: 4009, reason: "rate_limited" };
}

impl Member {
    pub fn new(
        room: u64,
        address: String,
        role: Role,
        user: Option<User>,
    ) -> (Self, mpsc::UnboundedReceiver<Queued>) {
        let (queue, queued) = mpsc::unbounded_channel();
        let member = Self {
            address,
            role,
            user,
            ticket: format!("{room}-{}", super::secret()),
            joined: Instant::now(),
            sent: Window::default(),
            session: None,
            connection: None,
            queue,
            room_in_queue: Arc::new(Semaphore::new(QUEUE_BYTES)),
        };
        (member, queued)
    }

    /// Its address without the kind.
    pub fn id(&self) -> &str {
        &self.address[2..]
    }

    pub fn guest_list(&self) -> Option<&GuestList> {
        match &self.role {
            Role::Host { guests, .. } => Some(guests),
            _ => None,
        }
    }

    pub fn claim(&self) -> Option<&Claim> {
        match &self.role {
            Role::Guest { claim, .. } => Some(claim),
            _ => None,
        }
    }

    pub fn is_host(&self) -> bool {
        self.guest_list().is_some()
    }

    pub fn is_device(&self) -> bool {
        matches!(self.role, Role::Device)
    }

    pub fn admits(&self, claim: &Claim) -> bool {
        self.guest_list().is_some_and(|guests| guests.admits(claim))
    }

    /// False if too much waits already.
    pub fn push(&self, frame: String) -> bool {
        let permit = self.room_in_queue.clone().try_acquire_many_owned(frame.len() as u32);
        permit.is_ok_and(|permit| self.queue.send((Outgoing::Frame(frame), Some(permit))).is_ok())
    }

    pub fn tell(&self, body: &Value) {
        self.push(from_relay(body));
    }

    pub fn close(self, close: Close) {
        let _ = self.queue.send((Outgoing::Close(close), None));
    }
}

pub fn from_relay(body: &Value) -> String {
    json!({"from": "relay", "body": body}).to_string()
}
