//! What this client holds of a graph that it shows.

use canopy_protocol::graph::{Graph, GraphStatus, RunSummary};

use super::State;
use super::transcript::Transcript;
use super::visit::Visit;
use crate::action::graph::GraphAction;

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Land { graph: String },
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Run(String),
}

#[derive(Debug, Default)]
pub struct GraphView {
    pub watched: bool,
    pub graph: Option<Graph>,
    /// Why the graph could not be had.
    pub error: Option<String>,
    /// What the daemon said when the run started.
    pub notes: Vec<String>,
    pub landed: bool,
    /// The run that the person chose to read. Otherwise the view follows the foremost of the last visit.
    pub picked_run: Option<String>,
    /// The run that `transcript` belongs to.
    pub watched_run: Option<String>,
    pub transcript: Transcript,
    /// How many lines back from the end of the output the view is.
    pub scroll: usize,
}

impl GraphView {
    pub fn runs(&self) -> &[RunSummary] {
        self.graph.as_ref().map_or(&[], |graph| &graph.state.runs)
    }

    pub fn run_index(&self) -> Option<usize> {
        let place = |id: &String| self.runs().iter().position(|run| run.id == *id);
        self.picked_run.as_ref().and_then(place).or_else(|| place(&self.followed_run()?.id))
    }

    fn followed_run(&self) -> Option<&RunSummary> {
        Visit::ending(self.runs()).foremost(&self.graph.as_ref()?.state)
    }

    pub fn neighbour_run(&self, step: isize) -> Option<&RunSummary> {
        self.runs().get(self.run_index()?.checked_add_signed(step)?)
    }

    pub fn shown_run(&self) -> Option<&RunSummary> {
        self.neighbour_run(0)
    }

    /// Picking the run that would be followed goes back to following.
    pub fn pick(&mut self, run: String) {
        let is_followed = self.followed_run().is_some_and(|followed| followed.id == run);
        self.picked_run = (!is_followed).then_some(run);
    }

    pub fn commits(&self) -> usize {
        let specs = self.graph.iter().flat_map(|graph| &graph.state.specs);
        specs.filter(|spec| spec.commit.is_some()).count()
    }
}

impl State {
    pub(super) fn graph_refusal(&self, action: GraphAction) -> Option<&'static str> {
        let Some((view, graph)) =
            self.focused_graph().and_then(|view| Some((view, view.graph.as_ref()?)))
        else {
            return Some("Open a graph first.");
        };
        let state = &graph.state;
        let running = state.status == GraphStatus::Running;
        match action {
            GraphAction::Pause if !running => Some("The graph is not running."),
            GraphAction::Continue if running => Some("The graph is running already."),
            GraphAction::Continue if state.status == GraphStatus::Completed => {
                Some("The graph has finished.")
            }
            GraphAction::Land if running => {
                Some("The graph is still running; pause it or let it finish.")
            }
            GraphAction::Land if view.commits() == 0 || state.branch.is_none() => {
                Some("There is no commit to land.")
            }
            GraphAction::Land if view.landed => Some("This run has been landed."),
            GraphAction::EarlierRun if view.neighbour_run(-1).is_none() => {
                Some("This is the spec's first run.")
            }
            GraphAction::LaterRun if view.neighbour_run(1).is_none() => {
                Some("This is the latest run.")
            }
            _ => None,
        }
    }
}
