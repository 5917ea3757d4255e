//! What must hold before a graph is launched, and before each spec starts.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use rusqlite::Connection;

use super::shape::{Node, Shape};
use super::store::graphs::Record;
use super::store::left_dirty::{self, Left};
use super::workspace::Workspace;
use crate::backlog::Spec;
use crate::config::Settings;
use crate::harness::Harnesses;
use crate::process::Environment;
use crate::roster::crews;
use crate::store::Store;
use crate::wording::listed;

const PATHS_NAMED: usize = 5;

pub fn typed(graph: &Record, spec: &Spec) -> Result<()> {
    ensure!(
        spec.spec_type.is_some() || !graph.definition.document.require_spec_type,
        Error::bad_request(format!(
            "\"{}\" has no type, and the graph requires one; set it with `canopy spec edit`",
            spec.name
        ))
    );
    Ok(())
}

/// Refuses to start a spec on top of what another has left, which its commit would sweep up.
/// Where the graph allows that, or the other was skipped, the sentence is given back as a warning.
pub async fn clean_enough(
    graph: &Record,
    workspace: &mut Workspace,
    left: Vec<Left>,
) -> Result<Option<String>> {
    if left.is_empty() {
        return Ok(None);
    }
    let dirty = workspace.work_paths().await?;
    let mut warning = None;
    for mut other in left {
        other.paths.retain(|path| dirty.binary_search(path).is_ok());
        other.paths.truncate(PATHS_NAMED);
        if other.paths.is_empty() {
            continue;
        }
        let fault = format!("\"{}\" left {} uncommitted", other.spec_name, listed(&other.paths));
        if graph.definition.document.allow_dirty_start || other.is_skipped {
            warning = Some(fault);
            continue;
        }
        bail!(Error::busy(format!(
            "{fault}, so the tree is dirty; commit, stash or undo that, or set allow_dirty_start"
        )));
    }
    Ok(warning)
}

/// Finds out at launch what would otherwise stop the graph when nobody is there. Gives a warning.
pub async fn ready(
    store: &Store,
    graph: &Record,
    spec_id: Option<&str>,
    env: &Environment,
) -> Result<Option<String>> {
    let folder = graph.folder();
    ensure!(
        folder.is_dir() || graph.worktree().is_some(),
        Error::bad_request(format!(
            "the folder {} is gone; give another workdir",
            folder.display()
        ))
    );
    let shape = Shape::compile(&graph.definition.document)?;
    let commits = shape.nodes().find(|(_, node)| matches!(node, Node::Commit(_)));
    let workspace = Workspace::open(graph, env).await;
    match (workspace.map_err(|cause| Error::bad_request(format!("{cause:#}")))?, commits) {
        (None, None) => Ok(None),
        (None, Some((name, _))) => bail!(Error::bad_request(format!(
            "`{name}` commits, but {} is not in a git repository; run `git init` there",
            folder.display()
        ))),
        (Some(mut workspace), _) => {
            if commits.is_some() {
                workspace.repo.check_can_commit().await?;
            }
            let (record, own) = (graph.clone(), spec_id.map(String::from));
            let left = store.transact(move |tx| left_dirty::by_others(tx, &record, own.as_deref()));
            clean_enough(graph, &mut workspace, left.await?).await?;
            if !shape.guards_commits() || graph.worktree().is_some() {
                return Ok(None);
            }
            let paths = workspace.work_paths().await?;
            let warning = format!(
                "The first commit may take in what is uncommitted already: {}.",
                listed(&paths)
            );
            Ok((!paths.is_empty()).then_some(warning))
        }
    }
}

/// The platforms of the graph's nodes, members and crews.
pub fn platforms(db: &Connection, graph: &Record) -> Result<BTreeSet<String>> {
    let (shape, crews) = (Shape::compile(&graph.definition.document)?, crews::all(db)?);
    let bound = Vec::from_iter(shape.nodes().filter_map(|(_, node)| node.agent()?.crew.as_ref()));
    let crews = crews.into_iter().filter(|crew| bound.contains(&&crew.name));
    let members = shape.nodes().flat_map(|(_, node)| node.named_agents());
    Ok(members.chain(crews.flat_map(|it| it.members)).filter_map(|it| it.platform).collect())
}

/// Refuses a node whose every platform is unknown, as after a typing error, and warns of each
/// other agent that could not start. An `error` edge or another member may be there for that.
pub fn staffed(graph: &Record, settings: &Settings, env: &Environment) -> Result<Vec<String>> {
    let (harnesses, mut warnings) = (Harnesses::load(&settings.clis)?, Vec::new());
    for (name, node) in Shape::compile(&graph.definition.document)?.nodes() {
        let agents = node.named_agents();
        let profiles =
            agents.iter().filter_map(|it| Some((harnesses.get(it.platform.as_ref()?), it)));
        let profiles = Vec::from_iter(profiles);
        if let Some((Err(unknown), _)) =
            profiles.first().filter(|_| profiles.iter().all(|it| it.0.is_err()))
        {
            bail!(Error::bad_request(format!("`{name}`: {unknown}")));
        }
        for (profile, agent) in profiles {
            let fit = profile.and_then(|profile| {
                profile.check_headless(agent.model.as_deref())?;
                profile.program(env, graph.folder())
            });
            warnings.extend(fit.err().map(|why| format!("`{name}`: {why}")));
        }
    }
    warnings.dedup();
    Ok(warnings)
}
