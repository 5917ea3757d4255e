//! Which agents are available, and who holds each mutex.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

words! {
    #[derive(Default)]
    Availability {
        #[default]
        Available = "available",
        Unavailable = "unavailable",
    }
}

words! {
    /// Who made an entry.
    Author {
        Person = "person",
        Engine = "engine",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RosterEntry {
    pub platform: String,
    /// A model, or a prefix that ends in `*`. With none, the whole platform.
    pub model_pattern: Option<String>,
    pub state: Availability,
    pub reason: Option<String>,
    pub until: Option<Timestamp>,
    pub set_by: Author,
}

/// The name of the model that a harness uses when it is given none.
pub const DEFAULT_MODEL: &str = "(default)";

impl RosterEntry {
    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| until > now)
    }
}

/// Among a person's entries the narrowest decides. The engine's marks hold besides, unless
/// that entry is later and says `available`. Of several absences, the longest counts.
/// The entries come oldest first.
pub fn deciding<'a>(
    in_force: impl Iterator<Item = &'a RosterEntry>,
    platform: &str,
    model: Option<&str>,
) -> Option<&'a RosterEntry> {
    let model = model.unwrap_or(DEFAULT_MODEL);
    let (marks, own): (Vec<_>, Vec<_>) = in_force
        .enumerate()
        .filter(|(_, it)| it.platform == platform && covers(it.model_pattern.as_deref(), model))
        .partition(|(_, entry)| entry.set_by == Author::Engine);
    let own = own.into_iter().max_by_key(|(_, it)| narrowness(it.model_pattern.as_deref()));
    let (vouched, barred) = match own {
        Some((_, entry)) if entry.state == Availability::Unavailable => (None, own),
        _ => (own, None),
    };
    let marks = marks.into_iter().filter(|(at, _)| vouched.is_none_or(|(then, _)| *at > then));
    let longest = marks.chain(barred).max_by_key(|(_, it)| it.until.unwrap_or(Timestamp::MAX));
    longest.or(vouched).map(|(_, entry)| entry)
}

/// `model` may be a narrower pattern too.
pub fn covers(pattern: Option<&str>, model: &str) -> bool {
    pattern.is_none_or(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => model.starts_with(prefix),
        None => model == pattern,
    })
}

fn narrowness(pattern: Option<&str>) -> usize {
    pattern.map_or(0, |pattern| if pattern.ends_with('*') { pattern.len() } else { usize::MAX })
}

operation! {
    /// Marks a platform, or some of its models, available or not. Graphs skip what is not.
    "roster_set", Medium, [Owner, Agent],
    SetRoster {
        platform: String,
        /// A model, or a prefix ending in `*`. Default: all.
        model_pattern: Option<String>,
        state: Availability,
        reason: Option<String>,
        /// With `unavailable`: when that ends, as RFC 3339.
        until: Option<String>,
    }
    -> RosterSet, "roster_entry"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RosterSet {
    #[serde(flatten)]
    pub entry: RosterEntry,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

operation! {
    /// Removes a roster entry, and the limits that the engine noted under it.
    "roster_clear", Medium, [Owner, Agent],
    ClearRoster { platform: String, model_pattern: Option<String> }
    -> Cleared, "roster_cleared"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cleared {
    /// How many entries that were in force are gone.
    pub cleared: usize,
}

operation! {
    /// Lists the roster entries in force.
    "roster_list", Read, [Owner, Agent, Device],
    ListRoster {}
    -> RosterEntries, "roster"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RosterEntries {
    pub entries: Vec<RosterEntry>,
}

operation! {
    /// Says whether a graph would use this platform and model now.
    "roster_check", Read, [Owner, Agent, Device],
    CheckRoster { platform: String, model: Option<String> }
    -> RosterAnswer, "roster_answer"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RosterAnswer {
    pub platform: String,
    pub model: Option<String>,
    pub available: bool,
    pub state: Availability,
    /// The pattern of the entry that decided.
    pub model_pattern: Option<String>,
    pub reason: Option<String>,
    pub until: Option<Timestamp>,
}

operation! {
    /// Lists the mutexes that runs hold or wait for.
    "mutex_list", Read, [Owner, Agent, Device],
    ListMutexes {}
    -> Mutexes, "mutexes"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mutexes {
    pub mutexes: Vec<NamedMutex>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedMutex {
    pub name: String,
    /// With none, those who wait lack another mutex or a place under the cap.
    pub holder: Option<Claimant>,
    /// The earliest first.
    pub waiting: Vec<Claimant>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claimant {
    pub run_id: String,
    pub graph: String,
    pub node: String,
    /// When it got the mutex, or began to wait.
    pub since: Timestamp,
}
