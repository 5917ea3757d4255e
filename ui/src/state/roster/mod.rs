//! What this client holds of the roster and the crews, and the rows that they make.

pub mod forms;

use std::collections::BTreeSet;

use canopy_protocol::crew::CrewDetail;
use canopy_protocol::roster::{self, Availability, RosterEntry};

use super::State;
use super::availability::unless;
use super::refresh::Refresh;
use crate::action::roster::RosterAction;
pub use forms::Intent;

#[derive(Debug, Default)]
pub struct RosterView {
    pub entries: Vec<RosterEntry>,
    pub crews: Option<Vec<CrewDetail>>,
    pub refresh: Refresh,
    /// Rows come and go, so the place is only for when the selected one has gone.
    pub selected: Option<Row>,
    pub place: usize,
}

/// A platform, or some of its models.
#[derive(Debug, Clone, PartialEq)]
pub struct Agent {
    pub platform: String,
    pub models: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    Agent(Agent),
    Crew(String),
    Member {
        crew: String,
        at: usize,
    },
    /// A graph that is bound to the crew.
    User {
        crew: String,
        graph: String,
    },
}

/// What a click can hit.
pub type Spot = Row;

impl Agent {
    pub fn label(&self) -> String {
        let platform = &self.platform;
        self.models.as_ref().map_or(platform.clone(), |models| format!("{platform}/{models}"))
    }

    pub fn is_named_by(&self, entry: &RosterEntry) -> bool {
        (&self.platform, &self.models) == (&entry.platform, &entry.model_pattern)
    }
}

impl Row {
    pub fn crew(&self) -> Option<&str> {
        match self {
            Self::Agent(_) => None,
            Self::Crew(crew) | Self::Member { crew, .. } | Self::User { crew, .. } => Some(crew),
        }
    }
}

impl State {
    pub fn crews(&self) -> &[CrewDetail] {
        self.roster_view.crews.as_deref().unwrap_or_default()
    }

    pub fn crew(&self, name: &str) -> Option<&CrewDetail> {
        self.crews().iter().find(|crew| crew.id == name)
    }

    pub fn roster_entries(&self) -> impl Iterator<Item = &RosterEntry> {
        self.roster_view.entries.iter().filter(|entry| entry.is_in_force(self.now))
    }

    /// The entry that keeps the agent out.
    pub fn absence(&self, Agent { platform, models }: &Agent) -> Option<&RosterEntry> {
        let entry = roster::deciding(self.roster_entries(), platform, models.as_deref());
        entry.filter(|entry| entry.state == Availability::Unavailable)
    }

    /// The agents that are installed, marked or in a crew, and then the crews.
    pub fn roster_rows(&self) -> Vec<Row> {
        let mut agents = BTreeSet::new();
        for entry in self.catalog.iter().flat_map(|catalog| &catalog.clis) {
            agents.insert((&entry.cli, None));
            agents.extend(entry.models.iter().map(|model| (&entry.cli, Some(model))));
        }
        let marked = self.roster_entries().map(|it| (&it.platform, it.model_pattern.as_ref()));
        let members = self.crews().iter().flat_map(|detail| &detail.crew.members);
        let members = members.filter_map(|it| Some((it.platform.as_ref()?, it.model.as_ref())));
        for (platform, models) in marked.chain(members) {
            agents.extend([(platform, None), (platform, models)]);
        }
        let agent = |(platform, models): (&String, Option<&String>)| {
            Row::Agent(Agent { platform: platform.clone(), models: models.cloned() })
        };
        let mut rows: Vec<_> = agents.into_iter().map(agent).collect();
        for CrewDetail { id, crew, bindings, .. } in self.crews() {
            rows.push(Row::Crew(id.clone()));
            rows.extend((0..crew.members.len()).map(|at| Row::Member { crew: id.clone(), at }));
            let graphs: BTreeSet<_> = bindings.iter().map(|it| (&it.graph, &it.graph_id)).collect();
            rows.extend(
                graphs
                    .into_iter()
                    .map(|(_, graph)| Row::User { crew: id.clone(), graph: graph.clone() }),
            );
        }
        rows
    }

    pub fn roster_cursor(&self, rows: &[Row]) -> usize {
        let RosterView { selected, place, .. } = &self.roster_view;
        let found = rows.iter().position(|row| Some(row) == selected.as_ref());
        found.unwrap_or(*place).min(rows.len().saturating_sub(1))
    }

    pub fn roster_selection(&self) -> Option<Row> {
        let rows = self.roster_rows();
        rows.get(self.roster_cursor(&rows)).cloned()
    }

    pub fn agent_in(&self, row: &Row) -> Option<Agent> {
        match row {
            Row::Agent(agent) => Some(agent.clone()),
            Row::Member { crew, at } => {
                let member = self.crew(crew)?.crew.members.get(*at)?;
                Some(Agent { platform: member.platform.clone()?, models: member.model.clone() })
            }
            Row::Crew(_) | Row::User { .. } => None,
        }
    }

    pub(super) fn roster_refusal(&self, action: RosterAction) -> Option<&'static str> {
        use RosterAction::*;
        let row = self.roster_selection();
        let agent = row.as_ref().and_then(|row| self.agent_in(row));
        let is_out = agent.as_ref().is_some_and(|agent| self.absence(agent).is_some());
        let size = |crew| self.crew(crew).map_or(0, |detail| detail.crew.members.len());
        match (action, &row) {
            (NewCrew, _) | (Read, Some(Row::User { .. })) => None,
            (MarkOut, _) => unless(agent.is_some(), "Select an agent first."),
            (MarkIn | Read, _) => unless(is_out, "Select an agent that is out."),
            (AddMember | Edit, _) => {
                unless(row.as_ref().and_then(Row::crew).is_some(), "Select a crew first.")
            }
            (MoveUp, Some(Row::Member { at, .. })) => unless(*at > 0, "It is the first already."),
            (MoveDown, Some(Row::Member { crew, at })) => {
                unless(at + 1 < size(crew), "It is the last already.")
            }
            (MoveUp | MoveDown, _) => Some("Select a member of a crew first."),
            (Delete, Some(Row::Agent(agent))) => unless(
                self.roster_entries().any(|entry| agent.is_named_by(entry)),
                "This agent has no mark of its own.",
            ),
            (Delete, Some(Row::Member { crew, .. })) => {
                unless(size(crew) > 1, "A crew needs a member; delete the crew instead.")
            }
            (Delete, Some(Row::Crew(crew))) => unless(
                self.crew(crew).is_some_and(|crew| crew.bindings.is_empty()),
                "Graphs use this crew; give their nodes other agents first.",
            ),
            (Delete, _) => Some("Select a crew, a member or a mark first."),
        }
    }
}
