//! Editing a graph's document as a whole, as the graph editor and `canopy graph edit` do.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::graph::GraphDocument;

/// A graph's document at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub graph_id: String,
    /// It differs whenever the document does.
    pub revision: String,
    pub document: GraphDocument,
    /// The same document, for a person to edit.
    pub toml: String,
}

operation! {
    /// A graph's document, with the revision that `graph_replace` asks for.
    "graph_revision", Read, [Owner],
    GetRevision { graph_id: String }
    -> Revision, "graph_revision"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Replaced {
    Saved {
        #[serde(flatten)]
        now: Box<Revision>,
        /// The traps that this edit brought in.
        warnings: Vec<String>,
    },
    /// The text has faults, and nothing was stored.
    Rejected {
        /// With each fault in a comment under its line. Those comments are ignored when it is sent
        /// again.
        text: String,
        /// Where the first of those lines is in `text`, counted from 1.
        line: usize,
        message: String,
    },
}

operation! {
    /// Replaces a graph's document, unless it has changed since `revision`. Give `document`, whose
    /// nodes are known by their ids, or the `text` of a graph file, whose nodes are known by name.
    "graph_replace", High, [Owner],
    ReplaceGraph {
        graph_id: String,
        revision: String,
        #[schemars(with = "Option<Map<String, Value>>")]
        document: Option<GraphDocument>,
        text: Option<String>,
    }
    -> Replaced, "graph_replaced"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub name: String,
    pub description: String,
    /// It drains a backlog. Otherwise a trigger brings it its work.
    pub takes_tasks: bool,
    /// Its nodes and edges, with no prompts and nobody at work.
    pub outline: GraphDocument,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Templates {
    /// The default comes first.
    pub templates: Vec<Template>,
}

operation! {
    /// The built-in templates, which `graph_new` takes.
    "graph_templates", Read, [Owner],
    ListTemplates {}
    -> Templates, "graph_templates"
}
