//! A graph's nodes and edges, or those of one of its specs, while they are being edited.

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::authoring::Edited;
use canopy_protocol::graph::{
    GraphDocument, GraphStatus, LogKind, NodeDocument, NodeKind, Topology,
};

use super::{Bench, audit};
use crate::graph::Definition;
use crate::graph::graphs::{self, Record};
use crate::graph::log::{self, Line};
use crate::id;

pub struct Draft {
    /// As it is stored.
    pub graph: Record,
    /// The bound spec that owns the nodes.
    pub spec_id: Option<String>,
    pub document: GraphDocument,
    /// What the reply must say beside the document's own warnings.
    pub warnings: Vec<String>,
}

/// What an edit did, for its reply and the graph's log.
pub struct Change {
    pub id: String,
    pub name: String,
    pub line: Line,
}

impl Change {
    pub fn new(id: &str, name: &str, message: String) -> Self {
        Self { id: id.into(), name: name.into(), line: Line::new(LogKind::ConfigChanged, message) }
    }

    pub fn of_node(node: &NodeDocument, deed: &str) -> Self {
        let mut change = Self::new(&node.id, &node.name, format!("`{}`: {deed}", node.name));
        change.line.node = Some(node.name.clone());
        if node.kind == NodeKind::Ensemble {
            change.line.kind = LogKind::EnsembleChanged;
        }
        change
    }
}

impl Draft {
    pub fn new(graph: Record, spec_id: Option<String>) -> Self {
        let document = document_of(&graph.definition, spec_id.as_deref());
        Self { graph, spec_id, document, warnings: Vec::new() }
    }

    /// Stores it, if it is sound and the graph's state allows.
    pub fn save(self, bench: &Bench, change: Change) -> Result<Edited> {
        let Self { graph, spec_id, document, mut warnings } = self;
        let before = document_of(&graph.definition, spec_id.as_deref());
        let rewired = before.edges != document.edges || !outline(&before).eq(outline(&document));
        if rewired {
            refuse_if_running(bench, &graph, "its nodes and edges")?;
        }
        if before != document {
            bench.own.refuse_edit(&graph.id)?;
            let known = audit::warnings(bench, &before);
            let found = audit::warnings(bench, &document);
            warnings.extend(found.into_iter().filter(|warning| !known.contains(warning)));
            let definition = with_document(graph.definition, spec_id.as_deref(), document);
            graphs::redefine(bench.db, &graph.id, &definition)?;
            // Putting a draft together is no part of its history.
            if !rewired || graph.status != GraphStatus::Draft {
                log::append(bench.db, &graph.id, Line { spec_id, ..change.line })?;
            }
        }
        Ok(Edited { id: change.id, name: change.name, graph_id: graph.id, warnings })
    }
}

pub fn refuse_if_running(bench: &Bench, graph: &Record, what: &str) -> Result<()> {
    // A pause would not help its own node.
    bench.own.refuse_edit(&graph.id)?;
    let (name, id) = (graph.name(), id::short(&graph.id));
    ensure!(
        graph.status != GraphStatus::Running,
        Error::busy(format!(
            "`{name}` is running, so {what} cannot change; pause it first with `canopy graph pause \
             {id}`, and wait for its node to end"
        ))
    );
    Ok(())
}

/// What a running graph must keep of its nodes.
fn outline(document: &GraphDocument) -> impl Iterator<Item = (&str, NodeKind, u32)> {
    document.nodes.iter().map(|node| (node.name.as_str(), node.kind, node.position))
}

fn document_of(definition: &Definition, spec_id: Option<&str>) -> GraphDocument {
    let Some(spec_id) = spec_id else { return definition.document.clone() };
    definition.document_for(spec_id).unwrap_or_else(|| GraphDocument {
        nodes: Vec::new(),
        edges: Vec::new(),
        infra_node: None,
        ..definition.document.clone()
    })
}

fn with_document(mut all: Definition, spec_id: Option<&str>, part: GraphDocument) -> Definition {
    match spec_id {
        None => all.document = part,
        Some(id) if part.nodes.is_empty() => drop(all.overrides.remove(id)),
        Some(id) => {
            all.overrides.insert(id.into(), Topology { nodes: part.nodes, edges: part.edges });
        }
    }
    all
}
