//! Storing a document as a graph: all of it, or nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use canopy_protocol::documents::{ImportGraph, Imported, LoadGraph, Preset};
use canopy_protocol::graph::{GraphDocument, LogKind, TypedBudget};
use canopy_protocol::{Error, Event, Role};
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::file::File;
use super::reading::Bundle;
use super::validation::{self, Judged, refusal};
use super::{Documents, binding, shelving};
use crate::backlog::queue;
use crate::dispatch::{Call, Deed};
use crate::graph::graphs::{self, Record};
use crate::graph::log::{self, Line};
use crate::graph::{Definition, presets, view};
use crate::harness::Harnesses;
use crate::home;
use crate::own_graph::OwnGraph;
use crate::roster::crews;

const GIVEN: &str = "the document";

/// Where a document goes, and what is changed in it on the way.
#[derive(Default)]
pub struct Placing {
    pub workdir: String,
    pub name: Option<String>,
    pub agent: Option<String>,
    pub prefix: Option<String>,
    pub replace: bool,
    /// Stamped on its presets.
    pub source: Option<String>,
    /// The source is a file, which updates the graph that it made before.
    pub follows_file: bool,
    pub yolo: bool,
    pub lanes: Option<u32>,
    pub budget: TypedBudget,
}

/// A document that is ready to be stored.
pub struct Staged {
    pub deed: Deed<Imported>,
    pub presets: shelving::Plan,
}

impl Documents {
    pub(super) async fn import(
        self: Arc<Self>,
        call: Call,
        request: ImportGraph,
    ) -> Result<Imported> {
        self.clone().place(self.stage_import(&call, request).await?).await
    }

    pub(super) async fn load(self: Arc<Self>, call: Call, request: LoadGraph) -> Result<Imported> {
        self.clone().place(self.stage_load(&call, request).await?).await
    }

    pub async fn stage_import(&self, call: &Call, request: ImportGraph) -> Result<Staged> {
        let ImportGraph { document, workdir, name, agent, r#as: prefix, replace } = request;
        let (bundle, warnings) = self.accept(document).await?;
        let placing = Placing { workdir, name, agent, prefix, replace, ..Placing::default() };
        self.stage(call, bundle, warnings, placing).await
    }

    pub async fn stage_load(&self, call: &Call, request: LoadGraph) -> Result<Staged> {
        let LoadGraph { document, workdir, path } = request;
        let (bundle, warnings) = self.accept(document).await?;
        let placing =
            Placing { workdir, source: Some(path), follows_file: true, ..Placing::default() };
        self.stage(call, bundle, warnings, placing).await
    }

    async fn accept(&self, document: Value) -> Result<(Bundle, Vec<String>)> {
        self.with_files(|home, settings| {
            let file = File::of_value(document).map_err(|problem| refusal(GIVEN, &[problem]))?;
            Judged::of(&file, home, settings).accept(GIVEN)
        })
        .await
    }

    pub(super) async fn stage(
        &self,
        call: &Call,
        mut bundle: Bundle,
        warnings: Vec<String>,
        placing: Placing,
    ) -> Result<Staged> {
        let Placing { workdir, name, agent, prefix, replace, source, follows_file, .. } = placing;
        let Placing { yolo, lanes, budget, .. } = placing;
        if let Some(name) = name {
            bundle.document.name = name.trim().into();
        }
        if let Some(agent) = agent.as_deref().map(binding::member).transpose()? {
            let harnesses = Harnesses::load(&self.services.config.current().clis)?;
            harnesses.get(agent.platform.as_deref().unwrap_or_default())?;
            binding::bind(&mut bundle.document, &agent);
        }
        if let Some(prefix) = prefix {
            shelving::prefix(&mut bundle, &prefix)?;
        }
        let Bundle { document, presets } = bundle;
        self.refuse_own_presets(call, presets.clone()).await?;
        let file = source.clone().filter(|_| follows_file);
        let planned = self.with_files(move |home, _| {
            Ok((
                folder(&workdir)?,
                shelving::Plan::new(home, &presets, source.as_deref(), replace)?,
            ))
        });
        let ((workdir, presets), caller) = (planned.await?, call.caller.clone());
        let deed = move |db: &Connection| {
            let nodes_missing_platform = validation::needs_harness(&document);
            let missing_crews = missing_crews(db, &document)?;
            let (id, is_changed) = match file {
                Some(path) => follow(db, &OwnGraph::of(db, &caller)?, &path, document, workdir)?,
                None => {
                    let (new, is_agents_draft) =
                        (define(db, document, workdir, false)?, caller.role == Role::Agent);
                    let definition = Definition { yolo, lanes, budget, is_agents_draft, ..new };
                    (graphs::create(db, &definition)?, true)
                }
            };
            let graph = view::graph(db, &id)?;
            let warnings = if is_changed { warnings } else { Vec::new() };
            Ok(Imported { graph, nodes_missing_platform, missing_crews, warnings })
        };
        Ok(Staged { deed: Box::new(deed), presets })
    }

    pub(super) async fn place(
        self: Arc<Self>,
        Staged { deed, presets }: Staged,
    ) -> Result<Imported> {
        let store = move |db: &rusqlite::Transaction| {
            let imported = deed(db)?;
            // Last, so that a refusal leaves no preset behind and a failed write no graph.
            presets.write().map(|()| imported)
        };
        // In a task of its own, so that a client that leaves cannot keep it from being told.
        let task = tokio::spawn(async move {
            let imported = self.services.store.transact(store).await?;
            self.services.events.publish(Event::BacklogChanged);
            self.engine.edited(&imported.graph.id).await.map(|()| imported)
        });
        task.await?
    }

    /// A preset is read at each launch, so to replace one is to edit the graphs that use it.
    pub(super) async fn refuse_own_presets(&self, call: &Call, brought: Vec<Preset>) -> Result<()> {
        let caller = call.caller.clone();
        let own = self.services.store.transact(move |db| OwnGraph::of(db, &caller)).await?;
        self.with_files(move |home, _| {
            let is_there = |preset: &&Preset| {
                presets::find(home, &preset.name).ok().flatten().as_ref() == Some(&preset.content)
            };
            brought.iter().filter(|it| !is_there(it)).try_for_each(|it| own.refuse_preset(&it.name))
        })
        .await
    }
}

/// The real path of a workdir. It blocks.
pub fn folder(given: &str) -> Result<PathBuf> {
    let path = home::expand(given, std::env::home_dir());
    let found = path.canonicalize().ok().filter(|found| path.is_absolute() && found.is_dir());
    found.with_context(|| Error::not_found(format!("{given} is not a folder; give a whole path")))
}

/// Many repositories have a `night.toml`, so the name that a file gives need be free only `locally`.
fn define(
    db: &Connection,
    mut document: GraphDocument,
    workdir: PathBuf,
    locally: bool,
) -> Result<Definition> {
    document.name =
        free_name(db, &document.name, |it| !locally || it.definition.workdir == workdir)?;
    let queue_id = queue::create_unlisted(db, &document.name)?;
    Ok(Definition::new(document, workdir, queue_id))
}

fn free_name(db: &Connection, name: &str, is_rival: impl Fn(&Record) -> bool) -> Result<String> {
    let graphs = graphs::all(db)?;
    let taken: BTreeSet<_> = graphs.iter().filter(|it| is_rival(it)).map(Record::name).collect();
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|it| format!("{name} ({it})")));
    Ok(names.find(|name| !taken.contains(name.as_str())).unwrap_or_default())
}

