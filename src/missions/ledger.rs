//! How far each mission has come. It is kept apart from the database, which can be restored.

use std::collections::{BTreeMap, BTreeSet};

use canopy_protocol::mission::Mission;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::catalogue::{CATALOGUE, Entry};

/// By id. Those of a newer Canopy stay in it, and are not listed.
#[derive(Default, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<String, Standing>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    /// What has been counted, and not how many, so that nothing counts twice.
    Counted(BTreeSet<String>),
    UnlockedAt(Timestamp),
}

impl Ledger {
    pub fn list(&self) -> Vec<Mission> {
        CATALOGUE.iter().map(|entry| self.describe(entry)).collect()
    }

    pub fn is_unlocked(&self, id: &str) -> bool {
        matches!(self.0.get(id), Some(Standing::UnlockedAt(_)))
    }

    /// Gives the mission if `thing` has brought it further.
    pub fn count(&mut self, id: &str, thing: &str, now: Timestamp) -> Option<Mission> {
        let standing = self.0.entry(id.into()).or_insert(Standing::Counted(BTreeSet::new()));
        let Standing::Counted(things) = standing else { return None };
        let entry = CATALOGUE.iter().find(|entry| entry.id == id)?;
        let is_new = things.insert(thing.into());
        if is_new && things.len() >= entry.goal {
            *standing = Standing::UnlockedAt(now);
        }
        is_new.then(|| self.describe(entry))
    }

    fn describe(&self, entry: &Entry) -> Mission {
        let (progress, unlocked_at) = match self.0.get(&entry.id) {
            None => (0, None),
            Some(Standing::Counted(things)) => (things.len().min(entry.goal - 1), None),
            Some(Standing::UnlockedAt(at)) => (entry.goal, Some(*at)),
        };
        Mission {
            id: entry.id.clone(),
            title: entry.title.clone(),
            icon: entry.icon.clone(),
            category: entry.category.clone(),
            challenge: entry.challenge.clone(),
            how: entry.how.clone(),
            progress,
            goal: entry.goal,
            unlocked_at,
        }
    }
}
