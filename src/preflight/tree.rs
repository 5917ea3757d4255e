//! Whether a graph's checkout is clean, and can take its commits.

use canopy_protocol::graph::NodeKind;

use super::Findings;
use crate::git::Repo;
use crate::graph::graphs::Record;
use crate::process::Environment;
use crate::wording::{counted, listed};

pub async fn check(graph: &Record, env: &Environment, findings: &mut Findings) {
    let (definition, folder) = (&graph.definition, graph.definition.workdir.display());
    let mut nodes = definition.all_nodes();
    let commits = nodes.any(|node| node.kind == NodeKind::Commit);
    let repo = match Repo::discover(&definition.workdir, env).await {
        Ok(repo) => repo,
        Err(cause) if commits => return findings.add(true, format!("{cause:#}")),
        Err(_) => return,
    };
    if commits && let Err(cause) = repo.check_can_commit().await {
        findings.add(true, format!("{cause:#}"));
    }
    let fate = match definition.worktree {
        Some(_) => "the graph's worktree will not have them",
        None => "they will be mixed with the first spec's work",
    };
    match repo.dirty_paths().await {
        Ok(paths) if paths.is_empty() => {}
        Ok(paths) => {
            let (count, paths) = (counted(paths.len(), "uncommitted change"), listed(&paths));
            findings.add(
                false,
                format!("the tree is dirty: {folder} has {count} ({paths}), and {fate}"),
            );
        }
        Err(cause) => findings.add(true, format!("{cause:#}")),
    }
}
