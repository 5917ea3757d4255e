//! Keys, clicks, replies and events of the list of missions.

use canopy_protocol::Event;
use canopy_protocol::input::Key;
use canopy_protocol::mission::{ListMissions, Missions};

use super::daemon::read;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::missions::MissionAction;
use crate::instructions::first_step;
use crate::keymap::Context;
use crate::state::NEWS_LASTS;
use crate::state::dialog::Typed;
use crate::state::missions::{Spot, Toast};
use crate::text::sentence;
use crate::theme::Role;

impl Step<'_> {
    pub(super) fn perform_in_missions(&mut self, action: MissionAction) {
        match action {
            MissionAction::Filter => self.read_line(&self.state.missions.filter.clone()),
            MissionAction::NextLocked => {
                self.state.missions.selected =
                    self.state.next_locked_mission().map(|it| it.id.clone())
            }
            MissionAction::Try => {
                let step = self.state.selected_mission().and_then(|it| first_step(&it.how));
                if self.state.hub_on_missions().is_some() {
                    self.state.dialogs.pop();
                }
                step.into_iter().for_each(|step| self.perform(step));
            }
        }
    }

    /// The hub has the keys that a pane has.
    pub(super) fn mission_key_in_hub(&mut self, key: Key) {
        let action = self.state.options.keymap.action(Context::Missions, key);
        if let Some(Action::InMissions(action)) = action {
            self.attempt_in_missions(action);
        }
    }

    fn attempt_in_missions(&mut self, action: MissionAction) {
        match self.state.mission_refusal(action) {
            Some(reason) => self.state.announce(Role::Attention, reason),
            None => self.perform_in_missions(action),
        }
    }

    pub(super) fn scroll_missions(&mut self, lines: i64) {
        let rows = self.state.mission_rows();
        let place = moved(self.state.mission_cursor(&rows), lines, rows.len());
        self.state.missions.selected = rows.get(place).map(|mission| mission.id.clone());
    }

    pub(super) fn click_in_missions(&mut self, Spot(id): Spot, clicks: u8) {
        self.state.missions.selected = Some(id);
        if clicks == 2 {
            self.attempt_in_missions(MissionAction::Try);
        }
    }

    pub(super) fn back_in_missions(&mut self) -> bool {
        !std::mem::take(&mut self.state.missions.filter).is_empty()
    }

    pub(super) fn line_in_missions(&mut self, text: &str, typed: Typed) {
        self.state.missions.filter = if typed == Typed::Cancelled { "" } else { text }.into();
    }

    pub(super) fn follow_missions(&mut self, in_a_pane: bool) {
        if self.state.has_feature("missions")
            && (in_a_pane || self.state.hub_on_missions().is_some())
            && !std::mem::replace(&mut self.state.missions.is_followed, true)
        {
            self.effects.push(Effect::ReadTimeZone);
            self.ask(&ListMissions {}, Purpose::Missions);
        }
    }

    pub(super) fn outdate_missions(&mut self) {
        self.state.missions.is_followed = false;
    }

    pub(super) fn missions_listed(&mut self, reply: Reply) {
        let (view, listed) = (&mut self.state.missions, reply.and_then(read::<Missions>));
        view.fault = listed.as_ref().err().map(|fault| sentence(&fault.message));
        view.items = listed.unwrap_or_default().missions;
        if view.selected.is_none() {
            view.selected = view.items.iter().find(|it| !it.is_unlocked()).map(|it| it.id.clone());
        }
    }

    pub(super) fn missions_pushed(&mut self, event: &Event) {
        let Event::MissionAdvanced { item } = event else { return };
        let view = &mut self.state.missions;
        if let Some(known) = view.items.iter_mut().find(|known| known.id == item.id) {
            *known = item.clone();
        }
        if item.is_unlocked()
            && self.state.options.mission_toasts
            && let Ok(until) = self.state.now.checked_add(NEWS_LASTS)
        {
            let mut titles = view.toast.take().map(|toast| toast.titles).unwrap_or_default();
            titles.push(item.title.clone());
            view.toast = Some(Toast { titles, until });
        }
        self.state.dirty = true;
    }
}
