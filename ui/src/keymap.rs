//! Which key does what, and where.

use canopy_protocol::input::Key;

use crate::action::Action;
use crate::data_file::{self, Entry, FileError};

const UNBOUND: &str = "none";

/// A section of a keymap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Everywhere,
    AfterPrefix,
    Start,
    Sidebar,
    Graph,
    Reader,
    Thread,
    Panel,
    Backlog,
    Roster,
    Metrics,
    Missions,
    Background,
    Shelf,
    Rag,
    Browser,
    Page,
    Replay,
    Remote,
    Inbox,
    Report,
    Diff,
    GraphEditor,
    Scrollback,
    Copy,
    Ended,
}

/// Each context with its name in a keymap and its heading in help.
pub const CONTEXTS: [(Context, &str, &str); 26] = [
    (Context::AfterPrefix, "after-prefix", "After the prefix"),
    (Context::Everywhere, "everywhere", "Everywhere"),
    (Context::Start, "start", "On the start screen"),
    (Context::Sidebar, "sidebar", "In the sidebar"),
    (Context::Graph, "graph", "In a graph"),
    (Context::Reader, "run", "While reading a run"),
    (Context::Thread, "thread", "In a thread"),
    (Context::Panel, "panel", "In an agent's panel"),
    (Context::Backlog, "backlog", "In the backlog"),
    (Context::Roster, "roster", "In the roster"),
    (Context::Metrics, "metrics", "In the metrics"),
    (Context::Missions, "missions", "In the missions"),
    (Context::Background, "background", "Among background agents"),
    (Context::Shelf, "shelf", "On the shelf"),
    (Context::Rag, "documents", "In document search"),
    (Context::Browser, "browser", "In the browser"),
    (Context::Page, "page", "While using a page"),
    (Context::Replay, "replay", "In a replay"),
    (Context::Remote, "remote", "In Remote"),
    (Context::Inbox, "inbox", "In the inbox"),
    (Context::Report, "report", "In a graph's report"),
    (Context::Diff, "diff", "In a diff"),
    (Context::GraphEditor, "graph-editor", "In the graph editor"),
    (Context::Scrollback, "scrollback", "While scrolled back"),
    (Context::Copy, "copy", "In copy mode"),
    (Context::Ended, "ended", "In an ended session"),
];

#[derive(Debug, Clone, Copy)]
struct Binding {
    context: Context,
    key: Key,
    action: Action,
}

#[derive(Debug, Clone, Default)]
pub struct Keymap {
    pub(crate) prefix: Option<Key>,
    bindings: Vec<Binding>,
}

impl Keymap {
    /// This keymap with a file's keys laid over it.
    pub fn with(&self, source: &str) -> Result<Self, FileError> {
        let mut keymap = self.clone();
        data_file::read(source, |entry| keymap.take(&entry))?;
        Ok(keymap)
    }

    fn take(&mut self, entry: &Entry) -> Result<(), FileError> {
        if entry.name == "prefix" {
            let key = Some(entry.text()?).filter(|&key| key != UNBOUND);
            self.prefix = key.map(str::parse).transpose().map_err(|cause| entry.fault(cause))?;
            return Ok(());
        }
        let Some(&(context, ..)) = CONTEXTS.iter().find(|(_, name, _)| *name == entry.name) else {
            let known = CONTEXTS.map(|(_, name, _)| name).join(", ");
            return Err(
                entry.fault(format!("`{}` is not a section; use one of {known}", entry.name))
            );
        };
        entry.section()?.try_for_each(|entry| self.bind(context, &entry))
    }

    fn bind(&mut self, context: Context, entry: &Entry) -> Result<(), FileError> {
        let key: Key = entry.name.parse().map_err(|cause| entry.fault(cause))?;
        self.bindings.retain(|binding| (binding.context, binding.key) != (context, key));
        let name = entry.text()?;
        if name != UNBOUND {
            let unknown =
                || entry.fault(format!("`{name}` is not an action; the hub's Keys tab lists them"));
            let action = Action::named(name, context).ok_or_else(unknown)?;
            self.bindings.push(Binding { context, key, action });
        }
        Ok(())
    }

    fn section(&self, context: Context) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(move |binding| binding.context == context)
    }

    pub(crate) fn action(&self, context: Context, key: Key) -> Option<Action> {
        self.section(context).find(|binding| binding.key == key).map(|binding| binding.action)
    }

    pub(crate) fn key(&self, context: Context, action: Action) -> Option<Key> {
        self.section(context).find(|binding| binding.action == action).map(|binding| binding.key)
    }

    /// What to press for the action, the prefix included if it needs one.
    pub(crate) fn chord(&self, context: Option<Context>, action: Action) -> Option<String> {
        let mut direct = context.into_iter().chain([Context::Everywhere]);
        match direct.find_map(|context| self.key(context, action)) {
            Some(key) => Some(key.to_string()),
            None => Some(format!("{} {}", self.prefix?, self.key(Context::AfterPrefix, action)?)),
        }
    }

    /// Failing a chord that works here, the action's key wherever it has one.
    pub(crate) fn any_chord(&self, context: Option<Context>, action: Action) -> Option<String> {
        let mut elsewhere = self.bindings.iter().filter(|binding| self.reaches(binding.context));
        self.chord(context, action)
            .or_else(|| Some(elsewhere.find(|binding| binding.action == action)?.key.to_string()))
    }

    /// Whether the section's keys can be typed at all.
    pub(crate) fn reaches(&self, context: Context) -> bool {
        context != Context::AfterPrefix || self.prefix.is_some()
    }

    /// A context's actions in the file's order, each with all its keys.
    pub(crate) fn table(&self, context: Context) -> Vec<(Vec<String>, Action)> {
        let mut rows: Vec<(Vec<String>, Action)> = Vec::new();
        for &Binding { key, action, .. } in self.section(context) {
            match rows.iter_mut().find(|(_, known)| known.wording() == action.wording()) {
                Some((keys, _)) => keys.push(key.to_string()),
                None => rows.push((vec![key.to_string()], action)),
            }
        }
        for (keys, action) in &mut rows {
            if let (Action::Tab(_) | Action::Choice(_), [first, _, .., last]) =
                (action, keys.as_slice())
            {
                *keys = vec![format!("{first}…{last}")];
            }
        }
        rows
    }
}
