//! What needs a person now, as the database has it, with one entry for each cause.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use canopy_protocol::roster::{Author, DEFAULT_MODEL, RosterEntry, covers};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::graph::stuck::{self, Stuck};
use crate::roster::Roster;
use crate::sandbox::discarded_graphs;

/// The oldest are listed, and the others as those are answered.
const MOST_LISTED: usize = 500;

#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    /// The same for as long as this episode lasts.
    pub id: String,
    pub since: Timestamp,
    pub matter: Matter,
    /// Those that are this one seen from another side, and get no item of their own.
    pub folded: Vec<Cause>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Matter {
    Graph(Stuck),
    Parked(Stuck),
    Limit(RosterEntry),
}

pub struct Survey {
    graphs: Vec<Stuck>,
    parked: Vec<Stuck>,
    marks: Vec<RosterEntry>,
}

/// What the database does not say. An entry ends with its cause.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    dismissed: BTreeSet<String>,
    /// A mark has no time, and is written anew by each run that meets it.
    marked_at: BTreeMap<String, Timestamp>,
}

impl Survey {
    pub fn take(db: &Connection) -> Result<Self> {
        let roster = Roster::load(db)?;
        let endless = roster.in_force(Timestamp::now()).filter(|entry| entry.until.is_none());
        let marks = endless.filter(|entry| entry.set_by == Author::Engine).cloned().collect();
        let (mut graphs, mut parked) = (stuck::graphs(db)?, stuck::parked_specs(db)?);
        let given_up = discarded_graphs(db)?;
        for list in [&mut graphs, &mut parked] {
            list.retain(|it| !given_up.contains(&it.graph.id));
        }
        Ok(Self { graphs, parked, marks })
    }
}

impl Memory {
    pub fn dismiss(&mut self, cause: &Cause) {
        self.dismissed.insert(cause.id.clone());
        cause.folded.iter().for_each(|folded| self.dismiss(folded));
    }

    /// Those that get an item, the oldest first.
    pub fn open_causes(&mut self, Survey { graphs, parked, marks }: Survey) -> Vec<Cause> {
        let (earlier, mut all) = (std::mem::take(&mut self.marked_at), Vec::new());
        for mark in marks {
            let key = agent_of(&mark);
            let since = earlier.get(&key).copied().unwrap_or_else(Timestamp::now);
            all.push(Cause::new(&key, since, Matter::Limit(mark)));
            self.marked_at.insert(key, since);
        }
        all.extend(
            graphs
                .into_iter()
                .map(|it| Cause::new(&it.graph.id.clone(), it.since, Matter::Graph(it))),
        );
        let leaders = all.len();
        all.extend(parked.into_iter().map(|it| {
            let key = format!("{} {}", it.graph.id, it.spec.as_ref().map_or("", |spec| &spec.id));
            Cause::new(&key, it.since, Matter::Parked(it))
        }));
        let ids: BTreeSet<_> = all.iter().map(|cause| &cause.id).collect();
        self.dismissed.retain(|id| ids.contains(id));

        let mut open: Vec<Cause> = Vec::new();
        for cause in all.into_iter().filter(|cause| !self.dismissed.contains(&cause.id)) {
            match open.iter_mut().take(leaders).find(|it| it.matter.explains(&cause.matter)) {
                Some(leader) => leader.folded.push(cause),
                None => open.push(cause),
            }
        }
        open.sort_by_key(|cause| cause.since);
        open.truncate(MOST_LISTED);
        open
    }
}

impl Cause {
    fn new(key: &str, since: Timestamp, matter: Matter) -> Self {
        let id = hex::encode(&Sha256::digest(format!("{key} {since}"))[..16]);
        Self { id, since, matter, folded: Vec::new() }
    }

    /// The graphs that wait for this limit.
    pub fn held_graphs(&self) -> impl Iterator<Item = &Stuck> {
        self.folded.iter().filter_map(|folded| match &folded.matter {
            Matter::Graph(held) => Some(held),
            _ => None,
        })
    }
}

impl Matter {
    fn explains(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Limit(mark), Self::Graph(stop)) => waits_for(&stop.why, mark),
            (Self::Graph(stop), Self::Parked(parked)) => {
                stop.graph == parked.graph && stop.spec == parked.spec
            }
            _ => false,
        }
    }
}

/// As `canopy roster list` names it.
pub fn agent_of(RosterEntry { platform, model_pattern, .. }: &RosterEntry) -> String {
    model_pattern.as_ref().map_or(platform.clone(), |pattern| format!("{platform}/{pattern}"))
}

/// Whether a blocker names, among the agents that are away, one under this mark.
fn waits_for(blocker: &str, mark: &RosterEntry) -> bool {
    let Some((_, absences)) = blocker.split_once(crate::graph::NO_AGENT) else { return false };
    absences.split("; ").filter_map(|absence| absence.split_once(": ")).any(|(agent, _)| {
        let (platform, model) = agent.split_once('/').unwrap_or((agent, DEFAULT_MODEL));
        platform == mark.platform && covers(mark.model_pattern.as_deref(), model)
    })
}

#[cfg(test)]
mod tests {
    use canopy_protocol::roster::Availability;

    use super::*;

    #[test]
    fn a_graph_waits_for_a_mark_only_if_one_of_its_absent_agents_is_under_it() {
        let mark = |platform: &str, pattern: Option<&str>| RosterEntry {
            platform: platform.into(),
            model_pattern: pattern.map(Into::into),
            state: Availability::Unavailable,
            reason: None,
            until: None,
            set_by: Author::Engine,
        };
        let blocker = "`work` is blocked: no agent is available. \
                       claude: needs paying: low; opencode/go/big: needs paying: spent";
        assert!(waits_for(blocker, &mark("claude", None)));
        assert!(waits_for(blocker, &mark("opencode", Some("go/*"))));
        assert!(!waits_for(blocker, &mark("opencode", Some("zen/*"))));
        assert!(!waits_for(blocker, &mark("codex", None)));
        assert!(!waits_for("`work` is blocked: claude: which database?", &mark("claude", None)));
    }
}
