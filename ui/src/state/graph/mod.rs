//! What this client holds of a graph that it shows, and which part of it that is.

mod availability;
pub mod flight;
pub mod forms;
pub mod outlook;

use std::borrow::Cow;

use canopy_protocol::graph::{
    Fate, Graph, GraphDocument, GraphStatus, GraphSummary, Lane, RunDetail, RunStatus, RunSummary,
    SpecStatus, SpecSummary, Stage, Topology,
};
use canopy_protocol::layout::View;

use super::State;
use super::transcript::Transcript;
use super::visit::Visit;
use crate::text::has_words;
use flight::{Flight, asks_for_a_person, is_busy, lane_of, title_of};
pub use forms::Intent;

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Run(String),
    Node(String),
    Spec(String),
    Lane(u32),
    Page(Page),
}

/// What the person has chosen to look at. With nothing chosen, the view follows the work.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Picked {
    pub spec: Option<String>,
    pub node: Option<String>,
    pub run: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Page {
    Output,
    Prompt,
    Verdict,
}

pub const PAGES: [(Page, &str); 3] =
    [(Page::Output, "Output"), (Page::Prompt, "Prompt"), (Page::Verdict, "Verdict")];

/// One run fills the pane.
#[derive(Debug)]
pub struct Reader {
    pub page: Page,
    /// The view goes back to following when this closes.
    pub was_following: bool,
}

/// A spec is being looked for.
#[derive(Debug)]
pub struct Search {
    pub text: String,
    /// What Escape goes back to.
    pub before: Picked,
}

/// The runs of a spec that is in no lane.
#[derive(Debug)]
pub struct History {
    /// As it was when they were asked for.
    pub spec: SpecSummary,
    pub runs: Vec<RunSummary>,
}

#[derive(Debug, Default)]
pub struct GraphView {
    pub watched: bool,
    pub graph: Option<Graph>,
    /// Why the graph could not be had.
    pub error: Option<String>,
    /// What the daemon said when the run started.
    pub notes: Vec<String>,
    /// How many commits this client has just landed.
    pub landed: Option<u32>,
    /// From its report.
    pub fate: Option<Fate>,
    /// The lane that the person chose to follow.
    pub lane: Option<u32>,
    pub picked: Picked,
    pub reader: Option<Reader>,
    pub search: Option<Search>,
    pub history: Option<History>,
    /// The run that `transcript` belongs to.
    pub watched_run: Option<String>,
    /// The run whose transcript is from a daemon that has gone, until the next sends it anew.
    pub orphaned_run: Option<String>,
    pub transcript: Transcript,
    /// The run whose detail was last asked for, as it stood then: its status and, while its prompt
    /// is being read, whether it had any output.
    pub detail_asked: Option<(String, RunStatus, Option<bool>)>,
    pub detail: Option<RunDetail>,
    /// How many lines back from the end of the output, or down from the top of another page.
    pub scroll: usize,
    /// The taken-over session that the person is in, and the one that they last handed back.
    pub attended: Option<String>,
    pub handed_back: Option<String>,
}

/// It has been through all the specs that it could take, and counts as failed only for those that are parked.
pub fn has_ended_with_parked(graph: &GraphSummary) -> bool {
    graph.status == GraphStatus::Failed && graph.parked > 0 && graph.current_node.is_none()
}

/// How many specs such a graph has that were added since, or wait for a parked one.
pub fn left_after_ending(graph: &GraphSummary) -> Option<usize> {
    let left = graph.total.saturating_sub(graph.done + graph.parked);
    has_ended_with_parked(graph).then_some(left as usize)
}

pub const GONE: &str = "The run's work was discarded; restore it first.";

