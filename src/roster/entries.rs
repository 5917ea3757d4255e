//! The roster as it is stored.

use anyhow::Result;
use canopy_protocol::roster::{Author, Availability, RosterEntry, covers, deciding};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

/// Why an agent cannot be used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Absence {
    pub reason: String,
    /// With none, until a person acts.
    pub until: Option<Timestamp>,
}

/// Every entry, the oldest first. One that has lapsed stays, and counts for nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Roster(Vec<RosterEntry>);

impl Roster {
    pub fn load(db: &Connection) -> Result<Self> {
        db.prepare_cached(
            "SELECT platform, nullif(model_pattern, ''), state, reason, until, set_by
             FROM roster ORDER BY sequence",
        )?
        .query_and_then([], |row| {
            Ok(RosterEntry {
                platform: row.get(0)?,
                model_pattern: row.get(1)?,
                state: row.get::<_, String>(2)?.parse()?,
                reason: row.get(3)?,
                until: row.get(4)?,
                set_by: row.get::<_, String>(5)?.parse()?,
            })
        })?
        .collect::<Result<_>>()
        .map(Self)
    }

    pub fn absence(&self, platform: &str, model: Option<&str>, now: Timestamp) -> Option<Absence> {
        let entry = self.deciding(platform, model, now)?;
        (entry.state == Availability::Unavailable).then(|| Absence {
            reason: entry.reason.clone().unwrap_or_else(|| "marked unavailable".into()),
            until: entry.until,
        })
    }

    pub fn in_force(&self, now: Timestamp) -> impl Iterator<Item = &RosterEntry> {
        self.0.iter().filter(move |entry| entry.is_in_force(now))
    }

    pub(super) fn deciding(
        &self,
        platform: &str,
        model: Option<&str>,
        now: Timestamp,
    ) -> Option<&RosterEntry> {
        deciding(self.in_force(now), platform, model)
    }
}

/// Writes a person's entry. Saying `available` also lifts the marks under it.
pub(super) fn set(db: &Connection, entry: &RosterEntry, now: Timestamp) -> Result<()> {
    let RosterEntry { platform, model_pattern, state, reason, until, set_by } = entry;
    if *state == Availability::Available {
        clear(db, platform, model_pattern.as_deref(), now)?;
    }
    db.execute(
        "REPLACE INTO roster (platform, model_pattern, set_by, state, reason, until)
         VALUES (?, coalesce(?, ''), ?, ?, ?, ?)",
        params![platform, model_pattern, set_by.as_str(), state.as_str(), reason, until],
    )?;
    Ok(())
}

/// Removes a person's entry and the marks under it, and counts those that were in force.
pub(super) fn clear(
    db: &Connection,
    platform: &str,
    pattern: Option<&str>,
    now: Timestamp,
) -> Result<usize> {
    let mut doomed = Roster::load(db)?;
    doomed.0.retain(|entry| {
        let own = entry.model_pattern.as_deref();
        let is_under = entry.set_by == Author::Engine && covers(pattern, own.unwrap_or("*"));
        entry.platform == platform && (own == pattern || is_under)
    });
    for entry in &doomed.0 {
        db.execute(
            "DELETE FROM roster
             WHERE platform = ? AND model_pattern = coalesce(?, '') AND set_by = ?",
            params![platform, entry.model_pattern, entry.set_by.as_str()],
        )?;
    }
    Ok(doomed.in_force(now).count())
}
