//! Keys, clicks and replies among the background agents.

use canopy_protocol::background::{
    AddAgent, AddWatchingAgent, AgentRuns, BackgroundAgent, BackgroundAgents, DisableAgent,
    EnableAgent, GetAgentRuns, ListAgents, RemoveAgent, RunAgent, StopAgent, UpdateAgent,
};
use canopy_protocol::graph::{UnwatchRun, WatchRun};
use canopy_protocol::layout::View;
use canopy_protocol::session::GetCatalog;
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::background::BackgroundAction;
use crate::state::background::{Depth, Intent, Spot, forms};
use crate::state::form::Answers;
use crate::theme::Role;

const RUNS_LISTED: u32 = 200;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    List,
    History(String),
    /// The catalog, for the form of the selected agent or of a new one.
    Form {
        edits: bool,
    },
    Saved,
    Changed,
}

impl Step<'_> {
    pub(super) fn perform_in_background(&mut self, action: BackgroundAction) {
        use BackgroundAction::*;
        let view = &mut self.state.background;
        let id = view.agent().map(|agent| agent.id.clone()).unwrap_or_default();
        let changed = Purpose::Background(Asked::Changed);
        match action {
            Read => {
                let run = view.runs().get(view.run_cursor().unwrap_or(0));
                view.depth = match (view.depth, run) {
                    (Depth::Agents, Some(run)) => Depth::History(run.fired_at),
                    (_, Some(run)) => Depth::Transcript(run.fired_at),
                    (_, None) => Depth::Agents,
                };
            }
            New | Edit => {
                self.ask(&GetCatalog {}, Purpose::Background(Asked::Form { edits: action == Edit }))
            }
            Run => self.ask(&RunAgent { id }, changed),
            Stop => self.ask(&StopAgent { id }, changed),
            Disable => self.ask(&DisableAgent { id }, changed),
            Enable => self.ask(&EnableAgent { id }, changed),
            Delete => {
                view.agent().map(forms::delete).into_iter().for_each(|it| self.confirm_first(it))
            }
        }
    }

    pub(super) fn carry_out_in_background(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let saved = Purpose::Background(Asked::Saved);
        match intent {
            Intent::Delete(id) => {
                self.ask(&RemoveAgent { id }, Purpose::Announce("Deleted.".into()))
            }
            Intent::Save(id @ Some(_)) => {
                self.ask(&self.state.background_request(id, answers)?, saved)
            }
            Intent::Save(None) => {
                let UpdateAgent { name, prompt, path, timing, watching, work, .. } =
                    self.state.background_request(None, answers)?;
                let (name, prompt) = (name.unwrap_or_default(), prompt.unwrap_or_default());
                match path {
                    Some(path) => {
                        self.ask(&AddWatchingAgent { name, prompt, path, watching, work }, saved)
                    }
                    None => self.ask(&AddAgent { name, prompt, timing, work }, saved),
                }
            }
        }
        Ok(())
    }

    pub(super) fn scroll_background(&mut self, lines: i64) {
        let overflow = self.state.extent(&View::Background).overflow;
        let view = &mut self.state.background;
        match (view.depth, view.run_cursor()) {
            (Depth::Transcript(_), Some(_)) => {
                view.scroll = moved(view.scroll.min(overflow), -lines, overflow + 1)
            }
            (_, Some(at)) => {
                view.depth =
                    Depth::History(view.runs()[moved(at, lines, view.runs().len())].fired_at)
            }
            _ => {
                let agent = view.agents().get(moved(view.cursor(), lines, view.agents().len()));
                (view.selected, view.depth) = (agent.map(|agent| agent.id.clone()), Depth::Agents);
            }
        }
    }

    pub(super) fn back_in_background(&mut self) -> bool {
        let depth = &mut self.state.background.depth;
        *depth = match *depth {
            Depth::Agents => return false,
            Depth::History(_) => Depth::Agents,
            Depth::Transcript(fired_at) => Depth::History(fired_at),
        };
        true
    }

    pub(super) fn click_in_background(&mut self, spot: Spot, clicks: u8) {
        let view = &mut self.state.background;
        match spot {
            Spot::Agent(id) => (view.selected, view.depth) = (Some(id), Depth::Agents),
            Spot::Run(fired_at) => view.depth = Depth::History(fired_at),
        }
        if clicks == 2 {
            self.perform(Action::InBackground(BackgroundAction::Read));
        }
    }

    pub(super) fn follow_background(&mut self, shown: bool) {
        let view = &mut self.state.background;
        let run = view.run_being_read().filter(|_| shown).and_then(|run| run.run_id.clone());
        if run != view.watched_run {
            (view.transcript, view.scroll) = Default::default();
            let old = std::mem::replace(&mut view.watched_run, run.clone());
            old.into_iter().for_each(|run_id| self.tell(&UnwatchRun { run_id }));
            run.into_iter().for_each(|run_id| self.tell(&WatchRun { run_id }));
        }
        let view = &mut self.state.background;
        if !shown {
            view.refresh.due = None;
        } else if view.refresh.begin(self.state.now) {
            self.effects.extend(view.agents.is_none().then_some(Effect::ReadTimeZone));
            self.ask(&ListAgents {}, Purpose::Background(Asked::List));
        } else if let Some(id) = view.agent().map(|agent| agent.id.clone())
            && view.history_asked.replace(id.clone()).as_ref() != Some(&id)
        {
            let request = GetAgentRuns { id: id.clone(), limit: Some(RUNS_LISTED) };
            self.ask(&request, Purpose::Background(Asked::History(id)));
        }
    }

    pub(super) fn outdate_background(&mut self) {
        let view = &mut self.state.background;
        (view.refresh, view.watched_run) = Default::default();
    }

    pub(super) fn background_pushed(&mut self, event: &Event) {
        let view = &mut self.state.background;
        match event {
            Event::GraphChanged { item } if item.background => {
                view.refresh.outdate();
                self.state.dirty = true;
            }
            Event::GraphRemoved { .. } => {
                view.refresh.hurry();
                self.state.dirty = true;
            }
            Event::RunOutput { run_id, entries } if view.watched_run.as_ref() == Some(run_id) => {
                let added = view.transcript.extend(entries.clone());
                view.scroll += if view.scroll > 0 { added } else { 0 };
                self.state.dirty = true;
            }
            _ => {}
        }
    }

    pub(super) fn background_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let view = &mut self.state.background;
        match asked {
            Asked::List => {
                view.refresh.answered(self.state.now);
                let place = view.cursor();
                let agents = read::<BackgroundAgents>(reply?)?.agents;
                if agents.iter().all(|agent| Some(&agent.id) != view.selected.as_ref()) {
                    let heir = agents.get(place).or(agents.last());
                    (view.selected, view.depth) =
                        (heir.map(|agent| agent.id.clone()), Depth::Agents);
                }
                (view.agents, view.history_asked) = (Some(agents), None);
            }
            // The agent may just have been deleted, which the next list shows.
            Asked::History(id) => {
                if let Ok(fields) = reply {
                    view.history = Some((id, read::<AgentRuns>(fields)?.runs));
                }
            }
            Asked::Form { edits } => {
                let (catalog, agent) =
                    (read(reply?)?, self.state.background.agent().filter(|_| edits));
                self.open_form(self.state.background_form(&catalog, agent));
                self.state.catalog = Some(catalog);
            }
            Asked::Changed => {
                reply?;
                view.refresh.hurry();
            }
            Asked::Saved => {
                let BackgroundAgent { id, warnings, .. } = read(reply?)?;
                (view.selected, view.depth) = (Some(id), Depth::Agents);
                view.refresh.hurry();
                if !warnings.is_empty() {
                    self.state.notify(Role::Attention, warnings.join("\n"));
                }
                self.open(View::Background);
            }
        }
        Ok(())
    }
}
