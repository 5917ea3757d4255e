//! Graphs and nodes as files: validating, importing, exporting and installing them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Done;
use crate::graph::{Graph, NodeKind, TypedBudget};

/// Something wrong with a document, or a trap in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Such as `nodes[2].config.command`. Empty for the document as a whole.
    pub path: String,
    /// Known in a TOML file, and for a fault of syntax.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub valid: bool,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// The nodes and members that name no platform or crew yet.
    pub needs_harness: Vec<String>,
}

operation! {
    /// Lists every problem of a graph or node document. Give `path` or `document`.
    "graph_validate", Read, [Owner, Agent],
    ValidateDocument {
        path: Option<String>,
        #[schemars(with = "Option<Map<String, Value>>")]
        document: Option<Value>,
    }
    -> Validation, "validation"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    #[serde(flatten)]
    pub graph: Graph,
    pub nodes_missing_platform: Vec<String>,
    pub missing_crews: Vec<String>,
    pub warnings: Vec<String>,
}

operation! {
    /// Makes a new draft graph from a document.
    "graph_import", High, [Owner, Agent],
    ImportGraph {
        #[schemars(with = "Map<String, Value>")]
        document: Value,
        workdir: String,
        name: Option<String>,
        /// `platform[/model]` for every node and member that has none.
        agent: Option<String>,
        /// A prefix for its presets' names.
        r#as: Option<String>,
        /// Overwrites what has the same name.
        #[serde(default)]
        replace: bool,
    }
    -> Imported, "graph"
}

operation! {
    /// Makes the graph that a file holds, or updates the one that it made in this folder before.
    "graph_load", High, [Owner, Agent],
    LoadGraph { document: Value, workdir: String, path: String }
    -> Imported, "graph"
}

operation! {
    /// Makes a draft graph from a built-in template.
    "graph_new", High, [Owner, Agent],
    NewGraph {
        name: String,
        workdir: String,
        template: Option<String>,
        /// `platform[/model]`, or several with commas between.
        agent: Option<String>,
        reviewer: Option<String>,
        check: Option<String>,
        check_timeout_minutes: Option<u32>,
        /// Turns all of its agents' approvals off.
        #[serde(default)]
        yolo: bool,
        /// These are for each launch that gives none of its own.
        #[schemars(skip)]
        lanes: Option<u32>,
        #[serde(flatten)]
        #[schemars(skip)]
        budget: TypedBudget,
    }
    -> Imported, "graph"
}

words! {
    #[derive(Default)]
    Format {
        #[default]
        Json = "json",
        Toml = "toml",
        Mermaid = "mermaid",
    }
}

/// JSON comes as `document`, and the other formats as `text`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exported {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

operation! {
    /// A graph as a document, without ids, folder or history.
    "graph_export", Read, [Owner, Agent],
    ExportGraph { graph_id: String, format: Option<Format> }
    -> Exported, "graph_document"
}

/// All that a document would run or say to an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub name: String,
    pub description: Option<String>,
    pub source: String,
    pub digest: String,
    pub items: Vec<ReviewItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewItem {
    /// Such as "command of `check`".
    pub place: String,
    pub text: String,
    pub risks: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    /// Nothing was installed: read `review`, then ask again with `accept`.
    pub needs_review: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// A graph's id, or a node's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default)]
    pub nodes_missing_platform: Vec<String>,
    #[serde(default)]
    pub missing_crews: Vec<String>,
}

operation! {
    /// Installs a published graph. Without `accept`, only gives its commands and prompts to review.
    "graph_install", High, [Owner, Agent],
    InstallGraph {
        /// `slug`, `owner/repo/slug` or `<git URL>#slug`, each with an optional `@git-ref`.
        r#ref: String,
        workdir: String,
        name: Option<String>,
        agent: Option<String>,
        r#as: Option<String>,
        #[serde(default)]
        replace: bool,
        #[serde(default)]
        accept: bool,
        /// The review's, so that only what was reviewed is installed.
        digest: Option<String>,
    }
    -> Installation, "installation"
}

/// A node that is kept by name, to be used in many graphs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LibraryNode {
    pub name: String,
    pub kind: NodeKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub config: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<Preset>,
    /// `built-in`, or where it was installed from.
    #[serde(default)]
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    pub content: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LibraryRow {
    pub name: String,
    pub kind: NodeKind,
    pub description: Option<String>,
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub nodes: Vec<LibraryRow>,
    /// Why a file of the `nodes` folder is not listed.
    #[serde(default)]
    pub warnings: Vec<String>,
}

operation! {
    /// The built-in and installed nodes, which `graph_add_node` takes as `node`.
    "node_list", Read, [Owner, Agent],
    ListNodes {}
    -> Library, "nodes"
}

operation! {
    /// A built-in or installed node, with its config.
    "node_get", Read, [Owner, Agent],
    GetNode { name: String }
    -> LibraryNode, "node"
}

operation! {
    /// Installs a published node. Without `accept`, only gives its commands and prompts to review.
    "node_install", High, [Owner, Agent],
    InstallNode {
        /// `slug`, `owner/repo/slug` or `<git URL>#slug`, each with an optional `@git-ref`.
        r#ref: String,
        /// Another name for it.
        r#as: Option<String>,
        #[serde(default)]
        replace: bool,
        #[serde(default)]
        accept: bool,
        digest: Option<String>,
    }
    -> Installation, "installation"
}

operation! {
    /// Removes an installed node. Graphs keep their copies of it.
    "node_remove", Medium, [Owner, Agent],
    RemoveNode { name: String }
    -> Done, "ok"
}
