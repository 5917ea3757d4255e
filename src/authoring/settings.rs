//! Making a graph, and changing what belongs to the whole of it.

use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::authoring::{
    ArchiveGraph, CreateGraph, Edited, GraphSettings, Keys, RestoreGraph, UpdateGraph,
};
use canopy_protocol::graph::{GraphDocument, LogKind};
use canopy_protocol::{Error, frame};

use super::draft::{Change, Draft, refuse_if_running};
use super::{Bench, Edit, audit, references, refuse};
use crate::backlog::queue;
use crate::graph::graphs::{self, Record};
use crate::graph::log::{self, Line};
use crate::graph::{Course, Definition, shape, view};
use crate::home::{self, Home};
use crate::id;
use crate::roster::crews;

impl Edit for CreateGraph {
    const CHANGES_BACKLOG: bool = true;

    fn consult_files(&mut self, _: &Home) -> Result<()> {
        find_folder(&mut self.workdir)
    }

    fn apply(self, bench: &Bench) -> Result<Edited> {
        let name = self.name.trim().to_owned();
        let mut warnings = Vec::from_iter(namesake(bench, &name)?);
        let document = GraphDocument { name: name.clone(), ..GraphDocument::default() };
        let queue_id = queue::create_unlisted(bench.db, &name)?;
        let mut definition = Definition::new(document, self.workdir.into(), queue_id);
        definition.is_agents_draft = bench.is_agents;
        let id = graphs::create(bench.db, &definition)?;
        let mut draft = Draft::new(graphs::get(bench.db, &id)?, None);
        set(bench, &mut draft, self.settings)?;
        definition.document = draft.document;
        graphs::redefine(bench.db, &id, &definition)?;
        warnings.extend(audit::warnings(bench, &definition.document));
        Ok(Edited { graph_id: id.clone(), id, name, warnings })
    }
}

impl Edit for UpdateGraph {
    fn consult_files(&mut self, _: &Home) -> Result<()> {
        self.workdir.as_mut().map_or(Ok(()), find_folder)
    }

    fn apply(self, bench: &Bench) -> Result<Edited> {
        let mut graph = graphs::named(bench.db, &self.graph_id)?;
        if let Some(workdir) = self.workdir {
            graph = move_to(bench, graph, workdir.into())?;
        }
        let name = self.name.as_deref().map_or(graph.name(), str::trim).to_owned();
        let warnings = rename(bench, &graph, &name)?;
        let mut draft = Draft { warnings, ..Draft::new(graphs::get(bench.db, &graph.id)?, None) };
        draft.document.name = name;
        set(bench, &mut draft, self.settings)?;
        let before = frame::fields_of(&draft.graph.definition.document)?;
        let changed = super::config::differences(&before, &frame::fields_of(&draft.document)?);
        let message = format!("changed {}", changed.join(", "));
        let change = Change::new(&draft.graph.id, &draft.document.name, message);
        draft.save(bench, change)
    }
}

impl Edit for ArchiveGraph {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        let graph = graphs::named(bench.db, &self.graph_id)?;
        refuse_if_running(bench, &graph, "whether it is archived")?;
        set_archived(bench, graph, true)
    }
}

impl Edit for RestoreGraph {
    fn apply(self, bench: &Bench) -> Result<Edited> {
        set_archived(bench, graphs::named(bench.db, &self.graph_id)?, false)
    }
}

fn set_archived(bench: &Bench, graph: Record, archived: bool) -> Result<Edited> {
    if graph.archived != archived {
        graphs::set_archived(bench.db, &graph.id, archived)?;
        let line =
            Line::new(LogKind::ConfigChanged, if archived { "archived" } else { "restored" });
        log::append(bench.db, &graph.id, line)?;
    }
    let name = graph.name().into();
    Ok(Edited { id: graph.id.clone(), name, graph_id: graph.id, warnings: Vec::new() })
}

