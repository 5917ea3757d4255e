//! Replacing a graph's document in one step. Nodes keep their ids and their history.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::authoring::Keys;
use canopy_protocol::editing::{GetRevision, ReplaceGraph, Replaced, Revision};
use canopy_protocol::graph::{EdgeDocument, GraphDocument, NodeDocument};
use canopy_protocol::{Error, frame};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::draft::{Change, Draft, refuse_if_running};
use super::{Authoring, Bench, config, refuse, rename, settings};
use crate::dispatch::Call;
use crate::documents::editing;
use crate::graph::graphs::{self, Record};
use crate::graph::history;
use crate::id;

impl Authoring {
    pub async fn revision(self: Arc<Self>, call: Call, request: GetRevision) -> Result<Revision> {
        self.at_bench(&call, move |bench| read(graphs::named(bench.db, &request.graph_id)?)).await
    }

    pub async fn replace(self: Arc<Self>, call: Call, request: ReplaceGraph) -> Result<Replaced> {
        let ReplaceGraph { graph_id, revision, document, text } = request;
        let document = match (document, text) {
            (Some(document), None) => document,
            (None, Some(text)) => {
                let (home, settings) = (self.services.home.clone(), self.services.config.current());
                let reading = move || editing::read(&text, &home, &settings);
                match tokio::task::spawn_blocking(reading).await? {
                    Ok(document) => document,
                    Err(rejected) => return Ok(rejected),
                }
            }
            _ => return refuse("give either `document` or `text`"),
        };
        // In a task of its own, so that a client that leaves cannot keep an edit from being told.
        let task = tokio::spawn(async move {
            let work = move |bench: &Bench| replace(bench, &graph_id, &revision, document);
            let (now, warnings) = self.at_bench(&call, work).await?;
            self.engine.edited(&now.graph_id).await?;
            Ok(Replaced::Saved { now: now.into(), warnings })
        });
        task.await?
    }
}

fn read(graph: Record) -> Result<Revision> {
    let document = graph.definition.document;
    let (revision, toml) = (fingerprint(&document)?, editing::write(&document)?);
    Ok(Revision { graph_id: graph.id, revision, document, toml })
}

fn fingerprint(document: &GraphDocument) -> Result<String> {
    Ok(hex::encode(&Sha256::digest(serde_json::to_vec(document)?)[..12]))
}

fn replace(
    bench: &Bench,
    graph: &str,
    revision: &str,
    mut document: GraphDocument,
) -> Result<(Revision, Vec<String>)> {
    let graph = graphs::named(bench.db, graph)?;
    let before = &graph.definition.document;
    ensure!(
        fingerprint(before)? == revision,
        Error::busy(format!(
            "someone else changed `{}` while you were editing, so nothing was saved; look at it \
             again",
            graph.name()
        ))
    );
    document.name = document.name.trim().into();
    recognise_nodes(&mut document, before);
    let has =
        |document: &GraphDocument, name: &str| document.nodes.iter().any(|it| it.name == name);
    for old in &before.nodes {
        let Some(new) = document.nodes.iter().find(|it| it.id == old.id) else { continue };
        // Where names are swapped or handed on, the history stays with the name.
        let new = new.name.clone();
        if !has(&document, &old.name) && !has(before, &new) {
            refuse_if_running(bench, &graph, "its nodes' names")?;
            history::rename_node(bench.db, &graph, None, &old.name, &new)?;
            rename::node(&mut document, &old.name, &new);
        }
    }
    recognise_edges(&mut document, before);
    for node in &mut document.nodes {
        staff(bench, node, before.nodes.iter().find(|old| old.id == node.id))?;
    }
    let change = Change::new(&graph.id, &document.name, describe(before, &document)?);
    let warnings = settings::rename(bench, &graph, &document.name)?;
    // Its own hooks may have named it, and have just been given its id.
    let stored = graphs::get(bench.db, &graph.id)?;
    let pinned = &stored.definition.document;
    if document.hooks == before.hooks {
        document.hooks = pinned.hooks.clone();
    }
    if document.trigger == before.trigger {
        document.trigger = pinned.trigger.clone();
    }
    let edited = Draft { document, warnings, ..Draft::new(stored, None) }.save(bench, change)?;
    Ok((read(graphs::get(bench.db, &graph.id)?)?, edited.warnings))
}