impl GraphView {
    pub fn flight(&self) -> Option<Flight<'_>> {
        let state = &self.graph.as_ref()?.state;
        let picked = self.picked.spec.as_ref();
        let Some(spec) = picked.and_then(|id| state.specs.iter().find(|spec| spec.id == *id))
        else {
            let is_blank = state.status == GraphStatus::Draft || self.is_summed_up();
            let followed =
                self.followed_lane().filter(|_| !is_blank).map(|lane| Flight::in_lane(state, lane));
            return followed.or(Some(Flight { state, spec: None, lane: None, runs: &[] }));
        };
        let lane = lane_of(state, &spec.id);
        let history = self.history.as_ref().filter(|history| history.spec.id == spec.id);
        let runs = lane.map(|lane| &lane.runs).or(history.map(|history| &history.runs));
        Some(Flight { state, spec: Some(spec), lane, runs: runs.map_or(&[], Vec::as_slice) })
    }

    /// The one chosen while it has work, else one that asks for a person, else the first at work.
    pub fn followed_lane(&self) -> Option<&Lane> {
        let lanes = &self.graph.as_ref()?.state.lanes;
        let busy = || lanes.iter().filter(|lane| is_busy(lane));
        (busy().find(|lane| Some(lane.number) == self.lane))
            .or_else(|| busy().find(|lane| asks_for_a_person(lane)))
            .or_else(|| busy().next())
            .or_else(|| lanes.iter().max_by_key(|lane| lane.runs.last().map(|run| run.started_at)))
    }

    pub fn spec(&self) -> Option<&SpecSummary> {
        self.flight()?.spec
    }

    /// The nodes and edges that the shown spec goes through, which may be its own.
    pub fn document(&self) -> Option<Cow<'_, GraphDocument>> {
        let graph = self.graph.as_ref()?;
        Some(match self.spec().and_then(|spec| graph.spec_nodes.get(&spec.id)).cloned() {
            Some(Topology { nodes, edges }) => {
                Cow::Owned(GraphDocument { nodes, edges, ..Default::default() })
            }
            None => Cow::Borrowed(&graph.document),
        })
    }

    pub fn runs(&self) -> &[RunSummary] {
        self.flight().map_or(&[], |flight| flight.runs)
    }

    pub fn is_following(&self) -> bool {
        self.picked == Picked::default()
    }

    /// It rests with no spec in flight and nothing is chosen, so its report stands in for a run.
    pub fn is_summed_up(&self) -> bool {
        let Some(Graph { state, .. }) = &self.graph else { return false };
        let has_ended_some = |spec: &SpecSummary| match state.status {
            GraphStatus::Paused => spec.parked || spec.status == SpecStatus::Completed,
            GraphStatus::Failed => spec.parked,
            _ => false,
        };
        let rests = !state.lanes.iter().any(is_busy) && state.specs.iter().any(has_ended_some);
        (state.status == GraphStatus::Completed || rests) && self.is_following()
    }

    /// Only a new launch can set it going, and none is due.
    pub fn awaits_a_launch(&self) -> bool {
        self.graph.as_ref().is_some_and(|Graph { state, .. }| {
            matches!(state.status, GraphStatus::Draft | GraphStatus::Completed)
                && state.autorun_at.is_none()
        })
    }

    pub fn run_index(&self) -> Option<usize> {
        let runs = self.runs();
        let place = |id: &String| runs.iter().position(|run| run.id == *id);
        let visit = match &self.picked.node {
            Some(node) => Visit::last_to(runs, node),
            None => Visit::ending(runs),
        };
        self.picked.run.as_ref().and_then(place).or_else(|| place(&visit.foremost()?.id))
    }

    pub fn neighbour_run(&self, step: isize) -> Option<&RunSummary> {
        self.runs().get(self.run_index()?.checked_add_signed(step)?)
    }

    pub fn shown_run(&self) -> Option<&RunSummary> {
        self.neighbour_run(0)
    }

    pub fn detail_of(&self, run: &RunSummary) -> Option<&RunDetail> {
        self.detail.as_ref().filter(|detail| detail.run.id == run.id)
    }

    /// A spec in flight is followed in its lane, unless a node is selected.
    pub fn pick_spec(&mut self, id: &str) {
        let lane = self.graph.as_ref().and_then(|graph| lane_of(&graph.state, id));
        let (number, node) = (lane.map(|lane| lane.number), self.picked.node.take());
        let spec = (number.is_none() || node.is_some()).then(|| id.to_owned());
        (self.lane, self.picked) = (number.or(self.lane), Picked { spec, node, run: None });
    }

    pub fn pick_node(&mut self, node: String) {
        // With a node selected, a graph that has finished shows its last spec.
        self.picked.node = Some(node.clone());
        let spec = self.spec().map(|spec| spec.id.clone());
        self.picked = Picked { spec, node: Some(node), run: None };
    }

    /// Picking the run that would be followed goes back to following.
    pub fn pick_run(&mut self, id: &str) {
        let Some(flight) = self.flight() else { return };
        let Some(run) = flight.runs.iter().find(|run| run.id == id) else { return };
        let is_foremost = Visit::ending(flight.runs).foremost().is_some_and(|it| it.id == id);
        let (spec, node) = (flight.spec.map(|spec| spec.id.clone()), Some(run.node.clone()));
        match flight.lane.map(|lane| lane.number) {
            Some(lane) if is_foremost && self.reader.is_none() => self.follow(lane),
            _ => self.picked = Picked { spec, node, run: Some(id.into()) },
        }
    }

    pub fn turn_to(&mut self, page: Page) {
        if let Some(reader) = &mut self.reader {
            (reader.page, self.scroll) = (page, 0);
        }
    }

    pub fn follow(&mut self, lane: u32) {
        (self.lane, self.picked) = (Some(lane), Picked::default());
    }

    /// All of them, unless one is being looked for.
    pub fn listed_specs(&self) -> Vec<&SpecSummary> {
        let specs = self.graph.iter().flat_map(|graph| &graph.state.specs);
        let fits = |spec: &&SpecSummary| {
            self.search.as_ref().is_none_or(|search| {
                let parked = if spec.parked { "parked" } else { "" };
                has_words(&format!("{} {} {parked}", title_of(spec), spec.status), &search.text)
            })
        };
        specs.filter(fits).collect()
    }

    pub fn commits(&self) -> usize {
        let specs = self.graph.iter().flat_map(|graph| &graph.state.specs);
        specs.filter(|spec| spec.commit.is_some()).count()
    }

    /// Only git knows, so this is a guess until the report has come.
    pub fn unmerged(&self) -> usize {
        match self.fate {
            Some(Fate::Kept { unmerged }) => unmerged as usize,
            Some(_) => 0,
            None => self.commits(),
        }
    }

    pub fn is_gone(&self) -> bool {
        self.fate.as_ref().is_some_and(Fate::is_gone)
    }

    /// Its report tells what has become of the branch.
    pub fn rests_on_a_branch(&self) -> bool {
        self.graph.as_ref().is_some_and(|Graph { state, .. }| {
            state.branch.is_some() && state.status != GraphStatus::Running
        })
    }

    pub fn taken_over(&self) -> impl Iterator<Item = Flight<'_>> {
        self.graph.iter().flat_map(|Graph { state, .. }| {
            let lanes = state.lanes.iter().filter(|lane| lane.stage == Stage::TakenOver);
            lanes.map(|lane| Flight::in_lane(state, lane))
        })
    }

    pub fn taken_over_in(&self, session: &str) -> Option<Flight<'_>> {
        self.taken_over().find(|flight| flight.session() == Some(session))
    }
}

impl State {
    /// What was taken over in the session, with the id of its graph.
    pub fn taken_over_in(&self, session: &str) -> Option<(&str, Flight<'_>)> {
        let mut watched = self.graph_views.iter().filter(|(_, view)| view.watched);
        watched.find_map(|(id, view)| Some((id.as_str(), view.taken_over_in(session)?)))
    }

    /// What handing back would be about: the focused session's spec, or the one that the focused
    /// graph shows, or else that graph's only one.
    pub fn taken_over_at_hand(&self) -> Option<(&str, Flight<'_>)> {
        match self.focused_view() {
            View::Terminal(session) => self.taken_over_in(session),
            View::Graph(id) => {
                let view = self.graph_views.get(id)?;
                let shown = view.flight().filter(|flight| flight.is_at(Stage::TakenOver));
                let only = view.taken_over().next().filter(|_| view.taken_over().count() == 1);
                Some((id, shown.or(only)?))
            }
            _ => None,
        }
    }
}
