//! Which daemon a state is of, and how the link to it stands.
//!
//! Each host has a `State`. The one on screen holds the others, so that views can read them.

use canopy_protocol::advisory::{Advisory, Level};
use canopy_protocol::daemon::Hello;
use jiff::Timestamp;
use ratatui::layout::Size;

use super::{Options, Start, State};
use crate::host::{Absence, Host};

/// A host's place in the list that the interface was given.
pub type HostId = usize;

#[derive(Debug, Default)]
pub struct HostState {
    pub id: HostId,
    pub name: String,
    pub remote: bool,
    pub among_others: bool,
    /// Another host is on screen.
    pub hidden: bool,
    pub hello: Hello,
    /// The most urgent first.
    pub advisories: Vec<Advisory>,
    pub outage: Outage,
}

#[derive(Debug, Default)]
pub struct Outage {
    /// What the last attempt to connect found.
    pub absence: Option<Absence>,
    /// The person has asked for the daemon to be started.
    pub starting: bool,
    /// Until then the screen is left as it is, so that a quick restart does not show.
    pub quiet_until: Option<Timestamp>,
    /// Until then what is typed is kept for the daemon's return.
    pub hold_until: Option<Timestamp>,
    pub give_up_at: Option<Timestamp>,
}

/// What decides whether keys wait, go on, or are dropped.
#[derive(Debug, Default)]
pub struct Typing {
    /// When the answer that keys wait for will be late.
    pub late_at: Option<Timestamp>,
    pub is_late: bool,
    /// When keys were last sent to a session, if no screen has come since.
    pub unechoed_at: Option<Timestamp>,
    /// A line has lost its start, so until then its rest is dropped too.
    pub broken_until: Option<Timestamp>,
    pub probe: Probe,
}

/// A dead link looks like a program that does not echo, until the daemon is asked something.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Probe {
    #[default]
    Needless,
    Due(Timestamp),
    /// With when the answer will be late.
    Sent(Timestamp),
    Late,
}

impl Probe {
    pub fn due(self) -> Option<Timestamp> {
        match self {
            Self::Due(at) | Self::Sent(at) => Some(at),
            Self::Needless | Self::Late => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing<'a> {
    Present,
    Connecting,
    Starting,
    Unreachable(&'a str),
    GaveUp(&'a str),
    Stopped,
}

impl<'a> Standing<'a> {
    /// Whether the person may ask for an attempt that starts the daemon if need be.
    pub fn can_be_revived(self) -> bool {
        matches!(self, Self::Stopped | Self::GaveUp(_) | Self::Unreachable(_))
    }

    pub fn cause(self) -> Option<&'a str> {
        match self {
            Self::Unreachable(cause) | Self::GaveUp(cause) => Some(cause),
            _ => None,
        }
    }
}

impl State {
    /// The first is on screen.
    pub fn of_hosts(options: Options, hosts: &[Host], size: Size, now: Timestamp) -> Option<Self> {
        let mut states = hosts.iter().enumerate().map(|(id, host)| {
            let (mut own, remote) = (options.clone(), host.remote);
            if id > 0 {
                (own.start, own.warnings) = (Start::AsLeft, Vec::new());
            }
            if remote {
                own.workdir = host.folder.clone().unwrap_or_default();
                (own.home, own.terminal_leader) = (None, None);
            }
            let mut state = Self::new(own, size, now);
            let (name, among_others, hidden) = (host.name.clone(), hosts.len() > 1, id > 0);
            state.host = HostState { id, name, remote, among_others, hidden, ..state.host };
            state.uploads.local_home = options.home.clone();
            state
        });
        let first = states.next()?;
        Some(Self { others: states.collect(), ..first })
    }

    /// In their given order, whichever is on screen.
    pub fn hosts(&self) -> impl Iterator<Item = &Self> {
        let (before, after) = self.others.split_at(self.host.id.min(self.others.len()));
        before.iter().chain([self]).chain(after)
    }

    pub fn of_host(&self, id: HostId) -> &Self {
        self.others.iter().find(|other| other.host.id == id).unwrap_or(self)
    }

    /// With only this machine's daemon, no host is ever named.
    pub fn host_name(&self) -> Option<&str> {
        (self.host.remote || self.host.among_others).then_some(&self.host.name)
    }

    pub fn standing(&self) -> Standing<'_> {
        let outage = &self.host.outage;
        match &outage.absence {
            _ if self.connected || outage.quiet_until.is_some() => Standing::Present,
            _ if outage.starting => Standing::Starting,
            None => Standing::Connecting,
            Some(Absence::Stopped) => Standing::Stopped,
            Some(Absence::GaveUp(cause)) => Standing::GaveUp(cause),
            Some(Absence::Unreachable(cause)) => Standing::Unreachable(cause),
        }
    }

    /// Whether keys wait, for the focus to move or for the daemon to come back.
    pub fn holds_keys(&self) -> bool {
        self.moves_awaited > 0 || self.host.outage.hold_until.is_some()
    }

    /// The first answers are about to come, and drawing would only delay them.
    pub fn is_blank(&self) -> bool {
        let is_loading = self.connected && !self.loaded && !self.typing.is_late;
        is_loading && self.notice.is_none() && self.others.is_empty()
    }

    /// Of every host, the most urgent first.
    pub fn advisories(&self) -> Vec<(&Self, &Advisory)> {
        let all = self.hosts().flat_map(|it| it.host.advisories.iter().map(move |one| (it, one)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, advisory)| std::cmp::Reverse(urgency(advisory.level)));
        all
    }

    /// What does not work now on this host, one to a line.
    pub fn faults(&self) -> String {
        let faults = self.host.advisories.iter().filter(|it| it.level == Level::Fault);
        faults.map(|fault| format!("{}\n", fault.text)).collect()
    }
}

pub fn urgency(level: Level) -> u8 {
    match level {
        Level::Notice => 0,
        Level::Warning => 1,
        Level::Fault => 2,
    }
}
