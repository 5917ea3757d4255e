//! What this client holds of a graph that it shows.

use canopy_protocol::graph::{Graph, RunSummary};

use super::transcript::Transcript;

#[derive(Debug, Default)]
pub struct GraphView {
    pub watched: bool,
    pub graph: Option<Graph>,
    /// Why the graph could not be had.
    pub error: Option<String>,
    /// What the daemon said when the run started.
    pub notes: Vec<String>,
    pub landed: bool,
    /// The run that the person chose to read. Otherwise the view follows the latest.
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
        let picked = self.runs().iter().position(|run| Some(&run.id) == self.picked_run.as_ref());
        picked.or(self.runs().len().checked_sub(1))
    }

    pub fn neighbour_run(&self, step: isize) -> Option<&RunSummary> {
        self.runs().get(self.run_index()?.checked_add_signed(step)?)
    }

    pub fn shown_run(&self) -> Option<&RunSummary> {
        self.neighbour_run(0)
    }

    /// Picking the latest run goes back to following.
    pub fn pick(&mut self, run: String) {
        let latest = self.runs().last().is_some_and(|last| last.id == run);
        self.picked_run = (!latest).then_some(run);
    }

    pub fn commits(&self) -> usize {
        let specs = self.graph.iter().flat_map(|graph| &graph.state.specs);
        specs.filter(|spec| spec.commit.is_some()).count()
    }
}
