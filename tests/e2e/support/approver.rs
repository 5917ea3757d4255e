//! A person who allows whatever the gate asks, through the real inbox.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use canopy_protocol::client::Connection;
use canopy_protocol::inbox::{AnswerItem, Item, ListInbox};

use super::World;

/// It stops when it is dropped.
pub struct Approver {
    stop: Sender<()>,
    thread: JoinHandle<Vec<Item>>,
}

impl Approver {
    /// The daemon may start later, and may restart.
    pub fn start(world: &World) -> Self {
        let (home, (stop, stopped)) = (world.path(".canopy"), mpsc::channel());
        let thread = std::thread::spawn(move || {
            let mut allowed = Vec::new();
            let mut look = || {
                let token = std::fs::read_to_string(home.join("daemon.token")).ok()?;
                let mut daemon = Connection::open(&home.join("daemon.sock"), token.trim()).ok()?;
                let items = daemon.call(&ListInbox {}).ok()?.items;
                for item in items.into_iter().filter(|item| item.consent.is_some()) {
                    let answer =
                        AnswerItem { id: item.id.clone(), answer: "allow".into(), note: None };
                    daemon.call(&answer).ok()?;
                    allowed.push(item);
                }
                Some(())
            };
            while stopped.recv_timeout(Duration::from_millis(25)) == Err(RecvTimeoutError::Timeout)
            {
                look();
            }
            allowed
        });
        Self { stop, thread }
    }

    /// The operation of each ask that it has allowed, in order.
    pub fn finish(self) -> Vec<String> {
        drop(self.stop);
        let items = self.thread.join().unwrap().into_iter();
        items.filter_map(|item| Some(item.consent?.capability_ref)).collect()
    }
}
