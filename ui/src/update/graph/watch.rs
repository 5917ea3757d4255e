//! Keeps what the daemon sends of graphs and runs in step with what is on screen.

use canopy_protocol::graph::{
    GetRun, Graph, GraphState, GraphStatus, ListRuns, RunSummary, Runs, SpecSummary, UnwatchGraph,
    UnwatchRun, WatchGraph, WatchRun,
};
use canopy_protocol::{Error, Event};

use super::{Errand, about};
use crate::state::graph::{History, Page};
use crate::update::{Effect, Step};

/// The most that the daemon lists at once.
const RUNS_IN_A_PAGE: usize = 200;

impl Step<'_> {
    /// Watches the graphs on screen, and those that are taken over, for their sessions' sake.
    pub(in crate::update) fn follow_graph(&mut self, shown: &[String]) {
        let taken_over = self.state.graphs.iter().filter(|graph| graph.taken_over > 0);
        let wanted: Vec<_> = taken_over.map(|graph| &graph.id).chain(shown).cloned().collect();
        wanted.iter().for_each(|id| self.watch_graph(id));
        let watched = self.state.graph_views.iter().filter(|(_, view)| view.watched);
        for id in watched.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            let is_shown = shown.contains(&id);
            if is_shown {
                self.ask_for_history(&id);
            }
            self.watch_run(&id, is_shown);
            self.follow_takeover(&id);
            if !wanted.contains(&id) {
                self.graph_view(&id).watched = false;
                self.tell(&UnwatchGraph { id });
            }
        }
    }

    fn watch_graph(&mut self, id: &str) {
        if !std::mem::replace(&mut self.graph_view(id).watched, true) {
            self.ask(&WatchGraph { id: id.into() }, about(id, Errand::Watch));
            self.effects.push(Effect::ReadTimeZone);
        }
    }

    fn watch_run(&mut self, id: &str, is_shown: bool) {
        let view = self.graph_view(id);
        // A run is announced before its prompt is written, so that is asked for when it is read,
        // and again once the agent has begun.
        let prompt_page = view.reader.as_ref().filter(|reader| reader.page == Page::Prompt);
        let has_begun = prompt_page.map(|_| view.transcript.lines().next().is_some());
        let shown = view.shown_run().filter(|_| is_shown);
        let run = shown.map(|run| (run.id.clone(), run.status, has_begun));
        let wanted = run.as_ref().map(|(run_id, ..)| run_id.clone());
        let detail_is_stale = std::mem::replace(&mut view.detail_asked, run.clone()) != run;
        if wanted != view.watched_run {
            let old = std::mem::replace(&mut view.watched_run, wanted.clone());
            if wanted.is_none() || wanted != view.orphaned_run {
                (view.transcript, view.scroll, view.orphaned_run) = Default::default();
            }
            old.into_iter().for_each(|run_id| self.tell(&UnwatchRun { run_id }));
            wanted.iter().for_each(|run_id| self.tell(&WatchRun { run_id: run_id.clone() }));
        }
        if let Some(run_id) = wanted.filter(|_| detail_is_stale) {
            self.ask(&GetRun { run_id }, about(id, Errand::Detail));
        }
    }

    /// The runs that are known stay on screen until the new ones have come.
    fn ask_for_history(&mut self, id: &str) {
        let view = self.graph_view(id);
        let flight = view.flight().filter(|it| it.lane.is_none() && view.picked.spec.is_some());
        let Some((spec, runs)) = flight.and_then(|it| Some((it.spec?, it.runs))) else { return };
        if view.history.as_ref().is_none_or(|history| history.spec != *spec) {
            let spec = spec.clone();
            view.history = Some(History { spec: spec.clone(), runs: runs.to_vec() });
            self.ask_for_runs(id, spec, Vec::new());
        }
    }

    fn ask_for_runs(&mut self, id: &str, spec: SpecSummary, newer: Vec<RunSummary>) {
        let request = ListRuns {
            graph_id: id.into(),
            spec_id: Some(spec.id.clone()),
            limit: Some(RUNS_IN_A_PAGE as u32),
            offset: Some(newer.len() as u32),
            ..ListRuns::default()
        };
        self.ask(&request, about(id, Errand::History(spec.into(), newer)));
    }

    pub(super) fn history_read(
        &mut self,
        id: &str,
        spec: SpecSummary,
        mut runs: Vec<RunSummary>,
        page: Runs,
    ) {
        let history = self.graph_view(id).history.as_mut();
        let Some(history) = history.filter(|history| history.spec == spec) else { return };
        let is_last = page.runs.len() < RUNS_IN_A_PAGE;
        runs.extend(page.runs);
        match is_last {
            true => history.runs = runs.into_iter().rev().collect(),
            false => self.ask_for_runs(id, spec, runs),
        }
    }

    pub(super) fn graph_read(&mut self, id: &str, graph: Result<Graph, Error>) {
        let view = self.graph_view(id);
        match graph {
            Ok(graph) => {
                let has = |name: &String| graph.document.nodes.iter().any(|it| it.name == *name);
                view.picked.node.take_if(|name| !has(name));
                (view.graph, view.error) = (Some(graph), None);
            }
            Err(error) => (view.graph, view.error) = (None, Some(error.message)),
        }
    }

    /// The daemon went away, and its watches with it.
    pub(in crate::update) fn outdate_graph(&mut self) {
        for view in self.state.graph_views.values_mut() {
            view.orphaned_run = view.watched_run.take().or(view.orphaned_run.take());
            view.watched = false;
            (view.detail_asked, view.history) = (None, None);
        }
    }

    pub(in crate::update) fn graph_pushed(&mut self, event: Event) {
        match event {
            Event::GraphState { id, state } => self.put_graph_state(&id, state),
            // Watching it again brings its document.
            Event::GraphEdited { id }
                if self.state.graph_views.get(&id).is_some_and(|it| it.watched) =>
            {
                self.ask(&WatchGraph { id: id.clone() }, about(&id, Errand::Watch));
            }
            Event::RunOutput { run_id, entries } => {
                let mut views = self.state.graph_views.values_mut();
                if let Some(view) = views.find(|view| view.watched_run.as_ref() == Some(&run_id)) {
                    let is_anew = view.orphaned_run.take().is_some();
                    if is_anew {
                        view.transcript = Default::default();
                    }
                    let added = view.transcript.extend(entries);
                    let shows_it = view.reader.as_ref().is_none_or(|it| it.page == Page::Output);
                    view.scroll += if view.scroll > 0 && shows_it && !is_anew { added } else { 0 };
                    self.state.dirty = true;
                }
            }
            _ => {}
        }
    }

    fn put_graph_state(&mut self, id: &str, state: GraphState) {
        let Some(view) = self.state.graph_views.get_mut(id) else { return };
        // A spec that is being read may be about to leave its lane.
        if let Some(flight) = view.flight().filter(|it| it.lane.is_some() && !view.is_following())
            && let Some(spec) = flight.spec
        {
            view.history = Some(History { spec: spec.clone(), runs: flight.runs.to_vec() });
        }
        if state.status == GraphStatus::Running {
            (view.landed, view.fate) = (None, None);
        }
        if let Some(graph) = &mut view.graph {
            (graph.state, self.state.dirty) = (state, true);
        }
    }
}
