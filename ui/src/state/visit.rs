//! The runs that make up one visit to a node.

use canopy_protocol::graph::{Halt, RunStatus, RunSummary};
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

    /// The latest visit to the node. It has no runs if there was none.
    pub fn last_to(runs: &'a [RunSummary], node: &str) -> Self {
        let last = runs.iter().rposition(|run| run.node == node);
        last.map_or_else(Self::default, |last| Self::ending(&runs[..=last]))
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

    /// The run whose agent asked for a person, unless that member has run again since.
    pub fn asking(self) -> Option<&'a RunSummary> {
        let mut latest = self.members().into_iter().flatten().chain(self.runs.last());
        latest.find(|run| run.halt == Some(Halt::Blocked))
    }

    /// The run most worth reading. Of several live ones it is the oldest, which stays the same
    /// while others start and end.
    pub fn foremost(self) -> Option<&'a RunSummary> {
        let first = |status| self.runs.iter().find(|run| run.status == status);
        (first(RunStatus::Running).or(first(RunStatus::Waiting)))
            .or(self.asking())
            .or(self.runs.last())
    }
}
