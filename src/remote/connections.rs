//! The browsers that are connected or connecting, and whether each may stay.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use canopy_protocol::remote::Trust;
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use webrtc::peer_connection::RTCIceCandidateInit;

use super::ledger::{Book, Paired};

const MOST_CONNECTIONS: usize = 4;
const WAITING_CANDIDATES: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub enum Welcome {
    /// With its grant, if it is a guest's.
    Stay(Option<Trust>),
    Revoked,
    /// It may connect again, to what is left of its grant.
    Narrowed,
    /// It should not connect again by itself.
    Dismissed,
    /// The daemon is going, or it had gone silent and another needed its place.
    Interrupted,
}

pub struct Connection {
    pub device: Paired,
    /// Where its signalling goes.
    pub address: String,
    pub welcome: watch::Sender<Welcome>,
    pub is_open: AtomicBool,
    pub is_silent: AtomicBool,
    candidates: mpsc::Sender<RTCIceCandidateInit>,
}

#[derive(Default)]
pub struct Connections(Mutex<Vec<Arc<Connection>>>);

impl Connections {
    /// Gives it with the candidates that will be trickled to it, or None if there is no room.
    pub fn add(
        &self,
        device: &Paired,
        trust: Option<Trust>,
        address: &str,
    ) -> Option<(Arc<Connection>, mpsc::Receiver<RTCIceCandidateInit>)> {
        let mut all = self.0.lock();
        if all.len() >= MOST_CONNECTIONS {
            let silent = all.iter().position(|it| it.is_silent.load(Relaxed))?;
            all.remove(silent).welcome.send_replace(Welcome::Interrupted);
        }
        let (candidates, trickled) = mpsc::channel(WAITING_CANDIDATES);
        let connection = Arc::new(Connection {
            device: device.clone(),
            address: address.into(),
            welcome: watch::Sender::new(Welcome::Stay(trust)),
            is_open: false.into(),
            is_silent: false.into(),
            candidates,
        });
        all.push(connection.clone());
        Some((connection, trickled))
    }

    pub fn remove(&self, connection: &Arc<Connection>) {
        self.0.lock().retain(|other| !Arc::ptr_eq(other, connection));
    }

    pub fn is_connected(&self, device_id: &str) -> bool {
        let is_there = |it: &Connection| it.is_open.load(Relaxed) && !it.is_silent.load(Relaxed);
        self.0.lock().iter().any(|it| it.device.id == device_id && is_there(it))
    }

    pub fn trickle(&self, address: &str, candidate: RTCIceCandidateInit) {
        if let Some(latest) = self.0.lock().iter().rfind(|it| it.address == address) {
            let _ = latest.candidates.try_send(candidate);
        }
    }

    /// Gives how many it has ended.
    pub fn end(&self, why: Welcome, is_meant: impl Fn(&Paired) -> bool) -> usize {
        let ended: Vec<_> = self.0.lock().extract_if(.., |it| is_meant(&it.device)).collect();
        ended.iter().for_each(|connection| drop(connection.welcome.send_replace(why.clone())));
        ended.len()
    }

    /// Holds each connection to the book as it is now.
    pub fn enforce(&self, book: &Book) {
        self.0.lock().retain(|connection| {
            let before = connection.welcome.borrow().clone();
            let after = welcome(book, &connection.device, &before);
            let stays = matches!(after, Welcome::Stay(_));
            if after != before {
                connection.welcome.send_replace(after);
            }
            stays
        });
    }
}

fn welcome(book: &Book, device: &Paired, before: &Welcome) -> Welcome {
    let Some(now) = book.device(&device.id).filter(|now| now.key == device.key) else {
        return Welcome::Revoked;
    };
    match (before, now.login.as_ref().map(|login| book.grant(login))) {
        (Welcome::Stay(None), None) => Welcome::Stay(None),
        (Welcome::Stay(Some(old)), Some(Some(new)))
            if new.login == old.login && new.includes(old) =>
        {
            Welcome::Stay(Some(new.clone()))
        }
        _ => Welcome::Narrowed,
    }
}
