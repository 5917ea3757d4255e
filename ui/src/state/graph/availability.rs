//! Which of the graph view's keys apply now, and why the others do not.

use canopy_protocol::graph::GraphStatus::{Completed, Draft, Failed, Paused, Running};
use canopy_protocol::graph::{SpecStatus, Stage};

use super::flight::{Flight, is_busy};
use super::{GONE, GraphView};
use crate::action::Action::{self, HandBack, InGraph};
use crate::action::graph::GraphAction::{self, *};
use crate::action::reader::ReaderAction;
use crate::state::State;
use crate::state::availability::unless;

const NOT_LOADED: &str = "The graph has not been read yet.";
const NOT_STARTED: &str = "This spec has not started yet.";

impl GraphView {
    pub fn refusal(&self, action: GraphAction) -> Option<&'static str> {
        let (Some(graph), Some(flight)) = (&self.graph, self.flight()) else {
            return Some(NOT_LOADED);
        };
        let (state, status) = (flight.state, flight.state.status);
        match action {
            Run => match status {
                Running => Some("The graph is running already."),
                Paused => Some("The graph is paused; continue it, or reset it first."),
                Draft | Completed | Failed => None,
            },
            Pause => unless(status == Running, "The graph is not running."),
            Continue => match status {
                Running => unless(state.pause_pending, "The graph is running already."),
                Draft => Some("The graph has not started; run it."),
                Completed => Some("The graph has finished."),
                Paused | Failed => None,
            },
            Reset => match status {
                Running => Some("The graph is running; pause it first."),
                status => unless(status != Draft, "The graph is a draft already."),
            },
            Schedule => unless(
                status != Running || state.autorun_at.is_some() || state.pause_pending,
                "The graph is running; pause it first, then say when it goes on.",
            ),
            RunFromHere if self.picked.node.is_none() => Some("Select a node first."),
            RunFromHere if status == Draft => None,
            Diff if self.is_summed_up() => self.refusal(DiffAll),
            Inspect if self.is_summed_up() => None,
            Retry | Skip | RunFromHere | TakeOver | Diff => self.spec_refusal(flight, action),
            DiffAll => unless(state.branch.is_some(), "The run has no branch of its own."),
            Land => self.landing_refusal(),
            Report => unless(status != Draft || self.commits() > 0, "Nothing has run yet."),
            Inspect => unless(self.run_index().is_some(), "There is no run to read here."),
            NextLane | PreviousLane => unless(
                state.lanes.iter().filter(|lane| is_busy(lane)).count() > flight.lane.iter().len(),
                "No other lane has a spec.",
            ),
            NextSpec | PreviousSpec | FindSpec => {
                unless(!state.specs.is_empty(), "The graph has no spec; write one in its backlog.")
            }
            NodeLeft | NodeRight | NodeAbove | NodeBelow => {
                unless(!graph.document.nodes.is_empty(), "The graph has no node; edit it.")
            }
            EarlierRun => unless(self.neighbour_run(-1).is_some(), "The spec has no earlier run."),
            LaterRun => unless(self.neighbour_run(1).is_some(), "The spec has no later run."),
            Edit | Queue | Details => None,
        }
    }

    fn landing_refusal(&self) -> Option<&'static str> {
        let Some(state) = self.graph.as_ref().map(|graph| &graph.state) else {
            return Some(NOT_LOADED);
        };
        unless(state.status != Running, "The graph is still running; pause it or let it finish.")
            .or(unless(!self.is_gone(), GONE))
            .or(unless(self.landed.is_none(), "This run has been landed."))
            .or(unless(
                self.unmerged() > 0 && state.branch.is_some(),
                "There is no commit to land.",
            ))
    }

    fn spec_refusal(&self, flight: Flight, action: GraphAction) -> Option<&'static str> {
        let Some(spec) = flight.spec else {
            return Some("Select a spec first.");
        };
        let is_done = matches!(spec.status, SpecStatus::Completed | SpecStatus::Skipped);
        let has_begun = spec.status != SpecStatus::Pending;
        match action {
            Diff => unless(has_begun, NOT_STARTED),
            TakeOver if flight.is_at(Stage::TakenOver) => None,
            _ if flight.is_at(Stage::TakenOver) => Some("It is taken over; hand it back first."),
            _ if flight.state.status == Draft => Some("The graph has not started; run it."),
            Skip => unless(!is_done, "This spec is over already."),
            Retry => unless(has_begun, NOT_STARTED),
            TakeOver if is_done => Some("This spec is over; retry it to change its work."),
            TakeOver if !has_begun => Some(NOT_STARTED),
            TakeOver if self.picked.node.is_some() => unless(
                self.shown_run().is_some_and(|run| run.platform.is_some()),
                "Only an agent's run can be taken over; select one.",
            ),
            TakeOver => unless(
                flight.runs.iter().any(|run| run.platform.is_some()),
                "No agent has worked on this spec yet.",
            ),
            _ => None,
        }
    }

    /// The actions worth a hint at this moment, the most useful first.
    fn hinted(&self) -> Vec<Action> {
        let Some(flight) = self.flight() else { return Vec::new() };
        let own: &[GraphAction] = match flight.state.status {
            _ if self.picked.node.is_some() => {
                &[Inspect, TakeOver, RunFromHere, EarlierRun, LaterRun, Diff]
            }
            _ if flight.is_at(Stage::TakenOver) => &[Diff, NextLane, Inspect],
            Draft => &[Run, Queue, Edit, Schedule],
            Failed
                if self.is_summed_up()
                    && flight.state.specs.iter().any(|it| it.status == SpecStatus::Pending) =>
            {
                &[Continue, Run, Report, DiffAll, Land, PreviousSpec, Queue]
            }
            Completed | Failed if self.is_summed_up() => {
                &[Report, DiffAll, Land, PreviousSpec, Run, Queue, Edit]
            }
            _ if self.is_summed_up() => {
                &[Continue, Report, DiffAll, Land, Schedule, PreviousSpec, Queue]
            }
            _ if flight.has_failed() => &[Retry, TakeOver, Diff, Inspect, Skip, Continue],
            _ if !self.is_following() => &[Inspect, Diff, Retry, Skip, NodeLeft, FindSpec],
            Running if flight.state.pause_pending => &[Continue, Inspect, TakeOver, Diff, NextLane],
            Running => {
                &[Inspect, TakeOver, Pause, NextLane, Diff, NodeLeft, PreviousSpec, FindSpec, Queue]
            }
            _ => &[Continue, TakeOver, Retry, Skip, Schedule, Diff, Inspect, Land, Reset],
        };
        [HandBack].into_iter().chain(own.iter().copied().map(InGraph)).collect()
    }
}

impl State {
    pub fn graph_refusal(&self, action: GraphAction) -> Option<&'static str> {
        self.focused_graph().map_or(Some(NOT_LOADED), |view| view.refusal(action))
    }

    pub fn reader_refusal(&self, action: ReaderAction) -> Option<&'static str> {
        self.graph_refusal(action.in_graph()?)
    }

    pub fn graph_hints(&self) -> Vec<Action> {
        self.focused_graph().map(GraphView::hinted).unwrap_or_default()
    }
}
