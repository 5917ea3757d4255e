//! What the sidebar lists, in order.

use canopy_protocol::graph::GraphStatus;
use canopy_protocol::layout::View;
use canopy_protocol::session::{Session, SessionStatus};

use super::State;

#[derive(Debug)]
pub enum Heading<'a> {
    NeedsYou,
    Project { path: &'a str, branch: Option<&'a str> },
    Graphs,
}

#[derive(Debug)]
pub struct Section<'a> {
    pub heading: Heading<'a>,
    pub entries: Vec<View>,
}

impl State {
    pub fn needing_attention(&self) -> Vec<View> {
        let sessions = self.sessions.iter().filter(|session| {
            matches!(session.status, SessionStatus::Blocked | SessionStatus::Failed)
        });
        let graphs =
            self.graphs.iter().filter(|graph| graph.blocked || graph.status == GraphStatus::Failed);
        let sessions = sessions.map(|session| View::Terminal(session.id.clone()));
        sessions.chain(graphs.map(|graph| View::Graph(graph.id.clone()))).collect()
    }

    pub fn graph_entries(&self) -> Vec<View> {
        self.graphs.iter().map(|graph| View::Graph(graph.id.clone())).collect()
    }

    pub fn sidebar(&self) -> Vec<Section<'_>> {
        fn place(session: &Session) -> (&str, Option<&str>) {
            (&session.project, session.branch.as_deref())
        }
        let mut sessions: Vec<_> = self.sessions.iter().collect();
        sessions.sort_by_key(|session| place(session));
        let projects = sessions.chunk_by(|a, b| place(a) == place(b)).map(|group| {
            let (path, branch) = place(group[0]);
            let entries = group.iter().map(|session| View::Terminal(session.id.clone())).collect();
            Section { heading: Heading::Project { path, branch }, entries }
        });
        let first = Section { heading: Heading::NeedsYou, entries: self.needing_attention() };
        let last = Section { heading: Heading::Graphs, entries: self.graph_entries() };
        let sections = [first].into_iter().chain(projects).chain([last]);
        sections.filter(|section| !section.entries.is_empty()).collect()
    }

    pub fn sidebar_entries(&self) -> Vec<View> {
        self.sidebar().into_iter().flat_map(|section| section.entries).collect()
    }

    pub fn sidebar_selection(&self) -> Option<View> {
        let cursor = self.sidebar_cursor?;
        self.sidebar_entries().into_iter().take(cursor + 1).next_back()
    }

    /// The specs that graphs have yet to finish.
    pub fn backlog(&self) -> u32 {
        let open = self.graphs.iter().filter(|graph| graph.status != GraphStatus::Completed);
        open.map(|graph| graph.total.saturating_sub(graph.done)).sum()
    }
}
