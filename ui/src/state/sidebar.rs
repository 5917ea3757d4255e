//! What the sidebar lists, in order.

use canopy_protocol::backlog::Scope;
use canopy_protocol::layout::View;
use canopy_protocol::session::Session;

use super::State;
use super::aside::Aside;
use super::dialog::Dialog;
use super::editor::Editor;
use super::host::HostId;
use crate::text::has_words;

#[derive(Debug)]
pub enum Heading<'a> {
    NeedsYou,
    /// It is its own entry, unless a filter leaves only what is under it.
    Host,
    Project {
        path: &'a str,
        branch: Option<&'a str>,
    },
    Graphs,
    /// The inbox and the backlog, each of which is its own heading.
    Counts,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    View(View),
    /// A spec that is parked or taken over.
    Aside {
        graph: String,
        spec: String,
    },
    /// Of the inbox, by its id.
    Item(String),
    Host(HostId),
    /// Of a host that is not on screen.
    Elsewhere(HostId, Box<Entry>),
}

pub const INBOX: Entry = Entry::View(View::Inbox);
pub const BACKLOG: Entry = Entry::View(View::Backlog(Scope::All));

#[derive(Debug)]
pub struct Section<'a> {
    pub owner: &'a State,
    pub heading: Heading<'a>,
    pub entries: Vec<Entry>,
}

/// A session in a worktree has its branch to itself, and is listed last in its project.
fn place(session: &Session) -> (&str, bool, Option<&str>) {
    let own = session.changes.is_some();
    (&session.project, own, session.branch.as_deref().filter(|_| !own))
}

impl State {
    pub fn graph_entries(&self) -> Vec<Entry> {
        self.graphs.iter().map(|graph| Entry::View(View::Graph(graph.id.clone()))).collect()
    }

    /// An entry of any host, as this one lists it.
    pub fn entry_of(&self, owner: &Self, entry: Entry) -> Entry {
        match owner.host.id {
            host if host == self.host.id => entry,
            host => Entry::Elsewhere(host, entry.into()),
        }
    }

