//! What needs the person. The sidebar, the tabs, the count and its key all ask here.

use canopy_protocol::graph::{GraphStatus, GraphSummary};
use canopy_protocol::layout::View;
use canopy_protocol::session::{Session, SessionStatus};

use super::State;
use super::graph::has_ended_with_parked;
use super::host::Standing;
use super::sidebar::Entry;

/// The most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Blocked,
    Failed,
    /// A turn has ended, and nobody has looked.
    Finished,
}

impl Need {
    pub fn of_session(session: &Session) -> Option<Self> {
        match session.status {
            SessionStatus::Blocked => Some(Self::Blocked),
            _ if session.limit.is_some() && session.continues_at.is_some() => None,
            SessionStatus::Failed => session.unseen.then_some(Self::Failed),
            SessionStatus::Working => None,
            _ => session.unseen.then_some(Self::Finished),
        }
    }

    fn of_graph(graph: &GraphSummary) -> Option<Self> {
        match graph.status {
            // Its parked specs are listed themselves.
            _ if has_ended_with_parked(graph) => None,
            GraphStatus::Failed => Some(Self::Failed),
            _ => graph.blocked.then_some(Self::Blocked),
        }
    }
}

impl State {
    /// Of this host, the most pressing first.
    pub fn needs(&self) -> Vec<(Need, Entry)> {
        let sessions = self.sessions.iter().filter_map(|session| {
            Some((Need::of_session(session)?, View::Terminal(session.id.clone())))
        });
        let graphs = (self.graphs.iter())
            .filter_map(|graph| Some((Need::of_graph(graph)?, View::Graph(graph.id.clone()))));
        let views = sessions.chain(graphs).map(|(need, view)| (need, Entry::View(view)));
        let asides = self.asides.iter().flat_map(|(graph, held)| {
            held.specs.iter().map(|aside| {
                let need = if aside.parked { Need::Failed } else { Need::Blocked };
                (need, Entry::Aside { graph: graph.clone(), spec: aside.spec.clone() })
            })
        });
        let mut needs: Vec<_> = views.chain(asides).collect();
        needs.sort_by_key(|(need, _)| *need);
        needs
    }

    /// Of every host. One that is away must not keep the person from what they can see to.
    pub fn needing_attention(&self) -> Vec<Entry> {
        let counts = |it: &&Self| self.others.is_empty() || it.standing() == Standing::Present;
        let all = self.hosts().filter(counts).flat_map(|owner| {
            owner.needs().into_iter().map(|(need, entry)| (need, self.entry_of(owner, entry)))
        });
        let mut needs: Vec<_> = all.collect();
        needs.sort_by_key(|(need, _)| *need);
        needs.into_iter().map(|(_, entry)| entry).collect()
    }

    /// The most pressing need of each tab that has one, by the tab's place.
    pub fn needs_by_tab(&self) -> Vec<Option<Need>> {
        let views = self.needs().into_iter().map(|(need, entry)| match entry {
            Entry::Aside { graph, .. } => (need, View::Graph(graph)),
            entry => (need, self.view_of(&entry)),
        });
        let needs: Vec<_> = views.collect();
        let tabs = self.layout.tabs.iter().map(|tab| {
            let within = |view: &View| tab.root.panes().any(|pane| pane.view == *view);
            needs.iter().find(|(_, view)| within(view)).map(|(need, _)| *need)
        });
        tabs.collect()
    }
}
