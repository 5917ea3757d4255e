//! Taking a graph out, with what it needs on another machine.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::documents::{ExportGraph, Exported, Format, Preset};
use canopy_protocol::graph::{GraphDocument, WatchGraph, WatchedGraph};
use rusqlite::Connection;

use super::reading::Bundle;
use super::{Documents, writing};
use crate::backlog::queue;
use crate::dispatch::Call;
use crate::graph::{graphs, presets};
use crate::home::Home;

impl Documents {
    pub(super) async fn export(self: Arc<Self>, _: Call, request: ExportGraph) -> Result<Exported> {
        let ExportGraph { graph_id, format } = request;
        let document = self.portable(graph_id).await?;
        self.with_files(move |home, _| {
            let bundle = Bundle { presets: presets_of(&document, home)?, document };
            let (document, text) = match format.unwrap_or_default() {
                Format::Json => (Some(writing::json(&bundle)?), None),
                Format::Toml => (None, Some(writing::toml(&bundle)?)),
                Format::Mermaid => (None, Some(writing::mermaid(&bundle))),
            };
            Ok(Exported { document, text })
        })
        .await
    }

    pub(super) async fn watch(
        self: Arc<Self>,
        call: Call,
        request: WatchGraph,
    ) -> Result<WatchedGraph> {
        let engine = self.engine.clone();
        let export = move |graph_id| async move {
            let document = self.portable(graph_id).await?;
            self.with_files(move |home, _| {
                // A preset that cannot be read must not hide the graph that it has stopped.
                let presets = presets_of(&document, home).unwrap_or_default();
                writing::json(&Bundle { presets, document })
            })
            .await
        };
        engine.watch_graph(call, request, export).await
    }

    async fn portable(&self, graph_id: String) -> Result<GraphDocument> {
        let stored = self.services.store.transact(move |db| {
            let graph = graphs::named(db, &graph_id)?;
            Ok(with_names_for_ids(db, graph.definition.document, &graph.definition.queue_id))
        });
        stored.await
    }
}

/// An id means nothing elsewhere. What is not a known id stays as it was written.
fn with_names_for_ids(db: &Connection, mut document: GraphDocument, own: &str) -> GraphDocument {
    let name_queue = |id: &mut Option<String>| {
        *id = id.take().map(|id| queue::name(db, &id).unwrap_or(id));
    };
    if let Some(trigger) = &mut document.trigger {
        trigger.queue.take_if(|queue| queue == own);
        name_queue(&mut trigger.queue);
    }
    for hook in document.hooks.values_mut().flatten() {
        name_queue(&mut hook.queue_id);
        let name = |id: String| graphs::get(db, &id).map_or(id, |graph| graph.name().into());
        hook.target_graph_id = hook.target_graph_id.take().map(name);
    }
    document
}

/// Those that its nodes use, but for a built-in one that nobody has edited.
fn presets_of(document: &GraphDocument, home: &Home) -> Result<Vec<Preset>> {
    let used = document.nodes.iter().filter_map(|node| node.config.get("prompt_preset")?.as_str());
    let mut bundled = Vec::new();
    for name in used.collect::<BTreeSet<_>>() {
        let content = presets::find(home, name)?;
        let content = content.filter(|content| presets::built_in(name) != Some(content));
        bundled.extend(content.map(|content| Preset { name: name.into(), content }));
    }
    Ok(bundled)
}