    /// The reverse of `entry_of`.
    pub fn owner_of<'a>(&'a self, entry: &'a Entry) -> (&'a Self, &'a Entry) {
        match entry {
            Entry::Elsewhere(host, entry) => (self.of_host(*host), entry),
            entry => (self, entry),
        }
    }

    /// Where the entry leads on this host.
    pub fn view_of(&self, entry: &Entry) -> View {
        let (graph, spec) = match entry {
            Entry::View(view) => return view.clone(),
            Entry::Item(_) => return View::Inbox,
            Entry::Aside { graph, spec } => (graph, spec),
            Entry::Host(_) | Entry::Elsewhere(..) => return View::Empty,
        };
        let holds = |it: &&Session| it.holds.as_ref().is_some_and(|held| held.spec_id == *spec);
        match (self.sessions.iter().find(holds), self.aside(graph, spec)) {
            (Some(session), _) => View::Terminal(session.id.clone()),
            (None, Some(Aside { parked: false, .. })) => View::Graph(graph.clone()),
            (None, _) => View::Backlog(Scope::Graph(graph.clone())),
        }
    }

    /// Whether the focus is where the entry leads.
    pub fn is_at(&self, entry: &Entry) -> bool {
        let selected = self.focused_backlog().and_then(|view| view.selected());
        match (entry, self.focused_view()) {
            (Entry::Host(_) | Entry::Elsewhere(..), _) => false,
            (&BACKLOG, here) => matches!(here, View::Backlog(_)),
            (_, here) if *here != self.view_of(entry) => false,
            (Entry::Aside { spec, .. }, _) => selected.is_none_or(|row| row.spec.id == *spec),
            (Entry::Item(id), _) => self.inbox.selected().is_some_and(|item| item.id == *id),
            (Entry::View(_), _) => true,
        }
    }

    pub fn sidebar_filter(&self) -> Option<&Editor> {
        let Dialog::SidebarFilter(editor) = self.dialogs.last()? else { return None };
        Some(editor)
    }

    pub fn sidebar(&self) -> Vec<Section<'_>> {
        let filter = self.sidebar_filter().map_or("", |editor| editor.lines()[0].trim());
        let urgent = if filter.is_empty() { self.needing_attention() } else { Vec::new() };
        let mut sections =
            vec![Section { owner: self, heading: Heading::NeedsYou, entries: urgent }];
        sections.retain(|section| !section.entries.is_empty());
        for owner in self.hosts() {
            let is_named = owner.host.among_others && has_words(&owner.host.name, filter);
            let own = owner.own_sections(filter);
            if is_named || owner.host.among_others && !own.is_empty() {
                let entries = Vec::from_iter(is_named.then_some(Entry::Host(owner.host.id)));
                sections.push(Section { owner, heading: Heading::Host, entries });
            }
            sections.extend(own.into_iter().map(|section| {
                let entries = section.entries.into_iter().map(|it| self.entry_of(owner, it));
                Section { entries: entries.collect(), ..section }
            }));
        }
        sections
    }

    fn own_sections(&self, filter: &str) -> Vec<Section<'_>> {
        let host = if self.host.among_others { self.host.name.as_str() } else { "" };
        let mut sessions: Vec<_> = self.sessions.iter().collect();
        sessions.retain(|Session { name, cli, project, branch, status, .. }| {
            let (project, branch) = (folder_name(project), branch.as_deref().unwrap_or_default());
            filter.is_empty()
                || has_words(&format!("{name} {cli} {project} {branch} {status} {host}"), filter)
        });
        sessions.sort_by_key(|session| place(session));
        let together = |a: &&Session, b: &&Session| {
            a.project == b.project && (place(a) == place(b) || b.changes.is_some())
        };
        let projects = sessions.chunk_by(together).map(|group| {
            let (path, _, branch) = place(group[0]);
            let entries = group.iter().map(|session| View::Terminal(session.id.clone()));
            let entries = entries.map(Entry::View).collect();
            Section { owner: self, heading: Heading::Project { path, branch }, entries }
        });
        let graphs =
            self.graphs.iter().filter(|it| has_words(&format!("{} {host}", it.name), filter));
        let graphs = graphs.map(|graph| Entry::View(View::Graph(graph.id.clone()))).collect();
        let last = Section { owner: self, heading: Heading::Graphs, entries: graphs };
        let counted = [(INBOX, !self.inbox.items.is_empty()), (BACKLOG, self.backlog_size > 0)];
        let counted = counted.into_iter().filter(|(_, has_any)| *has_any && filter.is_empty());
        let entries = counted.map(|(entry, _)| entry).collect();
        let counts = Section { owner: self, heading: Heading::Counts, entries };
        let sections = projects.chain([last, counts]);
        sections.filter(|section| !section.entries.is_empty()).collect()
    }

    pub fn sidebar_entries(&self) -> Vec<Entry> {
        self.sidebar().into_iter().flat_map(|section| section.entries).collect()
    }

    pub fn sidebar_selection(&self) -> Option<View> {
        Some(self.view_of(&self.selected_entry()?))
    }

    /// What is selected, if it is of this host and could join the focused pane.
    pub fn view_to_put_beside(&self) -> Option<View> {
        self.sidebar_selection().filter(|view| ![&View::Empty, self.focused_view()].contains(&view))
    }

    pub fn selected_entry(&self) -> Option<Entry> {
        let cursor = self.sidebar_cursor?;
        self.sidebar_entries().into_iter().take(cursor + 1).next_back()
    }

    /// Makes a change that may reorder the sidebar, without another entry sliding under the cursor.
    pub fn keeping_selection(&mut self, change: impl FnOnce(&mut Self)) {
        let selection = self.selection();
        change(self);
        self.dirty = true;
        self.select_again(selection);
    }

    /// The selected entry, and whether it is among what needs the person, which is listed twice.
    pub fn selection(&self) -> Option<(Entry, bool)> {
        let is_urgent = self.sidebar_cursor? < self.needing_attention().len()
            && self.sidebar_filter().is_none();
        Some((self.selected_entry()?, is_urgent))
    }

    pub fn select_again(&mut self, selection: Option<(Entry, bool)>) {
        if let Some((entry, urgent)) = selection {
            let entries = self.sidebar_entries();
            let mut places = (0..entries.len()).filter(|&at| entries[at] == entry);
            let place = if urgent { places.next() } else { places.next_back() };
            self.sidebar_cursor = place.or(self.sidebar_cursor);
        }
    }
}

pub fn folder_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}
