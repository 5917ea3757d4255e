//! What this client holds of a graph's report.

use canopy_protocol::graph::{AgentSpend, Fate, GraphStatus, LimitMet, Report, ReportedSpec};
use canopy_protocol::layout::View;

use super::State;
use super::graph::GONE;
use super::refresh::Refresh;
use crate::action::report::ReportAction;
use crate::text::spec_title;

#[derive(Debug, Default)]
pub struct ReportView {
    pub report: Option<Report>,
    /// Why it could not be had.
    pub error: Option<String>,
    pub refresh: Refresh,
    /// A place among the rows.
    pub cursor: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    Parked(&'a ReportedSpec),
    Limit(&'a LimitMet),
    Landed(&'a ReportedSpec),
    Remaining(&'a ReportedSpec),
    Skipped(&'a ReportedSpec),
    Agent(&'a AgentSpend),
}

/// What a click can hit: a row, by its place.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub usize);

impl<'a> Row<'a> {
    pub fn spec(self) -> Option<&'a ReportedSpec> {
        match self {
            Self::Parked(spec)
            | Self::Landed(spec)
            | Self::Remaining(spec)
            | Self::Skipped(spec) => Some(spec),
            Self::Limit(_) | Self::Agent(_) => None,
        }
    }
}

pub fn title_of(spec: &ReportedSpec) -> String {
    spec_title(spec.code.as_deref(), &spec.name)
}

impl ReportView {
    /// What needs the person comes first.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let Some(report) = &self.report else { return Vec::new() };
        (report.parked.iter().map(Row::Parked))
            .chain(report.limits.iter().map(Row::Limit))
            .chain(report.landed.iter().chain(&report.reopened).map(Row::Landed))
            .chain(report.remaining.iter().map(Row::Remaining))
            .chain(report.skipped.iter().map(Row::Skipped))
            .chain(report.agents.iter().map(Row::Agent))
            .collect()
    }

    pub fn selected(&self) -> Option<Row<'_>> {
        self.rows().get(self.cursor).copied()
    }

    /// The cursor stays on its spec, wherever that has moved.
    pub fn put(&mut self, report: Report) {
        let selected = self.selected().and_then(Row::spec).map(|spec| spec.id.clone());
        (self.report, self.error) = (Some(report), None);
        let rows = self.rows();
        // A spec that was taken up again has two rows.
        let place = |id: String| {
            let mut places = [self.cursor].into_iter().chain(0..rows.len());
            places.find(|&at| rows.get(at).and_then(|row| row.spec()).is_some_and(|it| it.id == id))
        };
        self.cursor =
            selected.and_then(place).unwrap_or(self.cursor.min(rows.len().saturating_sub(1)));
    }

    fn unmerged(&self) -> usize {
        if let Some(Fate::Kept { unmerged }) = self.report.as_ref().and_then(|it| it.fate.as_ref())
        {
            return *unmerged as usize;
        }
        self.report.iter().flat_map(|it| &it.landed).filter(|spec| spec.commit.is_some()).count()
    }
}

impl State {
    /// The view has the focus, and the daemon is there.
    pub(super) fn report_refusal(&self, action: ReportAction) -> Option<&'static str> {
        use ReportAction::*;
        let View::Report(id) = self.focused_view() else { return Some("Open a report first.") };
        let view = self.report_views.get(id);
        let Some((view, report)) = view.and_then(|view| Some((view, view.report.as_ref()?))) else {
            return Some("The report has not been read yet.");
        };
        let has_landed = self.graph_views.get(id).is_some_and(|graph| graph.landed.is_some());
        match (action, view.selected()) {
            (First | Last, _) => None,
            (DiffAll, _) => report.branch.is_none().then_some("The run has no branch of its own."),
            (Land, _) if report.status == GraphStatus::Running => {
                Some("The graph is still running; pause it or let it finish.")
            }
            (Land, _) if report.is_gone() => Some(GONE),
            (Land, _) if has_landed => Some("This run has been landed."),
            (Land, _) if view.unmerged() == 0 || report.branch.is_none() => {
                Some("There is no commit to land.")
            }
            (Land, _) => None,
            (_, None | Some(Row::Limit(_) | Row::Agent(_))) => Some("Select a spec first."),
            (Screenshots, Some(row)) => {
                row.spec()?.screenshots.is_empty().then_some("No node took a screenshot for it.")
            }
            (Runs, _) | (_, Some(Row::Parked(_))) => None,
            (_, Some(Row::Remaining(spec))) => {
                (spec.spend.seconds == 0.0).then_some("No node has ended for this spec yet.")
            }
            (TakeOver, _) => Some("This spec is over; retry it to change its work."),
            (Diff | Retry, _) => None,
        }
    }
}