/// A node with no id is the old one of its name, or else the one that it differs from only in name.
fn recognise_nodes(document: &mut GraphDocument, before: &GraphDocument) {
    let tests: [fn(&NodeDocument, &NodeDocument) -> bool; 3] = [
        |old, new| old.id == new.id,
        |old, new| new.id.is_empty() && old.name == new.name,
        |old, new| {
            new.id.is_empty()
                && (old.kind, old.position, &old.config) == (new.kind, new.position, &new.config)
        },
    ];
    let mut places = vec![None; document.nodes.len()];
    for is_same in tests {
        for (index, node) in document.nodes.iter().enumerate() {
            let mut free = (0..before.nodes.len()).filter(|at| is_same(&before.nodes[*at], node));
            places[index] = places[index].or_else(|| free.find(|at| !places.contains(&Some(*at))));
        }
    }
    let mut nodes: Vec<_> = places.into_iter().zip(document.nodes.drain(..)).collect();
    // A file lists them in an order of its own, which is no change.
    nodes.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    for (place, mut node) in nodes {
        // A node that an undo brings back has its old id.
        node.id = place.map_or(node.id, |at| before.nodes[at].id.clone());
        if node.id.is_empty() || document.nodes.iter().any(|other| other.id == node.id) {
            node.id = id::new();
        }
        document.nodes.push(node);
    }
}

fn recognise_edges(document: &mut GraphDocument, before: &GraphDocument) {
    let place = |edge: &EdgeDocument| {
        before.edges.iter().position(|old| {
            (&old.from_node, &old.condition, &old.to_node)
                == (&edge.from_node, &edge.condition, &edge.to_node)
        })
    };
    document.edges.sort_by_cached_key(|edge| place(edge).unwrap_or(usize::MAX));
    for edge in &mut document.edges {
        edge.id = place(edge).map(|at| before.edges[at].id.clone()).unwrap_or_default();
    }
}

/// The rules for crews and the size of ensembles, where this edit touches those.
fn staff(bench: &Bench, node: &mut NodeDocument, old: Option<&NodeDocument>) -> Result<()> {
    let differs = |key: &str| old.and_then(|old| old.config.get(key)) != node.config.get(key);
    let is_resized = ["members", "kind"].into_iter().any(differs);
    match node.config.get("crew").cloned().filter(|_| differs("crew") || is_resized) {
        Some(crew) => {
            let mut changes = Keys::from_iter([("crew".into(), crew)]);
            if differs("crew") {
                node.config.remove("crew");
            } else if differs("members") {
                changes.insert("members".into(), json!(node.config.get("members")));
            }
            config::merge(bench, node, changes)
        }
        None if is_resized || ["platform", "cli", "approvals"].into_iter().any(differs) => {
            config::check_fit(bench, node)
        }
        None => Ok(()),
    }
}

/// For the graph's log.
fn describe(before: &GraphDocument, after: &GraphDocument) -> Result<String> {
    let mut deeds = Vec::new();
    for node in &after.nodes {
        match before.nodes.iter().find(|old| old.id == node.id) {
            None => deeds.push(format!("added `{}`", node.name)),
            Some(old) if old.name != node.name => {
                deeds.push(format!("renamed `{}` to `{}`", old.name, node.name));
            }
            Some(old) if old != node => deeds.push(format!("changed `{}`", node.name)),
            Some(_) => {}
        }
    }
    let gone = before.nodes.iter().filter(|old| after.nodes.iter().all(|it| it.id != old.id));
    deeds.extend(gone.map(|old| format!("deleted `{}`", old.name)));
    let keys = config::differences(&frame::fields_of(before)?, &frame::fields_of(after)?);
    deeds.extend(keys.iter().filter(|key| *key != "nodes").map(|key| format!("changed {key}")));
    Ok(deeds.join(", "))
}
