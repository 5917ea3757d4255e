//! Graphs and nodes as files: validating, importing, exporting and installing them.

use serde_json::Value;

use crate::graph::Graph;

operation! {
    /// Makes a draft graph from a document. Its nodes will run in `workdir` itself.
    "graph_import", High, [Owner],
    ImportGraph { document: Value, workdir: String }
    -> Graph, "graph"
}
