//! One spec's way through a graph, as far as it has come.

use canopy_protocol::graph::{
    GraphState, GraphStatus, Lane, RunStatus, RunSummary, SpecStatus, SpecSummary, Stage, Waiting,
};

use crate::state::visit::Visit;
use crate::text::spec_title;

#[derive(Debug, Clone, Copy)]
pub struct Flight<'a> {
    pub state: &'a GraphState,
    /// There is none while a worktree is set up, or before anything has run.
    pub spec: Option<&'a SpecSummary>,
    /// Only while it is in one.
    pub lane: Option<&'a Lane>,
    /// Oldest first.
    pub runs: &'a [RunSummary],
}

/// What keeps a lane from going on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hold<'a> {
    TakenOver,
    Blocked,
    Paused,
    /// Its node waits for an answer in the inbox.
    Asking,
    Waiting(&'a Waiting),
}

pub fn is_busy(lane: &Lane) -> bool {
    lane.stage != Stage::Idle
}

pub fn asks_for_a_person(lane: &Lane) -> bool {
    is_busy(lane) && Visit::ending(&lane.runs).asking().is_some()
}

pub fn lane_of<'a>(state: &'a GraphState, spec: &str) -> Option<&'a Lane> {
    state.lanes.iter().find(|lane| is_busy(lane) && lane.spec_id.as_deref() == Some(spec))
}

pub fn title_of(spec: &SpecSummary) -> String {
    spec_title(spec.code.as_deref(), &spec.name)
}

impl<'a> Flight<'a> {
    /// What is in the lane, or else what was in it last.
    pub fn in_lane(state: &'a GraphState, lane: &'a Lane) -> Self {
        let id = match is_busy(lane) {
            true => lane.spec_id.as_ref(),
            false => lane.runs.last().and_then(|run| run.spec_id.as_ref()),
        };
        let spec = id.and_then(|id| state.specs.iter().find(|spec| spec.id == *id));
        Self { state, spec, lane: Some(lane).filter(|lane| is_busy(lane)), runs: &lane.runs }
    }

    pub fn node(self) -> Option<&'a str> {
        self.lane?.node.as_deref()
    }

    /// The one in which a person has taken it over.
    pub fn session(self) -> Option<&'a str> {
        self.lane?.session_id.as_deref()
    }

    pub fn is_at(self, stage: Stage) -> bool {
        self.lane.is_some_and(|lane| lane.stage == stage)
    }

    pub fn has_failed(self) -> bool {
        self.spec.is_some_and(|spec| spec.status == SpecStatus::Failed)
    }

    pub fn is_live(self) -> bool {
        self.runs.iter().any(|run| run.status == RunStatus::Running)
    }

    pub fn hold(self) -> Option<Hold<'a>> {
        let (state, lane) = (self.state, self.lane?);
        let is_stopped = lane.stage == Stage::Stopped || state.status != GraphStatus::Running;
        let is_alone = state.lanes.iter().filter(|lane| is_busy(lane)).count() == 1;
        match lane.stage {
            Stage::TakenOver => Some(Hold::TakenOver),
            _ if lane.awaits_answer => Some(Hold::Asking),
            _ if !is_stopped => lane.waiting.as_ref().map(Hold::Waiting),
            _ if self.has_failed() => None,
            _ if asks_for_a_person(lane) || state.blocked && is_alone => Some(Hold::Blocked),
            _ => Some(Hold::Paused),
        }
    }

    /// In a lane, how the node has done since the spec last went back. Otherwise, how it did last.
    pub fn status_at(self, node: &str) -> Option<RunStatus> {
        let Some(lane) = self.lane else {
            let last = self.runs.iter().rfind(|run| run.node == node)?;
            return Some(last.member.map_or(last.status, |_| RunStatus::Interrupted));
        };
        lane.nodes.get(node).copied()
    }

    /// The visit that the node's status tells of. It has no runs if none has started.
    pub fn visit(self, node: &str) -> Visit<'a> {
        let has_ended = match self.status_at(node) {
            Some(status) => !matches!(status, RunStatus::Running | RunStatus::Waiting),
            None if self.node() == Some(node) => false,
            None => return Visit::default(),
        };
        if has_ended {
            return Visit::last_to(self.runs, node);
        }
        // Until a run opens, the last ones are those of an earlier visit, or of the spec before.
        let (visit, spec) = (Visit::ending(self.runs), self.spec.map(|spec| &spec.id));
        let is_current = |run: &RunSummary| run.node == node && run.spec_id.as_ref() == spec;
        match visit.runs.last().is_some_and(is_current) && !visit.has_result() {
            true => visit,
            false => Visit::default(),
        }
    }

    /// The nodes that it has come through, in order. One that was visited twice running is twice.
    pub fn path(self) -> Vec<&'a str> {
        let visits = self.runs.chunk_by(|a, b| a.node == b.node && a.iteration == b.iteration);
        let mut path: Vec<_> = visits.map(|runs| runs[0].node.as_str()).collect();
        path.extend(self.node().filter(|node| path.last() != Some(node)));
        path
    }
}
