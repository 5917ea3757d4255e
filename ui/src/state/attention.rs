//! What needs the person. The sidebar, the tabs, the count and its key all ask here.

use canopy_protocol::backlog::Scope;
use canopy_protocol::graph::{GraphStatus, GraphSummary};
use canopy_protocol::inbox::{Item, ItemKind};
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

    fn of_item(item: &Item) -> Self {
        match item.kind {
            ItemKind::FailedGraph | ItemKind::ParkedSpec => Self::Failed,
            _ => Self::Blocked,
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

fn is_ask(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Consent | ItemKind::Question | ItemKind::Permission)
}

fn is_about(item: &Item, entry: &Entry) -> bool {
    let graph = match &item.view {
        Some(View::Graph(id) | View::Report(id) | View::Backlog(Scope::Graph(id))) => Some(id),
        _ => None,
    };
    match entry {
        Entry::Aside { graph: own, .. } => graph == Some(own),
        Entry::View(View::Graph(own)) => item.kind != ItemKind::ParkedSpec && graph == Some(own),
        Entry::View(view) => item.view.as_ref() == Some(view),
        _ => false,
    }
}

impl State {
    /// An ask stands for its session, and a limit for the graphs that have no other cause.
    fn is_told_by_an_item(&self, (need, entry): &(Need, Entry)) -> bool {
        let items = &self.inbox.items;
        match (need, entry) {
            (_, Entry::View(View::Terminal(id))) => self.asks(id),
            (Need::Blocked, Entry::View(View::Graph(_))) => {
                items.iter().any(|item| item.kind == ItemKind::Limit)
                    && !items.iter().any(|item| !is_ask(item) && is_about(item, entry))
            }
            _ => false,
        }
    }

    /// Whether the session waits for an answer from the inbox.
    pub fn asks(&self, session: &str) -> bool {
        let mut asks = self.inbox.items.iter().filter(|item| is_ask(item));
        asks.any(|item| matches!(&item.view, Some(View::Terminal(id)) if id == session))
    }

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
        // Nothing counts twice: an item is left out if it only says what an entry does.
        let is_listed = |item: &Item| needs.iter().any(|(_, entry)| is_about(item, entry));
        let items = self.inbox.items.iter().filter(|item| is_ask(item) || !is_listed(item));
        let items = items.map(|item| (Need::of_item(item), Entry::Item(item.id.clone())));
        let items: Vec<_> = items.collect();
        needs.retain(|need| !self.is_told_by_an_item(need));
        needs.splice(..0, items);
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
            Entry::Item(id) => {
                (need, self.inbox.item(&id).and_then(|it| it.view.clone()).unwrap_or(View::Inbox))
            }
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
