//! Connections to a server for a TUI that is open, so nothing here asks or prints.

use std::time::{Duration, Instant};

use canopy_protocol::client::Connection;
use canopy_ui::{Absence, Reach};

use super::messages::{Answer, Job, Order, Told};
use super::near::as_typed_here;
use crate::cli::person::Terminal;
use crate::ssh::{Channel, Prompts, Server};

/// Servers ban an address after a few refused logins in ten minutes.
const REST_AFTER_REFUSAL: Duration = Duration::from_mins(10);
/// Longer than a login shell's profile and a daemon's start may take together.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Redial {
    server: Server,
    /// When and why the server last failed in a way that only a person can mend.
    refusal: Option<(Instant, String)>,
}

impl Redial {
    pub fn new(server: Server) -> Self {
        Self { server, refusal: None }
    }

    pub fn connect(&mut self, reach: Reach) -> Result<Connection, Absence> {
        let is_asked_for = reach == Reach::OrStart;
        self.refusal.take_if(|(at, _)| is_asked_for || at.elapsed() > REST_AFTER_REFUSAL);
        if let Some((_, reason)) = &self.refusal {
            return Err(Absence::Unreachable(reason.clone()));
        }
        match Channel::open(&self.server, Prompts::Never) {
            Ok(channel) => self.join_daemon(channel, is_asked_for),
            Err(failure) => {
                self.refusal =
                    failure.needs_a_person.then(|| (Instant::now(), failure.reason.clone()));
                Err(Absence::Unreachable(failure.reason))
            }
        }
    }

    pub(super) fn join_daemon(
        &self,
        mut channel: Channel,
        may_start: bool,
    ) -> Result<Connection, Absence> {
        let dropped = || Absence::Unreachable("the connection dropped".into());
        let order = Order::new(Job::Connect { may_start }, Terminal::default(), &self.server);
        channel.set_patience(Some(PATIENCE)).and(channel.send(&order)).map_err(|_| dropped())?;
        loop {
            match channel.receive().map_err(|_| dropped())? {
                Told::Tui { .. } => {
                    channel.send(&Answer::Ready).map_err(|_| dropped())?;
                    return channel.into_connection().map_err(|_| dropped());
                }
                Told::NoDaemon => return Err(Absence::Stopped),
                Told::KeeperGaveUp(why) => {
                    return Err(Absence::GaveUp(as_typed_here(&why, &self.server)));
                }
                Told::Note(note) if note.starts_with("canopy: ") => {
                    let reason = note.trim_start_matches("canopy: ");
                    return Err(Absence::Unreachable(as_typed_here(reason, &self.server)));
                }
                _ => {}
            }
        }
    }
}
