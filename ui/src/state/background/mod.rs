//! What this client holds of the background agents.

pub mod forms;

use canopy_protocol::background::{AgentRun, AgentStatus, BackgroundAgent};
use jiff::Timestamp;

use super::State;
use super::availability::unless;
use super::refresh::Refresh;
use super::transcript::Transcript;
use crate::action::background::BackgroundAction;
pub use forms::Intent;

#[derive(Debug, Default)]
pub struct BackgroundView {
    pub agents: Option<Vec<BackgroundAgent>>,
    pub refresh: Refresh,
    /// The id of the agent under the cursor.
    pub selected: Option<String>,
    /// An agent's id, and its runs with the newest first.
    pub history: Option<(String, Vec<AgentRun>)>,
    /// The agent whose history was asked for since the list last came.
    pub history_asked: Option<String>,
    pub depth: Depth,
    pub watched_run: Option<String>,
    pub transcript: Transcript,
    /// How many lines back from the transcript's end.
    pub scroll: usize,
}

/// A run goes by when it fired, since new ones push it down its list.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Depth {
    #[default]
    Agents,
    History(Timestamp),
    Transcript(Timestamp),
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Agent(String),
    Run(Timestamp),
}

impl BackgroundView {
    pub fn agents(&self) -> &[BackgroundAgent] {
        self.agents.as_deref().unwrap_or_default()
    }

    pub fn cursor(&self) -> usize {
        self.agents().iter().position(|it| Some(&it.id) == self.selected.as_ref()).unwrap_or(0)
    }

    pub fn agent(&self) -> Option<&BackgroundAgent> {
        self.agents().get(self.cursor())
    }

    /// Of the selected agent. Until they have come, its last stands for them.
    pub fn runs(&self) -> &[AgentRun] {
        match (self.agent(), &self.history) {
            (Some(agent), Some((id, runs))) if *id == agent.id => runs,
            (Some(agent), _) => agent.last.as_slice(),
            _ => &[],
        }
    }

    pub fn run_cursor(&self) -> Option<usize> {
        let (Depth::History(fired_at) | Depth::Transcript(fired_at)) = self.depth else {
            return None;
        };
        self.runs()
            .iter()
            .position(|run| run.fired_at <= fired_at)
            .or(self.runs().len().checked_sub(1))
    }

    pub fn run_being_read(&self) -> Option<&AgentRun> {
        self.runs().get(self.run_cursor()?).filter(|_| matches!(self.depth, Depth::Transcript(_)))
    }
}

impl State {
    pub(super) fn background_refusal(&self, action: BackgroundAction) -> Option<&'static str> {
        use BackgroundAction::*;
        let view = &self.background;
        let Some(agent) = view.agent() else {
            return (action != New).then_some("There is no background agent yet.");
        };
        let is_running = matches!(agent.status, AgentStatus::Running | AgentStatus::Waiting);
        match action {
            Read if view.run_being_read().is_some() => Some("This is all there is of the run."),
            Read => unless(!view.runs().is_empty(), "It has not run yet."),
            Run => unless(!is_running, "It is running already."),
            Stop => unless(is_running, "It is not running."),
            Disable => unless(agent.enabled, "It is disabled already."),
            Enable => unless(!agent.enabled, "It is enabled already."),
            New | Edit | Delete => None,
        }
    }
}