/// Gives the id of a file's graph, and whether anything changed.
fn follow(
    db: &Connection,
    own: &OwnGraph,
    path: &str,
    mut document: GraphDocument,
    workdir: PathBuf,
) -> Result<(String, bool)> {
    let folder = workdir.to_string_lossy().into_owned();
    let query = "SELECT graph_id FROM graph_files WHERE path = ? AND workdir = ?";
    let Some(id): Option<String> =
        db.query_row(query, [path, &folder], |row| row.get(0)).optional()?
    else {
        // Never an agent's draft: a person who runs the file takes it to be the whole graph.
        let id = graphs::create(db, &define(db, document, workdir, true)?)?;
        db.execute("INSERT INTO graph_files VALUES (?, ?, ?)", [path, &folder, &id])?;
        return Ok((id, true));
    };
    let graph = graphs::get(db, &id)?;
    document.name =
        free_name(db, &document.name, |it| it.id != id && it.definition.workdir == workdir)?;
    keep_ids(&mut document, &graph.definition.document);
    if document == graph.definition.document {
        return Ok((id, false));
    }
    own.refuse_edit(&id)?;
    graph.refuse_if_running()?;
    graphs::redefine(db, &id, &Definition { document, ..graph.definition })?;
    log::append(db, &id, Line::new(LogKind::ConfigChanged, format!("read again from {path}")))?;
    Ok((id, true))
}

fn keep_ids(document: &mut GraphDocument, before: &GraphDocument) {
    for node in &mut document.nodes {
        let same = before.nodes.iter().find(|old| old.name == node.name);
        node.id = same.map(|old| old.id.clone()).unwrap_or_default();
    }
    for edge in &mut document.edges {
        let mut same = before.edges.iter().filter(|old| old.from_node == edge.from_node);
        let same = same.find(|old| old.condition == edge.condition && old.to_node == edge.to_node);
        edge.id = same.map(|old| old.id.clone()).unwrap_or_default();
    }
}

fn missing_crews(db: &Connection, document: &GraphDocument) -> Result<Vec<String>> {
    let of_nodes = document.nodes.iter().filter_map(|node| node.config.get("crew")?.as_str());
    let of_hooks = document.hooks.values().flatten().filter_map(|hook| hook.crew.as_deref());
    let mut named: BTreeSet<_> = of_nodes.chain(of_hooks).map(str::to_owned).collect();
    for crew in crews::all(db)? {
        named.remove(&crew.name);
    }
    Ok(named.into_iter().collect())
}
