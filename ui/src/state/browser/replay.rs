//! A recording's steps, and a place among them.

use canopy_protocol::browser::Step;
use jiff::Timestamp;

use crate::action::replay::ReplayAction;
use crate::state::State;

/// Of a longer recording, the latest are kept.
pub const MAX_STEPS: usize = 20_000;

#[derive(Debug, Default)]
pub struct Log {
    /// The recording that was asked for. Events add to it from then on.
    pub id: Option<String>,
    /// In order.
    pub steps: Vec<Step>,
    pub is_whole: bool,
}

#[derive(Debug, Default)]
pub struct Replay {
    pub id: String,
    /// Its session's.
    pub name: String,
    /// A step's number. The first from there on is shown, or else the last.
    pub at: u64,
    pub only_tab: Option<String>,
    pub is_playing: bool,
    pub next_at: Option<Timestamp>,
}

impl Log {
    /// Pushed steps may overtake those that were asked for, or repeat them.
    pub fn add(&mut self, steps: impl IntoIterator<Item = Step>) {
        self.steps.extend(steps);
        self.steps.sort_by_key(|step| step.n);
        self.steps.dedup_by_key(|step| step.n);
        self.steps.drain(..self.steps.len().saturating_sub(MAX_STEPS));
    }

    /// In the order in which they first appear.
    pub fn tabs(&self) -> Vec<&str> {
        let mut tabs = Vec::new();
        for Step { tab, .. } in &self.steps {
            if !tab.is_empty() && !tabs.contains(&tab.as_str()) {
                tabs.push(tab);
            }
        }
        tabs
    }
}

impl Replay {
    pub fn steps<'a>(&self, log: &'a Log) -> Vec<&'a Step> {
        let admits = |step: &&Step| self.only_tab.as_ref().is_none_or(|tab| *tab == step.tab);
        log.steps.iter().filter(admits).collect()
    }

    pub fn cursor(&self, steps: &[&Step]) -> usize {
        steps.partition_point(|step| step.n < self.at).min(steps.len().saturating_sub(1))
    }

    /// The number of the step whose frame shows the tab as it was at this one.
    pub fn frame(&self, log: &Log) -> Option<u64> {
        let steps = self.steps(log);
        let so_far = steps.get(..=self.cursor(&steps))?;
        let tab = &so_far.last()?.tab;
        so_far.iter().rfind(|it| it.frame && (it.tab == *tab || tab.is_empty())).map(|it| it.n)
    }

    pub fn pause(&mut self) {
        (self.is_playing, self.next_at) = (false, None);
    }
}

impl State {
    pub fn replay_refusal(&self, action: ReplayAction) -> Option<&'static str> {
        let view = &self.browser;
        let listed = view.picker.as_ref().and_then(|picker| picker.recordings.as_ref());
        match (action, &view.replay) {
            (_, None) if listed.is_none_or(Vec::is_empty) => Some("Nothing has been recorded."),
            (ReplayAction::Play, None) => None,
            (_, None) => Some("Choose a recording first."),
            (_, Some(_)) if view.log.steps.is_empty() => Some("This recording has no steps."),
            (ReplayAction::FilterTab, _) if view.log.tabs().len() < 2 => {
                Some("This recording has only one tab.")
            }
            _ => None,
        }
    }
}
