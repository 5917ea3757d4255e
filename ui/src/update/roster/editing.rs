//! What the roster's keys and forms ask of the daemon.

use canopy_protocol::crew::{CreateCrew, CrewDetail, DeleteCrew, UpdateCrew};
use canopy_protocol::graph::Member;
use canopy_protocol::roster::{self, Availability, ClearRoster, SetRoster};

use super::Asked;
use crate::state::form::Answers;
use crate::state::roster::{Agent, Intent, forms};
use crate::update::{Purpose, Step};
use crate::when;

impl Step<'_> {
    /// A model that a wider mark keeps out needs a mark of its own to come back.
    pub(super) fn mark_in(&mut self, agent: Agent) {
        let wider = self.state.roster_entries().filter(|entry| !agent.is_named_by(entry));
        let wider = roster::deciding(wider, &agent.platform, agent.models.as_deref());
        let needs_own = wider.is_some_and(|entry| entry.state == Availability::Unavailable);
        if !needs_own || agent.models.is_none() {
            return self.clear_mark(agent);
        }
        let Agent { platform, models: model_pattern } = agent;
        let request = SetRoster {
            platform,
            model_pattern,
            state: Availability::Available,
            ..SetRoster::default()
        };
        self.ask(&request, Purpose::Roster(Asked::Marked));
    }

    pub(super) fn clear_mark(&mut self, agent: Agent) {
        let said = Purpose::Announce(format!("{} has no mark now.", agent.label()));
        self.ask(&ClearRoster { platform: agent.platform, model_pattern: agent.models }, said);
    }

    pub(super) fn swap_members(&mut self, detail: CrewDetail, from: usize, to: usize) {
        let mut members = detail.crew.members;
        members.swap(from, to);
        self.save_members(detail.id, members, to);
    }

    fn save_members(&mut self, name: String, members: Vec<Member>, select: usize) {
        let request = UpdateCrew { name, members: Some(members), ..UpdateCrew::default() };
        self.ask(&request, Purpose::Roster(Asked::Saved(Some(select))));
    }

    /// The crew's members now, provided that `old` is still in its place.
    fn members_of(
        &self,
        crew: &str,
        old: Option<&(usize, Box<Member>)>,
    ) -> Result<Vec<Member>, String> {
        let members = self.state.crew(crew).map(|detail| detail.crew.members.clone());
        let holds = |members: &Vec<_>| old.is_none_or(|(at, old)| members.get(*at) == Some(&**old));
        members
            .filter(holds)
            .ok_or(format!("Someone has changed {crew} meanwhile; look at it again."))
    }

    pub(in crate::update) fn carry_out_in_roster(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let saved = Purpose::Roster(Asked::Saved(None));
        match intent {
            Intent::MarkOut { platform } => {
                let until = when::parse(answers.text("Until"), self.state.now, &self.state.zone)?;
                let request = SetRoster {
                    platform,
                    model_pattern: answers.given("Models"),
                    state: Availability::Unavailable,
                    reason: answers.given("Reason"),
                    until: until.map(|until| until.to_string()),
                };
                self.ask(&request, Purpose::Roster(Asked::Marked));
            }
            Intent::Crew(None) => {
                let request = CreateCrew {
                    name: answers.text("Name").into(),
                    description: answers.given("Description"),
                    members: Some(forms::members(answers.text("Members"), Vec::new())?),
                    ..CreateCrew::default()
                };
                self.ask(&request, saved);
            }
            Intent::Crew(Some(name)) => {
                let old = self.members_of(&name, None)?;
                let members = answers.changed("Members").map(|typed| forms::members(&typed, old));
                let request = UpdateCrew {
                    name,
                    rename: answers.changed("Name"),
                    description: answers.changed("Description"),
                    members: members.transpose()?,
                    ..UpdateCrew::default()
                };
                self.ask(&request, saved);
            }
            Intent::Member { crew, old } => {
                let mut members = self.members_of(&crew, old.as_ref())?;
                let at = old.map_or(members.len(), |(at, _)| at);
                members.resize(members.len().max(at + 1), Member::default());
                members[at] = forms::described(answers, members[at].clone())?;
                self.save_members(crew, members, at);
            }
            Intent::DeleteMember { crew, old } => {
                let mut members = self.members_of(&crew, Some(&old))?;
                members.remove(old.0);
                self.save_members(crew, members, old.0.saturating_sub(1));
            }
            Intent::DeleteCrew(name) => {
                let said = Purpose::Announce(format!("Deleted {name}."));
                self.ask(&DeleteCrew { name }, said);
            }
        }
        Ok(())
    }
}
