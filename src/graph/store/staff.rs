//! Who can work for a graph at one moment, read for one step of its machine.

use std::collections::BTreeMap;

use anyhow::Result;
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::Member;
use jiff::Timestamp;
use rusqlite::Connection;

use crate::config::Settings;
use crate::graph::machine::Staff;
use crate::harness::Harnesses;
use crate::roster::{Absence, Roster, crews};

#[derive(Default)]
pub struct StoredStaff {
    crews: Vec<Crew>,
    roster: Roster,
    platforms: BTreeMap<String, Member>,
    turns: BTreeMap<String, u32>,
    now: Timestamp,
}

impl StoredStaff {
    pub fn load(
        db: &Connection,
        settings: &Settings,
        graph_id: &str,
        now: Timestamp,
    ) -> Result<Self> {
        let harnesses = Harnesses::load(&settings.clis)?;
        let platforms = harnesses.iter().map(|profile| {
            let values = Member {
                infra_retry_limit: profile.infra_retry_limit,
                infra_backoff_seconds: profile.infra_backoff_seconds,
                infra_crash_max_seconds: profile.infra_crash_max_seconds,
                ..Member::default()
            };
            (profile.name.clone(), values)
        });
        let turns = db
            .prepare_cached("SELECT ensemble, taken FROM turns WHERE graph_id = ?")?
            .query_map([graph_id], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let (crews, roster) = (crews::all(db)?, Roster::load(db)?);
        Ok(Self { crews, roster, platforms: platforms.collect(), turns, now })
    }
}

impl Staff for StoredStaff {
    fn crew(&self, name: &str) -> Option<&[Member]> {
        self.crews.iter().find(|crew| crew.name == name).map(|crew| &crew.members[..])
    }

    fn absence(&self, worker: &Member) -> Option<Absence> {
        self.roster.absence(worker.platform.as_deref()?, worker.model.as_deref(), self.now)
    }

    fn platform(&self, name: &str) -> Option<&Member> {
        self.platforms.get(name)
    }

    fn turn(&self, ensemble: &str) -> usize {
        self.turns.get(ensemble).map_or(0, |taken| *taken as usize)
    }
}

pub fn take_turn(db: &Connection, graph_id: &str, ensemble: &str) -> Result<()> {
    let add = "INSERT INTO turns VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET taken = taken + 1";
    db.prepare_cached(add)?.execute([graph_id, ensemble])?;
    Ok(())
}
