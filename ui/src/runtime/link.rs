//! The connection to the daemon, made again when it drops.

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::{Incoming, Request};
use rustix::event::{PollFd, PollFlags};

use super::Failure;
use crate::host::{Connect, Reach};
use crate::update::{Event, Purpose};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
/// The pauses double, so all attempts together take about twice this.
const LAST_PAUSE: Duration = Duration::from_secs(6);

pub struct Link {
    connect: Connect,
    connection: Option<Connection>,
    /// By `req`.
    awaited: HashMap<String, Purpose>,
    /// Some of what was sent is still in the buffer.
    unflushed: bool,
    /// Nothing more is sent, but what has arrived is still read: it may say why.
    write_failed: bool,
    pause: Duration,
    retry_at: Instant,
}

impl Link {
    pub fn new(connection: Connection, connect: Connect) -> Result<Self, Failure> {
        connection.set_nonblocking()?;
        Ok(Self {
            connect,
            connection: Some(connection),
            awaited: HashMap::new(),
            unflushed: false,
            write_failed: false,
            pause: FIRST_PAUSE,
            retry_at: Instant::now(),
        })
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        let writable = if self.unflushed { PollFlags::OUT } else { PollFlags::empty() };
        Some(PollFd::from_borrowed_fd(self.connection.as_ref()?.as_fd(), PollFlags::IN | writable))
    }

    /// A request that cannot be sent is refused, as the daemon would refuse it.
    pub fn send(&mut self, request: Request, purpose: Option<Purpose>) -> Option<Event> {
        let connection = self.connection.as_mut().filter(|_| !self.write_failed)?;
        let sent = match &purpose {
            Some(purpose) => {
                connection.ask(request).map(|req| drop(self.awaited.insert(req, purpose.clone())))
            }
            None => connection.tell(request),
        };
        match (sent, purpose) {
            (Err(ClientError::Refused(error)), Some(purpose)) => {
                return Some(Event::Replied(purpose, Err(error)));
            }
            (Err(ClientError::Refused(error)), None) => {
                return Some(Event::Pushed(canopy_protocol::Event::Error(error)));
            }
            (Err(_), _) => self.write_failed = true,
            (Ok(()), _) => self.unflushed = true,
        }
        None
    }

    pub fn flush(&mut self) {
        if let Some(connection) = self.connection.as_mut().filter(|_| self.unflushed) {
            self.unflushed = connection.flush().is_ok_and(|done| !done);
        }
    }

    /// The next event, if one has arrived.
    pub fn receive(&mut self) -> Result<Option<Event>, Failure> {
        while let Some(connection) = &mut self.connection {
            match connection.receive() {
                Ok(Some(Incoming::Event(event))) => return Ok(Some(Event::Pushed(event))),
                Ok(Some(Incoming::Reply { req, result })) => {
                    self.pause = FIRST_PAUSE;
                    if let Some(purpose) = self.awaited.remove(&req) {
                        return Ok(Some(Event::Replied(purpose, result)));
                    }
                }
                Ok(None) if !self.write_failed => break,
                Ok(None) | Err(ClientError::Unreachable) => {
                    (self.connection, self.unflushed, self.write_failed) = (None, false, false);
                    self.awaited.clear();
                    self.retry_at = Instant::now() + self.pause;
                    return Ok(Some(Event::Disconnected));
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    pub fn retry_at(&self) -> Option<Instant> {
        self.connection.is_none().then_some(self.retry_at)
    }

    /// Tries to connect if that is due, and tells whether it did connect.
    pub fn retry(&mut self) -> Result<bool, Failure> {
        if self.retry_at().is_none_or(|due| due > Instant::now()) {
            return Ok(false);
        }
        if self.pause > LAST_PAUSE {
            return Err(Failure::DaemonGone);
        }
        self.connection = (self.connect)(Reach::IfRunning)
            .ok()
            .filter(|connection| connection.set_nonblocking().is_ok());
        self.pause *= 2;
        self.retry_at = Instant::now() + self.pause;
        Ok(self.connection.is_some())
    }
}
