//! Keys, clicks and replies in the model picker.

use canopy_protocol::input::{Key, KeyCode, Modifiers};
use canopy_protocol::preflight::{ListModels, Models, ProbeModel};

use super::daemon::read;
use super::dialog::{edit_text, list_step};
use super::perform::moved;
use super::{Purpose, Reply, Step};
use crate::state::dialog::Dialog;
use crate::state::editor::line_editor;
use crate::state::form::Value;
use crate::state::launch::NO_HEADLESS_AGENT;
use crate::state::models::{ModelPicker, Picks, Trial};

#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    /// Of this platform.
    List(String),
    /// Of the candidate with this label.
    Probe(String),
}

impl Step<'_> {
    /// For the active field of the form on top, if that field takes a model.
    pub(super) fn open_model_picker(&mut self) {
        let Some(Dialog::Form(form)) = self.state.dialogs.last_mut() else { return };
        let Some(field) = form.fields.get(form.cursor) else { return };
        let Some(picks) = field.picks.clone() else { return };
        let installed = self.state.catalog.iter().flat_map(|catalog| &catalog.clis);
        let wanted = installed.filter(|entry| match &picks {
            Picks::ModelOf(label) => form.holds(label, &entry.cli),
            Picks::Agent | Picks::Agents => !entry.interactive_only,
        });
        let lists: Vec<_> = wanted
            .map(|it| Models { platform: it.cli.clone(), models: it.models.clone(), fault: None })
            .collect();
        form.error = match &picks {
            _ if !self.state.connected => Some("The daemon is away; type the name instead.".into()),
            _ if !lists.is_empty() => None,
            Picks::ModelOf(label) => Some(format!("Choose the {label} first, to see its models.")),
            Picks::Agent | Picks::Agents => Some(NO_HEADLESS_AGENT.into()),
        };
        if form.error.is_some() {
            return;
        }
        let picker = ModelPicker::new(picks, &field.value.text(), lists.clone());
        self.state.dialogs.push(Dialog::Models(picker));
        for Models { platform, .. } in lists {
            let purpose = Purpose::Models(Asked::List(platform.clone()));
            self.ask(&ListModels { platform }, purpose);
        }
    }

    fn model_picker(&mut self) -> Option<&mut ModelPicker> {
        let Dialog::Models(picker) = self.state.dialogs.last_mut()? else { return None };
        Some(picker)
    }

    pub(super) fn model_picker_key(&mut self, key: Key) {
        let step = list_step(key, self.state.size);
        let Some(picker) = self.model_picker() else { return };
        match (step, key.code) {
            (Some(rows), _) => self.move_in_model_picker(rows),
            (_, KeyCode::Enter) => self.pick_model(),
            (_, KeyCode::Char('t')) if key.modifiers == Modifiers::CTRL => self.probe_model(),
            _ => {
                edit_text(&mut picker.query, key);
                picker.cursor = Some(0);
            }
        }
    }

    pub(super) fn move_in_model_picker(&mut self, rows: i64) {
        let Some(picker) = self.model_picker() else { return };
        let candidates = picker.candidates();
        picker.cursor = Some(moved(picker.place(&candidates), rows, candidates.len()));
    }

    /// The first click only selects, so that the mouse can try a model too.
    pub(super) fn click_in_model_picker(&mut self, row: usize) {
        let Some(picker) = self.model_picker() else { return };
        match picker.place(&picker.candidates()) == row {
            true => self.pick_model(),
            false => picker.cursor = Some(row),
        }
    }

    fn pick_model(&mut self) {
        let Some(picker) = self.model_picker() else { return };
        let Some(text) = picker.selected().map(|it| picker.filled_with(&it)) else { return };
        self.state.dialogs.pop();
        if let Some(Dialog::Form(form)) = self.state.dialogs.last_mut()
            && let Some(Value::Text(editor)) = form.active()
        {
            *editor = line_editor(&text);
        }
    }

    fn probe_model(&mut self) {
        let connected = self.state.connected;
        let Some(picker) = self.model_picker() else { return };
        let Some(candidate) = picker.selected() else { return };
        let label = candidate.label();
        if !connected {
            picker.trials.insert(label, Trial::Refused("the daemon is away".into()));
        } else if !matches!(picker.trials.insert(label.clone(), Trial::Asking), Some(Trial::Asking))
        {
            let (platform, model) = (candidate.platform, candidate.model);
            let request = ProbeModel { platform, model, timeout_seconds: None };
            self.ask(&request, Purpose::Models(Asked::Probe(label)));
        }
    }

    pub(super) fn models_replied(&mut self, asked: Asked, reply: Reply) {
        self.state.dirty = true;
        let Some(picker) = self.model_picker() else { return };
        match asked {
            Asked::List(platform) => {
                picker.put_list(&platform, reply.and_then(read).map_err(|error| error.message));
            }
            Asked::Probe(label) => {
                let trial =
                    reply.and_then(read).map_or_else(|it| Trial::Refused(it.message), Trial::Ended);
                picker.trials.insert(label, trial);
            }
        }
    }
}
