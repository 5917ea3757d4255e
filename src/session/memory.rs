//! What the next daemon is told of a running program, through the keeper's memory.

use canopy_protocol::Error;
use canopy_protocol::session::SessionStatus;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::live::State;
use super::prompt::{Receipt, Typing};
use super::status::Recollection;
use crate::config::Config;
use crate::process::Processes;

const MOST_ASKS: usize = 16;

#[derive(Debug, Clone, Copy)]
pub enum Slot {
    Standing,
    Modes,
    /// The screen, while its file cannot be written.
    Screen,
    /// Input that the program had not read when the daemon left.
    Input,
    /// What an agent was asked for in.
    Environment,
}

impl Slot {
    fn key(self, id: &str) -> String {
        format!("session/{id}/{self:?}")
    }

    pub fn put(self, processes: &Processes, id: &str, value: Option<&impl Serialize>) {
        processes.remember(&self.key(id), value.and_then(|it| serde_json::to_string(it).ok()));
    }

    pub fn recall<T: DeserializeOwned>(self, processes: &Processes, id: &str) -> Option<T> {
        serde_json::from_str(&processes.recall(&self.key(id))?).ok()
    }

    pub fn clear(self, processes: &Processes, id: &str) {
        processes.remember(&self.key(id), None);
    }
}

/// Drops what holds for one launch.
pub fn forget(processes: &Processes, id: &str) {
    for slot in [Slot::Standing, Slot::Modes, Slot::Input, Slot::Environment] {
        slot.clear(processes, id);
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    status: SessionStatus,
    detail: Option<String>,
    tracker: Recollection,
    asks: Asks,
}

impl Standing {
    pub fn of(state: &State) -> Self {
        let item = &state.record.item;
        Self {
            status: item.status,
            detail: item.detail.clone(),
            tracker: state.tracker.recollection(),
            asks: state.asks.clone(),
        }
    }

    pub fn restore(self, state: &mut State, config: &Config) {
        let item = &mut state.record.item;
        (item.status, item.detail) = (self.status, self.detail);
        state.asks = self.asks;
        state.tracker.take_on(self.tracker, config);
    }
}

/// How far the last prompts and waits got, by their keys. A client whose daemon went away asks again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Asks(Vec<(String, Progress)>);

#[derive(Clone, Serialize, Deserialize)]
pub enum Progress {
    Typing(Typing),
    Settled(Result<Receipt, Error>),
    /// Text is waited for, from this line on.
    Watching {
        epoch: u32,
        line: u64,
    },
}

impl Asks {
    pub fn get(&self, key: &str) -> Option<Progress> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, progress)| progress.clone())
    }

    pub fn being_typed(&self) -> Option<(String, Typing)> {
        self.0.iter().find_map(|(key, progress)| match progress {
            Progress::Typing(typing) => Some((key.clone(), *typing)),
            _ => None,
        })
    }

    pub fn note(&mut self, key: &str, progress: Progress) {
        self.0.retain(|(known, _)| known != key);
        // Waits go first, since forgetting a prompt could send it twice.
        if self.0.len() == MOST_ASKS {
            let wait = self.0.iter().position(|it| matches!(it.1, Progress::Watching { .. }));
            self.0.remove(wait.unwrap_or(0));
        }
        self.0.push((key.into(), progress));
    }
}
