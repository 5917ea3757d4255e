//! Adding, changing, copying and deleting nodes.

use anyhow::Result;
use canopy_protocol::authoring::{AddNode, CopyNode, DeleteNode, Edited, Keys, UpdateNode};
use canopy_protocol::documents::LibraryNode;
use canopy_protocol::graph::{Condition, EdgeDocument, NodeDocument, NodeKind};
use rusqlite::Connection;
use serde_json::json;

use super::draft::{Change, Draft, refuse_if_running};
use super::lookup::Within;
use super::{Bench, Edit, config, refuse, rename};
use crate::documents::library;
use crate::graph::history;
use crate::home::Home;
use crate::id;

impl Edit for AddNode {
    fn consult_files(&mut self, home: &Home) -> Result<()> {
        let Some(wanted) = &self.node else { return Ok(()) };
        let mut start = library_node(home, wanted, self.kind)?;
        for changes in [self.config.take(), self.config_overrides.take()].into_iter().flatten() {
            config::overlay(start.kind, &mut start.config, changes);
        }
        (self.kind, self.config) = (Some(start.kind), Some(start.config));
        self.name.get_or_insert(start.name);
        Ok(())
    }

    fn apply(self, bench: &Bench) -> Result<Edited> {
        let mut draft = Within::new(self.graph_id, self.spec_id).open(bench.db)?;
        let (Some(name), Some(kind)) = (self.name, self.kind) else {
            return refuse(
                "a node needs a name and a kind; give both, or a node document as `node`",
            );
        };
        let mut node = NodeDocument { name, kind, ..NodeDocument::default() };
        let mut keys = self.config.unwrap_or_default();
        keys.extend(self.config_overrides.unwrap_or_default());
        config::merge(bench, &mut node, keys)?;
        let change = Change::of_node(draft.add(bench, node, self.position)?, "added");
        draft.save(bench, change)
    }
}

impl Edit for UpdateNode {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let within = Within::new(self.graph_id, self.spec_id);
        let (mut draft, index) = within.node(bench.db, &self.node_id)?;
        let node = &mut draft.document.nodes[index];
        let before = node.clone();
        node.kind = self.kind.unwrap_or(node.kind);
        node.position = self.position.unwrap_or(node.position);
        if let Some(changes) = self.config {
            // The keys of one kind mean nothing to another.
            if self.config_replace.unwrap_or(node.kind != before.kind) {
                node.config.retain(|key, _| key == "crew" && changes.contains_key(key));
            }
            config::merge(bench, node, changes)?;
        }
        draft.save_changed(bench, index, &before, self.name)
    }
}

impl Edit for DeleteNode {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let (draft, index) =
            Within::new(self.graph_id, self.spec_id).node(bench.db, &self.node_id)?;
        draft.save_without(bench, index)
    }
}

impl Edit for CopyNode {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let target = Within::new(self.graph_id, self.spec_id);
        let (mut draft, mut node) = copy(bench.db, &target, &self.node_id, self.name)?;
        config::merge(bench, &mut node, self.config_overrides.unwrap_or_default())?;
        let change = Change::of_node(draft.add(bench, node, self.position)?, "added as a copy");
        draft.save(bench, change)
    }
}

/// A node document, which must be of `kind` if one is given.
pub fn library_node(home: &Home, name: &str, kind: Option<NodeKind>) -> Result<LibraryNode> {
    let node = library::find(home, name)?;
    match kind.filter(|kind| *kind != node.kind) {
        Some(kind) => {
            refuse(format!("`{name}` is of kind {}, not {kind}; pick another", node.kind))
        }
        None => Ok(node),
    }
}

