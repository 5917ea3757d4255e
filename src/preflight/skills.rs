//! Whether a graph's nodes will find their skills.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Findings;
use crate::dispatch::Services;
use crate::graph::graphs::Record;
use crate::process::Environment;
use crate::skills::{self, Library};

pub async fn check(
    services: &Services,
    graph: &Record,
    env: &Environment,
    findings: &mut Findings,
) -> Result<()> {
    let definition = &graph.definition;
    let mut users = BTreeMap::<_, BTreeSet<_>>::new();
    for node in definition.all_nodes() {
        let names = node.config.get("skills").and_then(|names| names.as_array());
        for name in names.into_iter().flatten().filter_map(|name| name.as_str()) {
            users.entry(name).or_default().insert(node.name.as_str());
        }
    }
    if users.is_empty() {
        return Ok(());
    }
    let projects = [graph.folder(), graph.workdir()];
    let library = Library::new(&projects, &services.home, &services.config, env);
    let (mut skills, mut failures) = (library.at_hand().await?, Vec::new());
    if users.keys().any(|name| skills::named(&skills, name).is_none_or(|it| it.is_fetched)) {
        failures.extend(library.refresh().await.into_iter().filter_map(Result::err));
        skills = library.at_hand().await?;
    }
    for failure in &failures {
        findings.add(false, format!("{failure:#}; a run has only what was cached of it"));
    }
    for (name, nodes) in users {
        if let Err(cause) = library.section(name, &skills, &[]).await {
            findings.add(true, format!("{}: {cause:#}", Vec::from_iter(nodes).join(", ")));
        }
    }
    Ok(())
}
