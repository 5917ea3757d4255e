//! The picker that fills a form's field with a model, and tries whether one answers.

use std::collections::BTreeMap;

use canopy_protocol::preflight::{Models, Probe, agent_label};

use super::editor::{Editor, line_editor};
use crate::text::has_words;

/// What a field takes from the picker.
#[derive(Debug, Clone, PartialEq)]
pub enum Picks {
    /// A model of the agent that the field with this label holds.
    ModelOf(String),
    /// `cli` or `cli/model`.
    Agent,
    /// The same, added to a list with commas between.
    Agents,
}

#[derive(Debug)]
pub struct ModelPicker {
    pub picks: Picks,
    pub query: Editor,
    /// With none, it is on what the field holds, or else on the first row.
    pub cursor: Option<usize>,
    held: String,
    pub lists: Vec<List>,
    /// By `Candidate::label`.
    pub trials: BTreeMap<String, Trial>,
}

#[derive(Debug)]
pub struct List {
    /// Its profile's, until the daemon has answered.
    pub offered: Models,
    pub is_awaited: bool,
}

#[derive(Debug)]
pub enum Trial {
    Asking,
    Ended(Probe),
    Refused(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub platform: String,
    pub model: Option<String>,
    /// It is in no list.
    pub is_typed: bool,
}

impl Candidate {
    pub fn label(&self) -> String {
        agent_label(&self.platform, self.model.as_deref())
    }
}

impl ModelPicker {
    pub fn new(picks: Picks, held: &str, lists: Vec<Models>) -> Self {
        let lists = lists.into_iter().map(|offered| List { offered, is_awaited: true }).collect();
        let (query, held, trials) = (line_editor(""), held.trim().into(), BTreeMap::new());
        Self { picks, query, cursor: None, held, lists, trials }
    }

    /// The agent whose models it lists, unless it lists every agent's.
    pub fn platform(&self) -> Option<&str> {
        let only = self.lists.first().filter(|_| matches!(self.picks, Picks::ModelOf(_)));
        only.map(|list| list.offered.platform.as_str())
    }

    /// How the field writes it.
    pub fn text_of(&self, candidate: &Candidate) -> String {
        match self.picks {
            Picks::ModelOf(_) => candidate.model.clone().unwrap_or_default(),
            Picks::Agent | Picks::Agents => candidate.label(),
        }
    }

    /// What the field holds once this is picked.
    pub fn filled_with(&self, candidate: &Candidate) -> String {
        let (earlier, text) = (self.held.trim_end_matches([',', ' ']), self.text_of(candidate));
        match self.picks {
            Picks::Agents if !earlier.is_empty() => format!("{earlier}, {text}"),
            _ => text,
        }
    }

    /// Those that match, an exact match first, and then the text itself if no list has it.
    pub fn candidates(&self) -> Vec<Candidate> {
        let query = self.query.lines()[0].trim();
        let listed = self.lists.iter().flat_map(|List { offered, .. }| {
            let models = [None].into_iter().chain(offered.models.iter().cloned().map(Some));
            models.map(|model| Candidate {
                platform: offered.platform.clone(),
                model,
                is_typed: false,
            })
        });
        let mut rows: Vec<_> = listed.filter(|it| has_words(&self.text_of(it), query)).collect();
        let own = match self.picks {
            Picks::ModelOf(_) | Picks::Agent if query.is_empty() => &self.held,
            _ => query,
        };
        match rows.iter().position(|it| self.text_of(it) == own) {
            Some(exact) if !query.is_empty() => rows[..=exact].rotate_right(1),
            Some(_) => {}
            None => rows.extend(self.typed(own)),
        }
        rows
    }

    fn typed(&self, text: &str) -> Option<Candidate> {
        let (platform, model) = match self.platform() {
            Some(platform) => (platform, text),
            None => text.split_once('/').unwrap_or((text, "")),
        };
        let model = (!model.is_empty()).then(|| model.into());
        (!text.is_empty()).then(|| Candidate { platform: platform.into(), model, is_typed: true })
    }

    /// The cursor's place in `candidates`.
    pub fn place(&self, candidates: &[Candidate]) -> usize {
        let held = || candidates.iter().position(|it| self.text_of(it) == self.held);
        self.cursor.or_else(held).unwrap_or_default().min(candidates.len().saturating_sub(1))
    }

    pub fn selected(&self) -> Option<Candidate> {
        let candidates = self.candidates();
        candidates.get(self.place(&candidates)).cloned()
    }

    /// A cursor that has been moved stays on its row as others arrive above it.
    pub fn put_list(&mut self, platform: &str, answer: Result<Models, String>) {
        let selected = self.selected().filter(|_| self.cursor.is_some());
        let Some(list) = self.lists.iter_mut().find(|it| it.offered.platform == platform) else {
            return;
        };
        list.is_awaited = false;
        match answer {
            Ok(offered) => list.offered = offered,
            Err(fault) => list.offered.fault = Some(fault),
        }
        if let Some(selected) = selected.filter(|it| !it.is_typed) {
            self.cursor = self.candidates().iter().position(|it| *it == selected);
        }
    }
}
