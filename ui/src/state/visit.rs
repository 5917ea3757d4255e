//! The runs that make up one visit to a node, and the run that a blocked graph stopped for.

use canopy_protocol::graph::{GraphState, RunStatus, RunSummary};
use jiff::Timestamp;

/// A lone node's run, or an ensemble's members followed by its result once there is one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Visit<'a> {
    pub runs: &'a [RunSummary],
}

impl<'a> Visit<'a> {
    /// The visit that the last of `runs` belongs to.
    pub fn ending(runs: &'a [RunSummary]) -> Self {
        let Some((last, earlier)) = runs.split_last() else { return Self::default() };
        let is_fellow = |run: &&RunSummary| {
            run.member.is_some() && run.node == last.node && run.iteration == last.iteration
        };
        Self { runs: &runs[earlier.len() - earlier.iter().rev().take_while(is_fellow).count()..] }
    }

    /// The visit that the node's state tells of. It has no runs if none has started.
    pub fn to(state: &'a GraphState, node: &str) -> Self {
        let has_ended = match state.nodes.get(node) {
            Some(status) => !matches!(status, RunStatus::Running | RunStatus::Waiting),
            None if state.current_node.as_deref() == Some(node) => false,
            None => return Self::default(),
        };
        if has_ended {
            let last = state.runs.iter().rposition(|run| run.node == node);
            return last.map_or_else(Self::default, |last| Self::ending(&state.runs[..=last]));
        }
        // Until a run opens, the last ones are those of an earlier visit, or of the spec before.
        let visit = Self::ending(&state.runs);
        let is_current =
            |run: &RunSummary| run.node == node && run.spec_id == state.current_spec_id;
        match visit.runs.last().is_some_and(is_current) && !visit.has_result() {
            true => visit,
            false => Self::default(),
        }
    }

    /// It is an ensemble's, and has been summed up.
    pub fn has_result(self) -> bool {
        matches!(self.runs, [_, .., last] if last.member.is_none())
    }

    /// The latest run of each member, up to the highest that has run.
    pub fn members(self) -> Vec<Option<&'a RunSummary>> {
        let highest = self.runs.iter().filter_map(|run| run.member).max().unwrap_or_default();
        (1..=highest)
            .map(|member| self.runs.iter().rfind(|run| run.member == Some(member)))
            .collect()
    }

    /// Its start, and its end if no run is open.
    pub fn period(self) -> Option<(Timestamp, Option<Timestamp>)> {
        let start = self.runs.iter().map(|run| run.started_at).min()?;
        Some((start, self.runs.iter().try_fold(start, |end, run| Some(end.max(run.ended_at?)))))
    }

    /// The run most worth reading. Of several live ones it is the oldest, which stays the same
    /// while others start and end.
    pub fn foremost(self, state: &GraphState) -> Option<&'a RunSummary> {
        let first = |status| self.runs.iter().find(|run| run.status == status);
        let quoted = |run: &'a RunSummary| {
            let summary = run.summary.as_deref()?.trim();
            let is_quoted = !summary.is_empty() && state.blocker.as_ref()?.contains(summary);
            (is_quoted && run.status != RunStatus::Pass).then_some((run, summary.len()))
        };
        // A short summary may be there by chance, and a result's quotes those of its members.
        let cause = self.runs.iter().filter_map(quoted).max_by_key(|(_, length)| *length);
        (first(RunStatus::Running).or(first(RunStatus::Waiting)))
            .or(cause.map(|(run, _)| run))
            .or(self.runs.last())
    }
}

/// The engine records a run that asks for a person as failed, so only the blocker tells them apart.
pub fn reported_blocker(state: &GraphState, run: &RunSummary) -> bool {
    let (Some(blocker), Some(summary)) = (&state.blocker, &run.summary) else { return false };
    run.status == RunStatus::Fail
        && !summary.is_empty()
        && blocker.starts_with(&format!("`{}` is blocked: {summary}", run.node))
}