/// Opens where a copy goes, and gives the copy. The source is looked for there, then anywhere.
pub fn copy(
    db: &Connection,
    target: &Within,
    source: &str,
    name: Option<String>,
) -> Result<(Draft, NodeDocument)> {
    let named = (!target.is_everywhere()).then(|| target.open(db)).transpose()?;
    let graph = Within::new(named.as_ref().map(|draft| draft.graph.id.clone()), None);
    let found = target.node(db, source).or_else(|_| graph.node(db, source));
    let (origin, index) = found.or_else(|_| Within::default().node(db, source))?;
    let mut node = origin.document.nodes[index].clone();
    let draft = named.unwrap_or(origin);
    let numbered = (2..).map(|number| format!("{}-{number}", node.name));
    let free = [node.name.clone()].into_iter().chain(numbered).find(|name| !draft.has(name));
    node.name = name.or(free).unwrap_or_default();
    Ok((draft, node))
}

impl Draft {
    /// Adds a node, last unless `position` is given.
    pub fn add(
        &mut self,
        bench: &Bench,
        mut node: NodeDocument,
        position: Option<u32>,
    ) -> Result<&NodeDocument> {
        node.name = self.free_name(&node.name)?;
        config::check_fit(bench, &node)?;
        let document = &mut self.document;
        let last = document.nodes.iter().map(|node| node.position).max().unwrap_or(0);
        (node.id, node.position) = (id::new(), position.unwrap_or(last.saturating_add(1)));
        match (node.kind, &document.infra_node) {
            (NodeKind::Agent | NodeKind::Check | NodeKind::Gate, Some(infra)) => {
                let edge = EdgeDocument::new(&node.name, Condition::Error, infra);
                document.edges.push(EdgeDocument { id: id::new(), ..edge });
            }
            (NodeKind::Ensemble, _) => {
                let minutes = bench.settings.straggler_timeout_minutes;
                node.config.entry("timeout_minutes").or_insert(minutes.into());
            }
            _ => {}
        }
        Ok(document.nodes.push_mut(node))
    }

    /// Saves a node that has been changed, under a new name if one is given.
    pub fn save_changed(
        mut self,
        bench: &Bench,
        index: usize,
        before: &NodeDocument,
        name: Option<String>,
    ) -> Result<Edited> {
        if let Some(name) = name.filter(|name| name.trim() != before.name) {
            let name = self.free_name(&name)?;
            refuse_if_running(bench, &self.graph, "its nodes' names")?;
            let owner = self.spec_id.as_deref();
            history::rename_node(bench.db, &self.graph, owner, &before.name, &name)?;
            rename::node(&mut self.document, &before.name, &name);
        }
        let node = &self.document.nodes[index];
        let outline = |node: &NodeDocument| {
            let values = [json!(node.name), json!(node.kind), json!(node.position)];
            Keys::from_iter(["name", "kind", "position"].map(String::from).into_iter().zip(values))
        };
        let mut changed = config::differences(&outline(before), &outline(node));
        changed.extend(config::differences(&before.config, &node.config));
        if changed.is_empty() {
            changed.push("edges".into());
        }
        let mut change = Change::of_node(node, &format!("changed {}", changed.join(", ")));
        change.line.payload = Some(json!({"changed": changed}));
        self.save(bench, change)
    }

    /// Deletes a node with its edges, and saves.
    pub fn save_without(mut self, bench: &Bench, index: usize) -> Result<Edited> {
        let document = &mut self.document;
        let gone = document.nodes.remove(index);
        let name = &gone.name;
        if let Some(reader) = document.nodes.iter().find(|node| rename::reads_output(node, name)) {
            return refuse(format!(
                "`{}` reads the output of `{name}`; take {{{{output:{name}}}}} out of its prompt first",
                reader.name
            ));
        }
        document.edges.retain(|edge| edge.from_node != *name && edge.to_node != *name);
        document.infra_node.take_if(|infra| infra == name);
        self.save(bench, Change::of_node(&gone, "deleted"))
    }

    fn free_name(&self, name: &str) -> Result<String> {
        let name = name.trim();
        if self.has(name) {
            return refuse(format!("there is a node named `{name}` already; choose another name"));
        }
        Ok(name.into())
    }
}
