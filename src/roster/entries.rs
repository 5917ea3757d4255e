//! The roster as it is stored, and which of its entries speaks for a model.

use anyhow::Result;
use canopy_protocol::roster::{Author, Availability, RosterEntry};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

/// The name of the model that a harness uses when it is given none.
pub(super) const DEFAULT_MODEL: &str = "(default)";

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
        self.0.iter().filter(move |entry| entry.until.is_none_or(|until| until > now))
    }

    /// Among a person's entries the narrowest decides. The engine's marks hold besides, unless
    /// that entry is later and says `available`. Of several absences, the longest counts.
    pub(super) fn deciding(
        &self,
        platform: &str,
        model: Option<&str>,
        now: Timestamp,
    ) -> Option<&RosterEntry> {
        let model = model.unwrap_or(DEFAULT_MODEL);
        let (marks, own): (Vec<_>, Vec<_>) = (self.in_force(now).enumerate())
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
}

/// `model` may be a narrower pattern too.
fn covers(pattern: Option<&str>, model: &str) -> bool {
    pattern.is_none_or(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => model.starts_with(prefix),
        None => model == pattern,
    })
}

fn narrowness(pattern: Option<&str>) -> usize {
    pattern.map_or(0, |pattern| if pattern.ends_with('*') { pattern.len() } else { usize::MAX })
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
