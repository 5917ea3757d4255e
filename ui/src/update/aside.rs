//! Follows what the sidebar says of specs: those that are set aside, and how many are left.

use canopy_protocol::authoring::ArchiveGraph;
use canopy_protocol::backlog::{BacklogSize, CountBacklog};
use canopy_protocol::graph::{GetGraph, Graph, GraphSummary};
use canopy_protocol::layout::{Edit, EditLayout, View};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::hosts::Arrival;
use super::{Purpose, Reply, Step};
use crate::state::AWAY;
use crate::state::aside::{Aside, Asides};
use crate::state::dialog::{Confirm, Intent};
use crate::state::inbox::Page;
use crate::state::sidebar::Entry;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Graph(String),
    Size,
    Dismissed(String),
}

impl Step<'_> {
    /// A graph is read only when its summary says that what is set aside has changed.
    pub(super) fn follow_asides(&mut self) {
        let (now, mut wanted) = (self.state.now, Vec::new());
        for graph in &self.state.graphs {
            let counts = (graph.parked, graph.taken_over);
            if counts != (0, 0) {
                let held = self.state.asides.entry(graph.id.clone()).or_default();
                if std::mem::replace(&mut held.counts, counts) != counts {
                    held.refresh.outdate();
                }
                wanted.extend(held.refresh.begin(now).then(|| graph.id.clone()));
            }
        }
        for graph_id in wanted {
            self.ask(
                &GetGraph { graph_id: graph_id.clone() },
                Purpose::Aside(Asked::Graph(graph_id)),
            );
        }
        if self.state.backlog_refresh.begin(now) {
            self.ask(&CountBacklog {}, Purpose::Aside(Asked::Size));
        }
    }

    pub(super) fn outdate_asides(&mut self) {
        self.state.asides.values_mut().for_each(|held| held.refresh = Default::default());
        self.state.backlog_refresh = Default::default();
    }

    pub(super) fn asides_pushed(&mut self, event: &Event) {
        if matches!(event, Event::BacklogChanged) {
            self.state.asides.values_mut().for_each(|held| held.refresh.outdate());
            self.state.backlog_refresh.outdate();
            self.state.dirty = true;
        }
    }

    pub(super) fn put_graphs(&mut self, graphs: Vec<GraphSummary>) {
        self.state.keeping_selection(|state| {
            state.graphs = graphs;
            state.forget_settled_asides();
        });
    }

    pub(super) fn put_graph(&mut self, item: GraphSummary) {
        let old = self.state.graph(&item.id).map(|old| (old.done, old.total));
        if old != Some((item.done, item.total)) {
            self.state.backlog_refresh.outdate();
        }
        self.state.keeping_selection(|state| {
            match state.graphs.iter().position(|graph| graph.id == item.id) {
                _ if item.archived => state.graphs.retain(|graph| graph.id != item.id),
                Some(at) => state.graphs[at] = item,
                None => state.graphs.insert(0, item),
            }
            state.forget_settled_asides();
        });
    }

    pub(super) fn aside_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let now = self.state.now;
        match asked {
            Asked::Size => {
                self.state.backlog_refresh.answered(now);
                let BacklogSize { open } = read(reply?)?;
                self.state.keeping_selection(|state| state.backlog_size = open);
            }
            Asked::Dismissed(id) => {
                reply?;
                let view = View::Graph(id);
                let pane = self.state.layout.panes().find(|pane| pane.view == view);
                if let Some(pane) = pane.map(|pane| pane.id) {
                    self.tell(&EditLayout { edit: Edit::Close { pane } });
                }
            }
            Asked::Graph(id) => {
                let graph = reply.and_then(read::<Graph>);
                self.state.keeping_selection(|state| {
                    if let Some(Asides { refresh, specs, .. }) = state.asides.get_mut(&id) {
                        refresh.answered(now);
                        *specs = graph.as_ref().map(Aside::all_of).unwrap_or_default();
                    }
                });
            }
        }
        Ok(())
    }

    pub(super) fn open_entry(&mut self, entry: Entry) {
        match (self.state.view_of(&entry), entry) {
            (_, Entry::Host(host)) => self.go_to_host(host, Arrival::AsLeft),
            (_, Entry::Elsewhere(host, entry)) => self.go_to_host(host, Arrival::Open(*entry)),
            _ if !self.state.connected => self.state.announce(Role::Attention, AWAY),
            (_, Entry::Item(id)) => self.open_item(&id),
            (View::Inbox, _) => self.open_inbox(Page::Items),
            (View::Backlog(_), Entry::Aside { graph, spec }) => self.open_spec(graph, spec),
            (View::Backlog(_), _) => {
                self.state.sidebar_cursor.get_or_insert_default();
                self.open_backlog();
            }
            (view, _) => self.open(view),
        }
    }

    pub(super) fn confirm_dismissing(&mut self, id: String) {
        let Some(graph) = self.state.graph(&id) else { return };
        let name = shlex::try_quote(&graph.name).unwrap_or_default();
        let consequence = format!(
            "It is archived, and leaves the sidebar. Its specs, branch and history stay, and \
             `canopy graph restore {name}` brings it back."
        );
        let (title, intent) = (format!("Dismiss {}?", graph.name), Intent::Dismiss { graph: id });
        self.confirm_first(Confirm { title, consequence, verb: "dismiss", intent });
    }

    pub(super) fn dismiss(&mut self, graph_id: String) {
        self.ask(
            &ArchiveGraph { graph_id: graph_id.clone() },
            Purpose::Aside(Asked::Dismissed(graph_id)),
        );
    }
}
