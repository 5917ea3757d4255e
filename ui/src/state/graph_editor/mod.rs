//! What this client holds of the graph editor. Each edit is stored at once, as a whole document
//! that replaces the revision which it was made from.

pub mod forms;
pub mod node_form;
pub mod wiring;

use std::collections::VecDeque;

use canopy_protocol::authoring::Flaw;
use canopy_protocol::editing::{Revision, Template};
use canopy_protocol::graph::{Condition, GraphDocument, GraphStatus, NodeDocument, NodeKind};
use canopy_protocol::layout::View;

use super::State;
use crate::action::graph_editor::GraphEditorAction;
use crate::diagram;
use wiring::Place;

const MAX_UNDO: usize = 200;

#[derive(Debug, Default)]
pub struct GraphEditorView {
    pub now: Option<Revision>,
    pub error: Option<String>,
    /// Faults first.
    pub flaws: Vec<Flaw>,
    /// `flaws` has been read at least once.
    pub is_audited: bool,
    /// What is held is up to date, or has been asked for.
    pub is_fresh: bool,
    /// How many edits this client has stored. An answer from before the last one is stale.
    pub saves: u64,
    /// A node's name.
    pub cursor: Option<String>,
    pub wiring: Option<Wiring>,
    pub history: History,
    /// An edit made by one key is on its way. Keys pressed meanwhile wait for it.
    pub waiting: Option<VecDeque<GraphEditorAction>>,
    /// Someone else's revision, which the person has been told that they would edit over.
    pub warned_of: Option<String>,
}

/// An edge whose other end is being chosen.
#[derive(Debug, Clone)]
pub struct Wiring {
    pub from: String,
    pub on: Condition,
}

/// Documents to go back and forward to, each with the name of the edit that led away from it.
#[derive(Debug, Default)]
pub struct History {
    pub undo: Vec<(GraphDocument, String)>,
    pub redo: Vec<(GraphDocument, String)>,
    /// What this client's last edit made. From any other, undoing would lose someone's edit.
    revision: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    New,
    Undo,
    Redo,
}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    NewGraph(Vec<Template>),
    /// `revision` is the one that the form was filled from.
    Edit {
        graph: String,
        revision: String,
        task: Task,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    /// The first of two forms that add a node, beside the one with this name.
    ChooseKind(Option<String>),
    Add(NodeDocument, Option<(Place, String)>),
    /// These two have a node's id.
    Change(String),
    Members(String),
    Settings,
    Toml,
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Node(String),
    Result(Condition),
}

impl History {
    /// Notes an edit that was stored, which led from `before` to the revision `after`.
    pub fn record(&mut self, direction: Direction, before: Revision, deed: String, after: &str) {
        if self.revision != before.revision {
            *self = Self::default();
        }
        let (from, to) = match direction {
            Direction::Undo => (&mut self.undo, &mut self.redo),
            Direction::New | Direction::Redo => (&mut self.redo, &mut self.undo),
        };
        from.truncate(if direction == Direction::New { 0 } else { from.len().saturating_sub(1) });
        to.push((before.document, deed));
        to.drain(..to.len().saturating_sub(MAX_UNDO));
        self.revision = after.into();
    }
}

impl GraphEditorView {
    pub fn document(&self) -> Option<&GraphDocument> {
        self.now.as_ref().map(|now| &now.document)
    }

    /// The node under the cursor, which starts on the entry.
    pub fn node(&self) -> Option<&NodeDocument> {
        let document = self.document()?;
        let named = |name: Option<&str>| document.nodes.iter().find(|it| Some(&*it.name) == name);
        named(self.cursor.as_deref()).or_else(|| named(diagram::entry(document)))
    }

    pub fn flaw_of(&self, node: &str) -> Option<&Flaw> {
        self.flaws.iter().find(|flaw| flaw.node.as_deref() == Some(node))
    }

    fn history_refusal(
        &self,
        steps: &[(GraphDocument, String)],
        none: &'static str,
    ) -> Option<&'static str> {
        match &self.now {
            _ if steps.is_empty() => Some(none),
            Some(now) if now.revision == self.history.revision => None,
            _ => Some("Someone else has changed the graph since, and this would lose their edit."),
        }
    }
}

impl State {
    pub fn is_running(&self, graph: &str) -> bool {
        self.graph(graph).is_some_and(|graph| graph.status == GraphStatus::Running)
    }

    pub fn is_wiring(&self) -> bool {
        let View::GraphEditor(id) = self.focused_view() else { return false };
        let is_wiring = self.graph_editor_views.get(id).is_some_and(|it| it.wiring.is_some());
        is_wiring && self.sidebar_cursor.is_none()
    }

    /// The view has the focus, and the daemon is there.
    pub(super) fn graph_editor_refusal(&self, action: GraphEditorAction) -> Option<&'static str> {
        use GraphEditorAction::*;
        let View::GraphEditor(id) = self.focused_view() else { return None };
        let Some(view) = self.graph_editor_views.get(id).filter(|view| view.now.is_some()) else {
            return Some("The graph has not been read yet.");
        };
        let is_ensemble = view.node().is_some_and(|node| node.kind == NodeKind::Ensemble);
        match action {
            // It is judged when its turn comes.
            _ if view.waiting.is_some() => None,
            Add | Rename | Delete | Wire | Entry if self.is_running(id) => Some(
                "The graph is running, so its nodes and edges cannot change; pause it first. \
                 Prompts, agents and commands can be edited now.",
            ),
            Left | Right | Next | Edit | Delete | Wire if view.wiring.is_some() => None,
            _ if view.wiring.is_some() => Some("Finish the edge first, or press esc."),
            Undo => view.history_refusal(&view.history.undo, "There is nothing to undo."),
            Redo => view.history_refusal(&view.history.redo, "There is nothing to redo."),
            Next | Problems if view.flaws.is_empty() => Some("The graph has no problem."),
            Add | Settings | Toml | Problems => None,
            _ if view.node().is_none() => Some("The graph has no nodes; add one."),
            Members if !is_ensemble => Some("Only an ensemble has members."),
            Members if view.node().is_some_and(|node| node.config.contains_key("crew")) => {
                Some("Its members are its crew's; edit that in the roster, or take the crew out.")
            }
            _ => None,
        }
    }
}