/// Sets the given settings. One that is null goes back to its default.
fn set(bench: &Bench, draft: &mut Draft, given: Keys) -> Result<()> {
    let mut faults = Vec::new();
    let read = shape::decode::<GraphSettings>(given.clone(), &["name", "workdir"], &mut faults);
    let (Some(settings), []) = (read, faults.as_slice()) else {
        let faults =
            faults.iter().map(|fault| format!("field '{}': {}", fault.path, fault.message));
        return refuse(Vec::from_iter(faults).join("; "));
    };
    if given.contains_key("infra_node_id") || given.contains_key("infra_node") {
        let wanted = settings.infra_node_id.filter(|wanted| !wanted.is_empty());
        draft.document.infra_node = wanted.map(|wanted| draft.name_of(&wanted)).transpose()?;
    }
    let document = &mut draft.document;
    for hook in settings.hooks.iter().flatten().flat_map(|(_, hooks)| hooks) {
        let is_new = !document.hooks.values().flatten().any(|old| old.crew == hook.crew);
        if let Some(crew) = hook.crew.as_ref().filter(|_| is_new) {
            crews::get(bench.db, crew)?;
        }
    }
    macro_rules! set {
        ($($key:ident $(.$or_default:ident())?),+) => {$(
            if given.contains_key(stringify!($key)) {
                document.$key = settings.$key$(.$or_default())?;
            }
        )+};
    }
    set!(description, trigger, enabled, enable_at, expires_at);
    set!(hooks.unwrap_or_default(), on_spec_failure.unwrap_or_default());
    set!(allow_dirty_start.unwrap_or_default(), require_spec_type.unwrap_or_default());
    document.hooks.retain(|_, hooks| !hooks.is_empty());
    Ok(())
}

fn move_to(bench: &Bench, mut graph: Record, workdir: PathBuf) -> Result<Record> {
    if graph.definition.workdir == workdir {
        return Ok(graph);
    }
    refuse_if_running(bench, &graph, "its folder")?;
    if graph.definition.worktree.is_some() {
        return refuse(format!(
            "`{}` works in a worktree of {}, so it cannot move; start a run in the other folder",
            graph.name(),
            graph.definition.workdir.display()
        ));
    }
    let line = Line::new(LogKind::ConfigChanged, format!("moved to {}", workdir.display()));
    graph.definition.workdir = workdir;
    graphs::redefine(bench.db, &graph.id, &graph.definition)?;
    // Otherwise the folder that the last launch chose would outlast the one chosen now.
    graphs::set_course(bench.db, &graph.id, &Course { workdir: None, ..graph.course })?;
    log::append(bench.db, &graph.id, line)?;
    graphs::get(bench.db, &graph.id)
}

/// Does all that a new name asks for but to put it in the document, and gives warnings.
pub fn rename(bench: &Bench, graph: &Record, name: &str) -> Result<Vec<String>> {
    if name == graph.name() {
        return Ok(Vec::new());
    }
    references::pin(bench.db, graph)?;
    queue::rename_unlisted(bench.db, &graph.definition.queue_id, name)?;
    Ok(Vec::from_iter(namesake(bench, name)?))
}

fn namesake(bench: &Bench, name: &str) -> Result<Option<String>> {
    let other = view::summaries(bench.db, None)?.into_iter().find(|graph| graph.name == name);
    Ok(other.map(|other| {
        format!("graph {} is named `{name}` too, so call each by its id", id::short(&other.id))
    }))
}

/// Replaces a path with the real one of its folder.
fn find_folder(given: &mut String) -> Result<()> {
    let path = home::expand(given, std::env::home_dir());
    if !path.is_absolute() {
        return refuse(format!("the workdir `{given}` is relative; give a whole path"));
    }
    let found = path.canonicalize().ok().filter(|path| path.is_dir());
    let missing =
        || Error::not_found(format!("the workdir {given} is not a folder; make it first"));
    *given = found.and_then(|path| path.to_str().map(str::to_owned)).ok_or_else(missing)?;
    Ok(())
}
