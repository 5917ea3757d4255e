//! The connection to one host's daemon, made again when it drops.

use std::collections::{HashMap, VecDeque};
use std::os::fd::AsFd;

use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::{Incoming, Request};
use rustix::event::{PollFd, PollFlags};

use super::dialer::{Dialer, Outcome};
use crate::host::Host;
use crate::update::{Event, Purpose};

pub struct Link {
    pub dialer: Dialer,
    connection: Option<Connection>,
    /// By `req`.
    awaited: HashMap<String, Purpose>,
    /// What has happened to the link itself, told before any frame.
    news: VecDeque<Event>,
    /// Some of what was sent is still in the buffer.
    unflushed: bool,
    /// Nothing more is sent, but what has arrived is still read: it may say why.
    write_failed: bool,
    /// There may be events that `poll` cannot see.
    pub has_more: bool,
}

impl Link {
    pub fn new(host: Host) -> Self {
        let mut link = Self {
            dialer: Dialer::new(host.connect, host.remote),
            connection: None,
            awaited: HashMap::new(),
            news: VecDeque::new(),
            unflushed: false,
            write_failed: false,
            has_more: false,
        };
        match host.connection {
            Some(connection) => link.take(Ok(connection)),
            None => link.dialer.schedule(),
        }
        link
    }

    fn take(&mut self, outcome: Outcome) {
        self.has_more = true;
        match outcome {
            Ok(connection) if connection.set_nonblocking().is_ok() => {
                let greeting = canopy_protocol::Event::Hello(connection.hello().clone());
                self.news.extend([Event::Pushed(greeting), Event::Connected]);
                self.connection = Some(connection);
            }
            Ok(_) => self.dialer.schedule(),
            Err(absence) => self.news.push_back(Event::Absent(absence)),
        }
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        let Some(connection) = &self.connection else { return self.dialer.poll_fd() };
        let writable = if self.unflushed { PollFlags::OUT } else { PollFlags::empty() };
        Some(PollFd::from_borrowed_fd(connection.as_fd(), PollFlags::IN | writable))
    }

    /// For when `poll_fd` is ready.
    pub fn wake(&mut self) {
        self.has_more = true;
        if let Some(outcome) = self.dialer.finish() {
            self.take(outcome);
        }
    }

    /// A request that is too large is refused, as the daemon would refuse it.
    pub fn send(&mut self, request: Request, purpose: Option<Purpose>) -> Option<Event> {
        let Some(connection) = self.connection.as_mut().filter(|_| !self.write_failed) else {
            return purpose.map(Event::Unanswered);
        };
        let sent = match &purpose {
            Some(purpose) => {
                connection.ask(request).map(|req| drop(self.awaited.insert(req, purpose.clone())))
            }
            None => connection.tell(request),
        };
        match (sent, purpose) {
            (Err(ClientError::Refused(error)), Some(purpose)) => {
                Some(Event::Replied(purpose, Err(error)))
            }
            (Err(ClientError::Refused(error)), None) => {
                Some(Event::Pushed(canopy_protocol::Event::Error(error)))
            }
            (Err(_), purpose) => {
                (self.write_failed, self.has_more) = (true, true);
                purpose.map(Event::Unanswered)
            }
            (Ok(()), _) => {
                self.unflushed = true;
                None
            }
        }
    }

    pub fn flush(&mut self) {
        if let Some(connection) = self.connection.as_mut().filter(|_| self.unflushed) {
            self.unflushed = connection.flush().is_ok_and(|done| !done);
        }
    }

    /// The next event, if one has arrived.
    pub fn receive(&mut self) -> Option<Event> {
        let event = self.news.pop_front().or_else(|| self.read());
        self.has_more = event.is_some();
        event
    }

    fn read(&mut self) -> Option<Event> {
        loop {
            match self.connection.as_mut()?.receive() {
                Ok(Some(Incoming::Event(event))) => return Some(Event::Pushed(event)),
                Ok(Some(Incoming::Reply { req, result })) => {
                    self.dialer.reset();
                    if let Some(purpose) = self.awaited.remove(&req) {
                        // A file comes as many replies.
                        if result.as_ref().is_ok_and(|it| it.get("last") == Some(&false.into())) {
                            self.awaited.insert(req, purpose.clone());
                        }
                        return Some(Event::Replied(purpose, result));
                    }
                }
                Ok(None) if !self.write_failed => return None,
                Ok(None) | Err(_) => {
                    (self.connection, self.unflushed, self.write_failed) = (None, false, false);
                    self.news.extend(self.awaited.drain().map(|(_, it)| Event::Unanswered(it)));
                    self.dialer.schedule();
                    return Some(Event::Disconnected);
                }
            }
        }
    }
}
