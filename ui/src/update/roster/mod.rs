//! Keys, clicks and replies in the roster.

mod editing;

use canopy_protocol::crew::{CrewDetail, Crews, ListCrews};
use canopy_protocol::layout::View;
use canopy_protocol::roster::{Author, ListRoster, RosterEntries, RosterSet};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::roster::RosterAction;
use crate::state::dialog::{Dialog, Page};
use crate::state::roster::{Agent, Row, forms};
use crate::theme::Role;
use crate::when;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Entries,
    Crews,
    Marked,
    /// The cursor goes to the crew, or to this member of it.
    Saved(Option<usize>),
}

impl Step<'_> {
    pub(super) fn perform_in_roster(&mut self, action: RosterAction) {
        use RosterAction::*;
        let row = self.state.roster_selection();
        let agent = row.as_ref().and_then(|row| self.state.agent_in(row));
        let crew = row.as_ref().and_then(|row| self.state.crew(row.crew()?)).cloned();
        let at = if let Some(Row::Member { at, .. }) = row { Some(at) } else { None };
        match (action, agent, crew) {
            (NewCrew, ..) => self.open_form(forms::crew(None)),
            (Read, ..) if let Some(Row::User { graph, .. }) = row => self.visit(View::Graph(graph)),
            (Read, Some(agent), _) => self.explain_absence(&agent),
            (MarkOut, Some(agent), _) => self.open_form(forms::mark_out(agent)),
            (MarkIn, Some(agent), _) => self.mark_in(agent),
            (Edit, _, Some(crew)) if at.is_some() => self.open_form(forms::member(&crew, at)),
            (Edit, _, Some(crew)) => self.open_form(forms::crew(Some(&crew))),
            (AddMember, _, Some(crew)) => self.open_form(forms::member(&crew, None)),
            (MoveUp, _, Some(crew)) if let Some(at) = at => self.swap_members(crew, at, at - 1),
            (MoveDown, _, Some(crew)) if let Some(at) = at => self.swap_members(crew, at, at + 1),
            (Delete, _, Some(crew)) => self.confirm_first(forms::delete(&crew, at)),
            (Delete, Some(agent), None) => self.clear_mark(agent),
            _ => {}
        }
    }

    fn explain_absence(&mut self, agent: &Agent) {
        let Some(entry) = self.state.absence(agent) else { return };
        let until = entry.until.map(|at| when::describe(at, self.state.now, &self.state.zone));
        let text = format!(
            "{} marked it out until {}.\n\n{}",
            if entry.set_by == Author::Engine { "A graph" } else { "A person" },
            until.as_deref().unwrap_or("someone marks it back in"),
            entry.reason.as_deref().unwrap_or("No reason was given."),
        );
        let page = Page::Text { title: agent.label(), text };
        self.state.dialogs.push(Dialog::Page { page, scroll: 0 });
    }

    pub(super) fn scroll_roster(&mut self, lines: i64) {
        let rows = self.state.roster_rows();
        let place = moved(self.state.roster_cursor(&rows), lines, rows.len());
        let view = &mut self.state.roster_view;
        (view.selected, view.place) = (rows.get(place).cloned(), place);
    }

    fn select_in_roster(&mut self, row: Row) {
        self.state.roster_view.selected = Some(row);
        self.scroll_roster(0);
    }

    pub(super) fn click_in_roster(&mut self, row: Row, clicks: u8) {
        let action = match row {
            Row::Agent(_) => RosterAction::MarkOut,
            Row::User { .. } => RosterAction::Read,
            Row::Crew(_) | Row::Member { .. } => RosterAction::Edit,
        };
        self.select_in_roster(row);
        if clicks == 2 {
            self.perform(Action::InRoster(action));
        }
    }

    pub(super) fn follow_roster(&mut self, shown: bool) {
        let view = &mut self.state.roster_view;
        if !shown {
            view.refresh.due = None;
        } else if view.refresh.begin(self.state.now) {
            self.effects.extend(view.crews.is_none().then_some(Effect::ReadTimeZone));
            self.need_catalog();
            self.ask(&ListRoster {}, Purpose::Roster(Asked::Entries));
            self.ask(&ListCrews {}, Purpose::Roster(Asked::Crews));
        }
    }

    pub(super) fn outdate_roster(&mut self) {
        self.state.roster_view.refresh = Default::default();
    }

    pub(super) fn roster_pushed(&mut self, event: &Event) {
        if matches!(event, Event::RosterChanged | Event::GraphEdited { .. }) {
            self.state.roster_view.refresh.hurry();
            self.state.dirty = true;
        }
    }

    pub(super) fn roster_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let view = &mut self.state.roster_view;
        let warnings = match asked {
            Asked::Entries => {
                return read(reply?).map(|it: RosterEntries| view.entries = it.entries);
            }
            Asked::Crews => {
                view.refresh.answered(self.state.now);
                return read(reply?).map(|it: Crews| view.crews = Some(it.crews));
            }
            Asked::Marked => Vec::from_iter(read::<RosterSet>(reply?)?.warning),
            Asked::Saved(member) => {
                let saved: CrewDetail = read(reply?)?;
                let (crew, warnings) = (saved.id.clone(), saved.warnings.clone());
                let crews = view.crews.get_or_insert_default();
                match crews.binary_search_by(|known| known.id.cmp(&crew)) {
                    Ok(at) => crews[at] = saved,
                    Err(at) => crews.insert(at, saved),
                }
                self.select_in_roster(match member {
                    Some(at) => Row::Member { crew, at },
                    None => Row::Crew(crew),
                });
                warnings
            }
        };
        if !warnings.is_empty() {
            self.state.notify(Role::Attention, warnings.join("\n"));
        }
        Ok(())
    }
}
